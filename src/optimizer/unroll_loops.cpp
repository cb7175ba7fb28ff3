// Writes out a loop that is known to run a few times. Its counters become constants, so the arrays that they index can
// be replaced by scalars:
//   i = Phi 0, i+1; Branch i < 2 { Load a[i] }  =>  Load a[0]; Load a[1]
// A long loop with a tiny body gets a second loop before it that does four rounds for each test and jump.

#include <algorithm>

#include "optimizer/control_flow.h"
#include "optimizer/induction.h"
#include "optimizer/loop_copier.h"
#include "optimizer/passes.h"

namespace ijen::ir {
namespace {

constexpr int kMostTrips = 8;
constexpr size_t kMostNodes = 400;  // In all copies together.
constexpr float kColdLoop = 0.05F;
constexpr int kRoundsAtOnce = 4;
constexpr size_t kTinyBody = 10;
constexpr float kLongLoop = 24;  // In trips.

std::optional<bool> holds(Condition condition, int64_t a, int64_t b) {
  switch (condition) {
    case Condition::Equal: return a == b;
    case Condition::NotEqual: return a != b;
    case Condition::Less: return a < b;
    case Condition::GreaterEqual: return a >= b;
    case Condition::Greater: return a > b;
    case Condition::LessEqual: return a <= b;
    default: return std::nullopt;
  }
}

// How often the body runs, if the header's test alone decides that and it is seldom.
std::optional<int> count_trips(const Loop& loop) {
  const Node* branch = loop.header->terminator();
  if (!branch->is(Op::Branch) || branch->input(0)->rep != Rep::Int || !branch->input(1)->is_immediate())
    return std::nullopt;
  Node* counter = branch->input(0);
  std::optional<Induction> induction =
      counter->is(Op::Phi) && counter->block == loop.header ? as_induction(counter) : std::nullopt;
  if (!induction || !induction->start()->is_immediate()) return std::nullopt;
  bool stays_if = loop.contains(loop.header->successors[0]);
  if (stays_if == loop.contains(loop.header->successors[1])) return std::nullopt;
  for (int trips = 0; trips <= kMostTrips; ++trips) {
    auto value = static_cast<int32_t>(induction->start()->integer() + trips * induction->step);
    std::optional<bool> answer = holds(branch->condition, value, branch->input(1)->integer());
    if (!answer) break;
    if (*answer != stays_if) return trips;
  }
  return std::nullopt;
}

// The bound of a loop that counts up by one and spends most of its time on that. One without checks is left to the
// vectorizer.
std::optional<LoopBound> bound_of_tiny_loop(Arena& arena, const Loop& loop) {
  const Block* header = loop.header;
  const ArenaVector<Node*>& body = loop.last->nodes;
  if (loop.trips < kLongLoop || loop.last->id != header->id + 1 || body.size() > kTinyBody) return std::nullopt;
  if (header->nodes.size() != 2 || !header->nodes[0]->is(Op::Poll) || !header->terminator()->is(Op::Branch))
    return std::nullopt;
  auto is_guard = [](const Node* node) { return node->is(Op::Guard); };
  auto is_slow = [](const Node* node) { return node->has(effect::kSafepoint) || node->is(Op::CallLeaf); };
  if (std::none_of(body.begin(), body.end(), is_guard) || std::any_of(body.begin(), body.end(), is_slow))
    return std::nullopt;
  for (const LoopBound& bound : find_bounds(arena, loop)) {
    bool is_simple =
        bound.induction.step == 1 && bound.offset == 0 && !bound.is_inclusive && bound.limit->rep == Rep::Int;
    if (is_simple && bound.block == loop.last && !loop.contains(bound.limit->block)) return bound;
  }
  return std::nullopt;
}

// The loop itself stays, for the last few rounds.
void add_faster_loop(Graph& graph, const Loop& loop, const LoopBound& bound) {
  LoopCopier copier(graph, loop);
  Block* header = loop.header;
  Block* preheader = loop.preheader();
  auto add = [&](Block* block, Op op, Rep rep, std::initializer_list<Node*> inputs) {
    Node* node = graph.new_node(op, rep, inputs);
    node->block = block;
    block->nodes.insert(block->nodes.size() - (block == preheader ? 1 : 0), node);
    return node;
  };
  Node* floor = add(preheader, Op::Max, Rep::Int, {bound.limit, graph.int_constant(INT32_MIN + kRoundsAtOnce)});
  Node* limit = add(preheader, Op::Add, Rep::Int, {floor, graph.int_constant(1 - kRoundsAtOnce)});

  Block* top = copier.add_block(1);
  Block* first = copier.add_block(1 - kRoundsAtOnce / loop.trips);
  Block* rest = copier.add_block(kRoundsAtOnce / loop.trips);
  for (Node* phi : header->phis) top->phis.push_back(copier.copy_into(top, phi));
  top->nodes.push_back(copier.copy_into(top, header->nodes[0]));
  add(top, Op::Branch, Rep::None, {copier.copy_of(bound.induction.phi), limit})->condition = Condition::Less;
  for (Block* successor : {first, rest}) {
    add_edge(top, successor);
    add(successor, Op::Jump, Rep::None, {});
    successor->successors.push_back(header);
  }
  preheader->successors[0] = top;
  top->predecessors.push_back(preheader);
  header->predecessors[0] = first;
  for (size_t i = 0; i < header->phis.size(); ++i) header->phis[i]->inputs[0] = top->phis[i];

  for (int round = 0; round < kRoundsAtOnce; ++round) copier.peel_certain_round();
  Block* last = std::exchange(header->predecessors[0], rest);
  last->successors[0] = top;
  top->predecessors.push_back(last);
  for (size_t i = 0; i < header->phis.size(); ++i) {
    top->phis[i]->inputs[1] = std::exchange(header->phis[i]->inputs[0], top->phis[i]);
  }
  for (Block* successor : header->successors) successor->likelihood = 0.5F;
}

}  // namespace

bool unroll_loops(Compilation& compilation) {
  Graph& graph = compilation.graph;
  bool changed = false;
  for (const Loop* loop : graph.loops) {
    if (!loop->is_innermost || loop->preheader()->frequency < kColdLoop) continue;
    std::optional<int> trips = count_trips(*loop);
    if (!trips) continue;
    LoopCopier copier(graph, *loop);
    if (!copier.has_only_header_exit() || copier.node_count() * *trips > kMostNodes) continue;
    // The copies go before the loop, whose header then runs once more, and leaves.
    for (int trip = 0; trip < *trips; ++trip) copier.peel_certain_round();
    remove_edge(loop->header, copier.body_entry());
    replace_terminator(graph, loop->header, Op::Jump);
    changed = true;
  }
  if (changed) analyze_control_flow(graph);
  return changed;
}

bool unroll_tiny_loops(Compilation& compilation) {
  Graph& graph = compilation.graph;
  bool changed = false;
  for (const Loop* loop : graph.loops) {
    std::optional<LoopBound> bound = bound_of_tiny_loop(graph.arena, *loop);
    if (!bound) continue;
    add_faster_loop(graph, *loop, *bound);
    changed = true;
  }
  if (changed) analyze_control_flow(graph);
  return changed;
}

}  // namespace ijen::ir

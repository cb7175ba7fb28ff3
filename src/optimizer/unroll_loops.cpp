// Writes out a loop that is known to run a few times. Its counters become constants, so the arrays that they index can
// be replaced by scalars:
//   i = Phi 0, i+1; Branch i < 2 { Load a[i] }  =>  Load a[0]; Load a[1]
// A long loop with a tiny body gets a second loop before it that does four rounds for each test and jump.

#include <algorithm>

#include "optimizer/control_flow.h"
#include "optimizer/induction.h"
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

struct CopiedFrame {
  FrameState *original, *copy;
};

class Unroller {
 public:
  Unroller(Graph& graph, const Loop& loop)
      : graph_(graph),
        loop_(loop),
        blocks_(graph.arena.copy(graph.blocks.span().subspan(loop.header->id, loop.last->id + 1 - loop.header->id))),
        frames_(graph.arena) {}

  // Only the header may leave the loop, so that what comes after it uses no value of the body.
  bool fits(int trips) const {
    size_t nodes = 0;
    for (const Block* block : blocks_) {
      nodes += block->nodes.size();
      auto is_inside = [&](const Block* next) { return loop_.contains(next); };
      if (block != loop_.header && !std::all_of(block->successors.begin(), block->successors.end(), is_inside))
        return false;
    }
    return nodes * trips <= kMostNodes;
  }

  // The copies go before the loop, whose header then runs once more, and leaves.
  void unroll(int trips) {
    Block* header = loop_.header;
    values_ = graph_.arena.make_array<Node*>(graph_.node_count);
    for (int trip = 0; trip < trips; ++trip) peel();
    remove_edge(header, body_entry());
    replace_terminator(graph_, header, Op::Jump);
  }

  // The loop itself stays, for the last few rounds.
  void add_faster_loop(const LoopBound& bound) {
    Block* header = loop_.header;
    Block* preheader = loop_.preheader();
    values_ = graph_.arena.make_array<Node*>(graph_.node_count);
    auto add = [&](Block* block, Op op, Rep rep, std::initializer_list<Node*> inputs) {
      Node* node = graph_.new_node(op, rep, inputs);
      node->block = block;
      block->nodes.insert(block->nodes.size() - (block == preheader ? 1 : 0), node);
      return node;
    };
    Node* floor = add(preheader, Op::Max, Rep::Int, {bound.limit, graph_.int_constant(INT32_MIN + kRoundsAtOnce)});
    Node* limit = add(preheader, Op::Add, Rep::Int, {floor, graph_.int_constant(1 - kRoundsAtOnce)});

    Block* top = add_block(1);
    Block* first = add_block(1 - kRoundsAtOnce / loop_.trips);
    Block* rest = add_block(kRoundsAtOnce / loop_.trips);
    for (Node* phi : header->phis) {
      Node* copy = values_[phi->id] = graph_.clone(*phi);
      copy->block = top;
      top->phis.push_back(copy);
    }
    top->nodes.push_back(copy_into(top, header->nodes[0]));
    add(top, Op::Branch, Rep::None, {copy_of(bound.induction.phi), limit})->condition = Condition::Less;
    for (Block* successor : {first, rest}) {
      add_edge(top, successor);
      add(successor, Op::Jump, Rep::None, {});
      successor->successors.push_back(header);
    }
    preheader->successors[0] = top;
    top->predecessors.push_back(preheader);
    header->predecessors[0] = first;
    for (size_t i = 0; i < header->phis.size(); ++i) header->phis[i]->inputs[0] = top->phis[i];

    for (int round = 0; round < kRoundsAtOnce; ++round) peel();
    Block* last = std::exchange(header->predecessors[0], rest);
    last->successors[0] = top;
    top->predecessors.push_back(last);
    for (size_t i = 0; i < header->phis.size(); ++i) {
      top->phis[i]->inputs[1] = std::exchange(header->phis[i]->inputs[0], top->phis[i]);
    }
    for (Block* successor : header->successors) successor->likelihood = 0.5F;
  }

 private:
  Block* add_block(float likelihood) {
    Block* block = graph_.new_block();
    block->id = graph_.blocks.size();
    block->likelihood = likelihood;
    graph_.blocks.push_back(block);
    return block;
  }

  Block* body_entry() const { return loop_.header->successors[loop_.contains(loop_.header->successors[0]) ? 0 : 1]; }
  Node* copy_of(Node* value) const {
    return value != nullptr && value->id < values_.size() && values_[value->id] != nullptr ? values_[value->id] : value;
  }

  std::span<Node*> copy_of(std::span<Node*> values) const {
    std::span<Node*> copies = graph_.arena.copy(values);
    for (Node*& value : copies) value = copy_of(value);
    return copies;
  }

  FrameState* copy_of(FrameState* frame) {
    if (frame == nullptr) return nullptr;
    for (auto [original, copy] : frames_) {
      if (original == frame) return copy;
    }
    auto* copy = graph_.arena.make<FrameState>(*frame);
    copy->caller = copy_of(frame->caller);
    copy->slots = copy_of(frame->slots);
    copy->locks = copy_of(frame->locks);
    copy->objects = graph_.arena.copy(frame->objects);
    for (VirtualObject& object : copy->objects) {
      object.fields = graph_.arena.copy(object.fields);
      for (VirtualField& field : object.fields) field.value = copy_of(field.value);
    }
    frames_.push_back({frame, copy});
    return copy;
  }

  Node* copy_into(Block* block, Node* node) {
    Node* copy = values_[node->id] = graph_.clone(*node);
    copy->block = block;
    copy->inputs = copy_of(node->inputs);
    copy->state = copy_of(node->state);
    return copy;
  }

  void peel() {
    Block* header = loop_.header;
    frames_.clear();
    for (Node* phi : header->phis) values_[phi->id] = phi->input(0);
    std::span<Block*> copies = graph_.arena.make_array<Block*>(blocks_.size());
    for (size_t i = 0; i < blocks_.size(); ++i) {
      Block* copy = copies[i] = add_block(blocks_[i]->likelihood);
      for_each_node(*blocks_[i], [&](Node* node) {
        if (blocks_[i] == header && (node->is(Op::Phi) || node->is(Op::Poll))) return;
        (node->is(Op::Phi) ? copy->phis : copy->nodes).push_back(copy_into(copy, node));
      });
    }
    auto block_for = [&](const Block* block) { return copies[block->id - header->id]; };
    for (const Block* block : blocks_.subspan(1)) {
      for (const Block* source : block->predecessors) block_for(block)->predecessors.push_back(block_for(source));
      for (Block* next : block->successors)
        block_for(block)->successors.push_back(next == header ? header : block_for(next));
    }
    replace_terminator(graph_, copies[0], Op::Jump);
    copies[0]->successors.push_back(block_for(body_entry()));
    copies[0]->predecessors.push_back(loop_.preheader());
    loop_.preheader()->successors[0] = copies[0];
    header->predecessors[0] = block_for(loop_.back_edge());
    for (Node* phi : header->phis) phi->inputs[0] = copy_of(phi->input(1));
  }

  Graph& graph_;
  const Loop& loop_;
  std::span<Block*> blocks_;
  std::span<Node*> values_;  // By node id, for the copy that is being made.
  ArenaVector<CopiedFrame> frames_;
};

}  // namespace

bool unroll_loops(Compilation& compilation) {
  Graph& graph = compilation.graph;
  bool changed = false;
  for (const Loop* loop : graph.loops) {
    if (!loop->is_innermost || loop->preheader()->frequency < kColdLoop) continue;
    std::optional<int> trips = count_trips(*loop);
    if (!trips) continue;
    Unroller unroller(graph, *loop);
    if (!unroller.fits(*trips)) continue;
    unroller.unroll(*trips);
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
    Unroller(graph, *loop).add_faster_loop(*bound);
    changed = true;
  }
  if (changed) analyze_control_flow(graph);
  return changed;
}

}  // namespace ijen::ir

// Feeds the whole graph through the simplifier again. Now that loops are closed, loads survive those that do not write
// them, needless phis go, and counters get ranges:
//   i = Phi 0, i+1; Branch i < n; Guard i Below n  =>  i = Phi 0, i+1; Branch i < n

#include <algorithm>

#include "optimizer/control_flow.h"
#include "optimizer/induction.h"
#include "optimizer/passes.h"
#include "optimizer/simplifier.h"
#include "optimizer/types.h"
#include "runtime/feedback.h"
#include "runtime/member_lookup.h"

namespace ijen::ir {
namespace {

// Phis that only pass one value round among themselves are that value. Starting from the hope that they all do finds
// those of nested loops too.
void remove_needless_phis(Graph& graph) {
  std::span<Node*> values = graph.arena.make_array<Node*>(graph.node_count);
  auto value_of = [&](Node* node) { return node->is(Op::Phi) ? values[node->id] : node; };
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Block* block : graph.blocks) {
      for (Node* phi : block->phis) {
        Node* common = nullptr;
        for (Node* input : phi->inputs) {
          Node* value = value_of(input);
          if (value != nullptr && value != common) common = common == nullptr ? value : phi;
        }
        Node*& known = values[phi->id];
        if (known != phi) changed |= std::exchange(known, common) != common;
      }
    }
  }
  for (const Block* block : graph.blocks) {
    for (Node* phi : block->phis) {
      if (values[phi->id] != phi) phi->replacement = values[phi->id];
    }
  }
  apply_replacements(graph);
}

class Resimplifier {
 public:
  explicit Resimplifier(Compilation& compilation) : graph_(compilation.graph), simplifier_(compilation) {}

  void run() {
    for (Block* block : graph_.blocks) {
      if (is_cut_off(block)) {
        while (!block->successors.empty()) remove_edge(block, block->successors.back());
        block->nodes.clear();
        continue;
      }
      enter(block);
      simplify_nodes(block);
    }
    for (const Loop* loop : graph_.loops) {
      if (!loop->header->nodes.empty()) simplify_phis(loop->header);
    }
  }

 private:
  static bool is_cut_off(const Block* block) {
    return block->id != 0 && (block->predecessors.empty() || block->predecessors[0]->id >= block->id);
  }

  void simplify_phis(Block* block) {
    for (Node* phi : block->phis) phi->replacement = simplifier_.simplify_phi(phi);
  }

  void enter(Block* block) {
    if (!block->is_loop_header()) {
      simplifier_.enter(block);
      return simplify_phis(block);
    }
    WriteSet writes = WriteSet::of_loop(graph_, *block->loop);
    simplifier_.enter(block, &writes);
    for (const LoopBound& bound : find_bounds(graph_.arena, *block->loop)) limit_range(bound);
  }

  // A counter moves one way from its start if the step after a passed test cannot wrap around.
  void limit_range(const LoopBound& bound) {
    Node* phi = bound.induction.phi;
    int64_t step = bound.induction.step;
    Type start = simplifier_.type_of(resolve(bound.induction.start()));
    Type limit = simplifier_.type_of(resolve(bound.limit));
    Type all = any_value(phi->rep);
    if (step > 0) {
      // The most that the next value exceeds the limit by. The tested sum must not wrap either.
      int64_t overshoot = step - bound.offset - (bound.is_inclusive ? 0 : 1);
      int64_t room = std::max<int64_t>(bound.offset, 0);
      if (limit.max > all.max - std::max<int64_t>(overshoot + room, 0) || start.max > all.max - room) return;
      if (limit.max < all.min - std::min<int64_t>(overshoot, 0)) return;
      phi->type = meet(phi->type, range(start.min, std::max(start.max, limit.max + overshoot)));
    } else {
      int64_t overshoot = step - bound.offset + (bound.is_inclusive ? 0 : 1);
      int64_t room = std::min<int64_t>(bound.offset, 0);
      if (limit.min < all.min - std::min<int64_t>(overshoot + room, 0) || start.min < all.min - room) return;
      if (limit.min > all.max - std::max<int64_t>(overshoot, 0)) return;
      phi->type = meet(phi->type, range(std::min(start.min, limit.min + overshoot), start.max));
    }
    simplifier_.facts.learn(
        {step > 0 ? Condition::LessEqual : Condition::GreaterEqual, resolve(bound.induction.start()), phi});
  }

  void simplify_nodes(Block* block) {
    std::span<Node*> nodes = block->nodes.span();
    block->nodes = ArenaVector<Node*>(graph_.arena);
    block->nodes.reserve(nodes.size());
    for (Node* node : nodes) {
      for (Node*& input : node->inputs) input = resolve(input);
      if (node->is(Op::Guard)) {
        if (!simplify_guard(node)) return;
      } else if (node->has(effect::kTerminator)) {
        simplifier_.append(node);
        simplify_terminator(block);
      } else {
        if (node->is(Op::CallVirtual)) devirtualize(node);
        if (Node* value = simplifier_.add(node); value != node) node->replacement = value;
      }
    }
  }

  void devirtualize(Node* call) {
    Type receiver = simplifier_.type_of(call->input(0));
    if (!receiver.exact || receiver.klass->state == ClassState::Loaded ||
        !receiver.klass->is_subtype_of(*call->method->holder))
      return;
    Method* target = select_method(*receiver.klass, *call->method);
    if (target == nullptr || target->is_abstract()) return;
    call->op = Op::Call;
    call->method = target;
  }

  // Returns whether the block goes on.
  bool simplify_guard(Node* guard) {
    Test test = Test::of(guard);
    std::optional<bool> answer = simplifier_.decide(test);
    if (answer == true) {
      if (guard->surprise == Surprise::OutOfBounds) {
        simplifier_.compilation.decide(Verdict::CheckRemoved, *guard, "the index is known to be in bounds");
      }
      return true;
    }
    simplifier_.append(guard);
    if (!answer) {
      test.store_in(guard);
      simplifier_.facts.learn(test);
      return true;
    }
    guard->op = Op::Deoptimize;
    guard->inputs = {};
    while (!guard->block->successors.empty()) remove_edge(guard->block, guard->block->successors.back());
    return false;
  }

  void keep_only_successor(Block* block, Block* kept) {
    while (block->successors.size() > 1) remove_edge(block, block->successors[block->successors[0] == kept ? 1 : 0]);
    replace_terminator(graph_, block, Op::Jump);
  }

  void simplify_terminator(Block* block) {
    Node* terminator = block->terminator();
    if (terminator->is(Op::JumpTable) && terminator->input(0)->is_immediate() &&
        terminator->input(0)->bits < terminator->table->size()) {
      return keep_only_successor(block, block->successors[(*terminator->table)[terminator->input(0)->bits]]);
    }
    if (!terminator->is(Op::Branch)) return;
    Test test = Test::of(terminator);
    if (std::optional<bool> answer = simplifier_.decide(test))
      return keep_only_successor(block, block->successors[*answer ? 0 : 1]);
    test.store_in(terminator);
    for (size_t side : {0, 1}) {
      const Node* exit = block->successors[side]->nodes[0];
      if (!exit->is(Op::Deoptimize) || !block->successors[side]->phis.empty()) continue;
      keep_only_successor(block, block->successors[1 - side]);
      Node* guard = graph_.new_node(Op::Guard, Rep::None, terminator->inputs);
      (side == 0 ? test.negated() : test).store_in(guard);
      guard->surprise = exit->surprise;
      guard->state = exit->state;
      guard->assumes_failure = true;
      insert_before_terminator(block, guard);
      return simplifier_.facts.learn(Test::of(guard));
    }
  }

  Graph& graph_;
  Simplifier simplifier_;
};

}  // namespace

bool simplify(Compilation& compilation) {
  Graph& graph = compilation.graph;
  remove_needless_phis(graph);
  Resimplifier(compilation).run();
  apply_replacements(graph);
  analyze_control_flow(graph);
  return true;
}

}  // namespace ijen::ir

// Turns a branch that is hard to predict and only chooses between cheap values into conditional moves:
//   Branch a < b; x = Phi a, b + 1  =>  x = Select a < b, a, b + 1

#include <algorithm>

#include "optimizer/control_flow.h"
#include "optimizer/facts.h"
#include "optimizer/passes.h"
#include "optimizer/types.h"

namespace ijen::ir {
namespace {

// A branch that goes one way more often than this is predicted well enough, and lets the processor run ahead.
constexpr float kLeastLikelihood = 0.12F;
constexpr size_t kMostSpeculatedNodes = 3;
constexpr size_t kMostSelects = 2;

bool is_cheap(const Node* node) {
  return node->has(effect::kPure) && !node->has(effect::kGuarded) && !node->is(Op::CallPure) && !is_floating(node->rep);
}

bool is_simple_arm(const Block* arm) {
  return arm->terminator()->is(Op::Jump) && std::all_of(arm->nodes.begin(), arm->nodes.end() - 1, is_cheap);
}

bool is_flag(const Node* a, const Node* b) {
  return a->is_immediate() && b->is_immediate() && a->rep == Rep::Int && (a->bits | b->bits) == 1;
}

bool convert(Graph& graph, Block* block) {
  const Node* branch = block->terminator();
  if (!branch->is(Op::Branch) || branch->condition >= Condition::Subtype) return false;
  Block* if_true = block->successors[0];
  Block* if_false = block->successors[1];
  if (!is_simple_arm(if_true) || !is_simple_arm(if_false) || if_true->successors[0] != if_false->successors[0])
    return false;
  size_t speculated = if_true->nodes.size() + if_false->nodes.size() - 2;
  Block* join = if_true->successors[0];
  size_t first = join->predecessors.index_of(if_true);
  size_t second = join->predecessors.index_of(if_false);
  size_t selects = 0;
  bool only_flags = speculated == 0;
  for (const Node* phi : join->phis) {
    if (phi->input(first) == phi->input(second)) continue;
    selects += is_floating(phi->rep) ? kMostSelects + 1 : 1;
    only_flags &= is_flag(phi->input(first), phi->input(second));
  }
  bool is_predictable = std::min(if_true->likelihood, if_false->likelihood) < kLeastLikelihood;
  if (speculated > kMostSpeculatedNodes || selects > kMostSelects || (is_predictable && !only_flags)) return false;

  for (Block* arm : {if_true, if_false}) {
    for (Node* node : arm->nodes.span().first(arm->nodes.size() - 1)) {
      node->type = any_value(node->rep);  // It may have come from the test.
      insert_before_terminator(block, node);
    }
    arm->nodes.erase_if([](const Node* node) { return !node->is(Op::Jump); });
  }
  for (Node* phi : join->phis) {
    if (phi->input(first) == phi->input(second)) continue;
    Node* select = graph.new_node(Op::Select, phi->rep,
                                  {branch->input(0), branch->input(1), phi->input(first), phi->input(second)});
    Test::of(branch).store_in(select);
    if (join->predecessors.size() == 2) select->type = phi->type;
    insert_before_terminator(block, phi->inputs[first] = select);
  }
  remove_edge(block, if_false);
  replace_terminator(graph, block, Op::Jump);
  return true;
}

}  // namespace

bool convert_branches(Compilation& compilation) {
  Graph& graph = compilation.graph;
  bool changed = false;
  for (Block* block : graph.blocks) changed |= convert(graph, block);
  if (changed) analyze_control_flow(graph);
  return changed;
}

}  // namespace ijen::ir

// Keeps what has an effect and whatever that needs, so cycles of unused phis go too; then drops branches whose two
// sides do nothing:  a = Add x, y; Return x  =>  Return x

#include <algorithm>

#include "optimizer/control_flow.h"
#include "optimizer/passes.h"

namespace ijen::ir {
namespace {

bool sweep_unused_nodes(Graph& graph) {
  std::span<bool> is_live = graph.arena.make_array<bool>(graph.node_count);
  ArenaVector<Node*> work(graph.arena);
  auto keep = [&](Node* node) {
    if (!std::exchange(is_live[node->id], true)) work.push_back(node);
  };
  uint32_t mark = graph.new_mark();
  for (const Block* block : graph.blocks) {
    for (Node* node : block->nodes) {
      // An array too large to allocate must still throw.
      bool may_be_huge = node->is(Op::NewArray) && !node->input(1)->is_immediate();
      if (node->has(effect::kKept) || node->access.is_ordered || may_be_huge ||
          (node->is(Op::NewArray) && node->input(1)->bits > UINT16_MAX))
        keep(node);
      while (!work.empty()) for_each_new_use(*work.pop_back(), mark, keep);
    }
  }
  bool changed = false;
  auto is_dead = [&](const Node* node) {
    changed |= !is_live[node->id];
    return !is_live[node->id];
  };
  for (Block* block : graph.blocks) {
    block->phis.erase_if(is_dead);
    block->nodes.erase_if(is_dead);
  }
  return changed;
}

bool is_idle_branch(const Block* block) {
  if (!block->terminator()->is(Op::Branch)) return false;
  Block* left = block->successors[0];
  Block* right = block->successors[1];
  if (!left->nodes[0]->is(Op::Jump) || !right->nodes[0]->is(Op::Jump) || left->successors[0] != right->successors[0])
    return false;
  const Block* join = left->successors[0];
  size_t first = join->predecessors.index_of(left);
  size_t second = join->predecessors.index_of(right);
  return std::all_of(join->phis.begin(), join->phis.end(),
                     [&](const Node* phi) { return phi->input(first) == phi->input(second); });
}

bool drop_idle_branches(Graph& graph) {
  bool changed = false;
  for (Block* block : graph.blocks) {
    if (!is_idle_branch(block)) continue;
    remove_edge(block, block->successors[1]);
    replace_terminator(graph, block, Op::Jump);
    changed = true;
  }
  if (changed) analyze_control_flow(graph);
  return changed;
}

}  // namespace

bool remove_dead_code(Compilation& compilation) {
  bool changed = sweep_unused_nodes(compilation.graph);
  while (drop_idle_branches(compilation.graph)) {
    sweep_unused_nodes(compilation.graph);
    changed = true;
  }
  return changed;
}

}  // namespace ijen::ir

// Gives the graph the form that the back end takes: states name only elided locks, constant parts of indexes are in
// the offsets, and the objects that the code uses have lasting roots.

#include "optimizer/passes.h"
#include "runtime/class.h"
#include "runtime/method.h"

namespace ijen::ir {
namespace {

constexpr int64_t kLargestFoldedIndex = 1 << 20;

void forget_held_locks(FrameState* frame, uint32_t mark) {
  for (; frame != nullptr && frame->mark != mark; frame = frame->caller) {
    frame->mark = mark;
    for (size_t i = 0; i < frame->locks.size(); ++i) {
      if ((frame->elided_locks >> i & 1) == 0) frame->locks[i] = nullptr;
    }
  }
}

// `checked_in` has, for a value that a guard has found not to be negative, that guard's block.
void fold_index_offset(Node* access, std::span<const Block*> checked_in) {
  Node* index = access->input(1);
  if (index->rep != Rep::Int || !index->is(Op::Add) || !index->input(1)->is_immediate()) return;
  const Block* checked = checked_in[index->input(0)->id];
  if (index->input(0)->type.min < 0 && (checked == nullptr || !checked->dominates(access->block))) return;
  int64_t addend = index->input(1)->integer();
  if (addend < -kLargestFoldedIndex || addend > kLargestFoldedIndex) return;
  access->inputs[1] = index->input(0);
  access->access.offset += static_cast<int32_t>(addend * (1 << access->access.shift));
}

}  // namespace

bool finish_graph(Compilation& compilation) {
  Graph& graph = compilation.graph;
  uint32_t mark = graph.new_mark();
  std::span<const Block*> checked_in = graph.arena.make_array<const Block*>(graph.node_count);
  for (const Block* block : graph.blocks) {
    for (Node* node : block->nodes) {
      forget_held_locks(node->state, mark);
      if (node->is(Op::Load) || node->is(Op::Store)) fold_index_offset(node, checked_in);
      if (node->is(Op::Guard) && node->condition == Condition::Below && node->input(1)->type.min >= 0)
        checked_in[node->input(0)->id] = block;
    }
  }
  remove_dead_code(compilation);
  count_uses(graph);
  for (Node* object : graph.objects) {
    if (object->use_count > 0) object->root = compilation.new_root(*object->root);
  }
  graph.objects.clear();
  return true;
}

}  // namespace ijen::ir

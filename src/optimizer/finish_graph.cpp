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

void fold_index_offset(Node* access) {
  Node* index = access->input(1);
  if (index->rep != Rep::Int || !index->is(Op::Add) || !index->input(1)->is_immediate() ||
      index->input(0)->type.min < 0)
    return;
  int64_t addend = index->input(1)->integer();
  if (addend < -kLargestFoldedIndex || addend > kLargestFoldedIndex) return;
  access->inputs[1] = index->input(0);
  access->access.offset += static_cast<int32_t>(addend * (1 << access->access.shift));
}

}  // namespace

bool finish_graph(Compilation& compilation) {
  Graph& graph = compilation.graph;
  uint32_t mark = graph.new_mark();
  for (const Block* block : graph.blocks) {
    for (Node* node : block->nodes) {
      forget_held_locks(node->state, mark);
      if (node->is(Op::Load) || node->is(Op::Store)) fold_index_offset(node);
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

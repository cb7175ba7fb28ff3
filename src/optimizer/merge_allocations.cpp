// Objects that are allocated with no safepoint in between are taken from the thread's buffer in one step:
//   a = New; Store a.f, x; b = New  =>  a = New (with room for b); Store a.f, x; b = NewAfter a
// If a guard fails in between, the room stays unused, which no collector minds.

#include "heap/object_layout.h"
#include "optimizer/escape/object_liveness.h"
#include "optimizer/passes.h"
#include "runtime/class.h"
#include "runtime/observer.h"

namespace ijen::ir {
namespace {

constexpr size_t kMostWords = 31;  // Node::group has a bit for each, and one for the end.

// Zero unless the node is a plain allocation on the heap.
size_t words_of(const Node* node) {
  const Class* type = node->stack_bytes == 0 ? plain_allocated_class(node, kMostWords * 8) : nullptr;
  return type == nullptr ? 0 : size_without_hash(data_end(*type, type->is_array() ? node->input(1)->bits : 0)) / 8;
}

}  // namespace

bool merge_allocations(Compilation& compilation) {
  if (observer != nullptr) return false;  // It samples single objects.
  Graph& graph = compilation.graph;
  bool changed = false;
  for (const Block* block : graph.blocks) {
    Node* first = nullptr;
    size_t taken = 0;
    for (Node* node : block->nodes) {
      if (!node->has(effect::kSafepoint)) continue;
      size_t words = words_of(node);
      if (first == nullptr || words == 0 || taken + words > kMostWords) {
        first = words != 0 && node->is(Op::New) ? node : nullptr;
        taken = words;
        continue;
      }
      bool is_array = node->is(Op::NewArray);
      Node* inputs[] = {first, is_array ? node->input(0) : graph.class_constant(*node->klass),
                        is_array ? node->input(1) : graph.int_constant(0)};
      node->op = Op::NewAfter;
      node->inputs = graph.arena.copy(std::span<Node*>(inputs));
      node->state = nullptr;
      node->access.offset = static_cast<int32_t>(taken * 8);
      first->group |= 1U << taken | 1U << (taken + words);
      taken += words;
      changed = true;
    }
  }
  return changed;
}

}  // namespace ijen::ir

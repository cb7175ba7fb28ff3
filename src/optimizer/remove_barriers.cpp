// What was allocated last needs no card mark until the next safepoint: it is young, or its cards are dirty.
// Its first zeros need not be stored either:  a = New; Store a.f, x (marked); Store a.g, 0  =>  a = New; Store a.f, x

#include "optimizer/passes.h"

namespace ijen::ir {
namespace {

constexpr int32_t kTrackedBytes = 256;

struct Fresh {
  const Node* object = nullptr;
  uint64_t written = 0;  // A bit for each four bytes that may not be zero.

  bool includes(const Node* node) const { return (node->is(Op::NewAfter) ? node->input(0) : node) == object; }
};

// Returns whether the store is needless.
bool visit_store(Fresh& fresh, Node* store) {
  if (!fresh.includes(store->input(0))) {
    // Once the object is stored somewhere, it can be written under another name.
    if (fresh.includes(store->input(2)) || store->input(0)->is(Op::Phi) || store->input(0)->is(Op::Select))
      fresh.written = UINT64_MAX;
    return false;
  }
  store->access.needs_barrier = false;
  int64_t offset = store->input(1)->is_immediate() && !store->access.is_unsafe
                       ? store->access.offset + (store->input(1)->integer() << store->access.shift)
                       : kTrackedBytes;
  if (store->input(0)->is(Op::NewAfter)) offset += store->input(0)->access.offset;
  if (offset < 0 || offset >= kTrackedBytes || fresh.includes(store->input(2))) {
    fresh.written = UINT64_MAX;
    return false;
  }
  uint64_t bit = uint64_t{1} << (offset / 4);
  if (store->input(2)->is_zero() && (fresh.written & bit) == 0) return true;
  fresh.written |= bit;
  return false;
}

Fresh fresh_on_entry(const Block* block, std::span<const Fresh> at_end) {
  if (block->id == 0 || block->is_loop_header()) return {};
  Fresh fresh = at_end[block->predecessors[0]->id];
  for (const Block* source : block->predecessors) {
    if (at_end[source->id].object != fresh.object) return {};
    fresh.written |= at_end[source->id].written;
  }
  return fresh;
}

}  // namespace

bool remove_barriers(Compilation& compilation) {
  Graph& graph = compilation.graph;
  std::span<Fresh> at_end = graph.arena.make_array<Fresh>(graph.blocks.size());
  for (Block* block : graph.blocks) {
    Fresh& fresh = at_end[block->id] = fresh_on_entry(block, at_end);
    block->nodes.erase_if([&](Node* node) {
      if (node->is(Op::Store)) return visit_store(fresh, node);
      if (node->has(effect::kSafepoint)) fresh = {node->is(Op::New) || node->is(Op::NewArray) ? node : nullptr};
      if (node->has(effect::kWrites)) fresh.written = UINT64_MAX;
      if (node->is(Op::ArrayCopy) && fresh.includes(node->input(2))) node->access.needs_barrier = false;
      return false;
    });
  }
  return true;
}

}  // namespace ijen::ir

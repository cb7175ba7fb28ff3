#include "optimizer/known_memory.h"

#include <algorithm>

namespace ijen::ir {
namespace {

// More than there are registers to keep the values in.
constexpr uint32_t kMostEntries = 48;
constexpr uint32_t kSpareEntries = 8;

bool is_allocation(const Node* node) { return node->is(Op::New) || node->is(Op::NewArray); }

bool may_be_same_object(const Node* a, const Node* b) {
  if (a == b) return true;
  if (is_allocation(b)) std::swap(a, b);
  if (is_allocation(a)) return !is_allocation(b) && !b->is(Op::Parameter) && !b->is(Op::Constant);
  return !a->is(Op::Constant) || !b->is(Op::Constant);
}

// An index as a node plus a constant.
std::pair<const Node*, int64_t> split_index(const Node* index) {
  if (index->is_immediate()) return {nullptr, index->integer()};
  if (index->is(Op::Add) && index->input(1)->is_immediate()) return {index->input(0), index->input(1)->integer()};
  return {index, 0};
}

bool may_overlap(const KnownMemory::Entry& entry, const Node& store) {
  if (!may_be_same_object(entry.base, store.input(0))) return false;
  if (store.access.is_unsafe) return true;
  auto [first, first_offset] = split_index(entry.index);
  auto [second, second_offset] = split_index(store.input(1));
  return first != second || first_offset == second_offset;
}

}  // namespace

bool is_write(const Node& node) { return node.has(effect::kWrites) || node.access.is_ordered; }

Alias written_alias(const Node& node) { return node.access.is_ordered ? alias::kAny : node.access.alias; }

WriteSet WriteSet::of_loop(Graph& graph, const Loop& loop) {
  WriteSet set(graph);
  for (uint32_t id = loop.header->id; id <= loop.last->id; ++id) {
    for (const Node* node : graph.blocks[id]->nodes) {
      if (is_write(*node)) set.aliases_[written_alias(*node)] = true;
    }
  }
  return set;
}

Node* KnownMemory::find(const Node* base, const Node* index, const Access& access) const {
  for (const Entry& entry : entries()) {
    if (entry.base == base && entry.index == index && entry.access.alias == access.alias &&
        entry.access.kind == access.kind) {
      return entry.value;
    }
  }
  return nullptr;
}

void KnownMemory::own(Arena& arena) {
  if (is_owner_ && size_ < capacity_) return;
  capacity_ = size_ + kSpareEntries;
  auto* copy = static_cast<Entry*>(arena.allocate(capacity_ * sizeof(Entry)));
  std::copy_n(entries_, size_, copy);
  entries_ = copy;
  is_owner_ = true;
}

void KnownMemory::remember(Arena& arena, const Entry& entry) {
  own(arena);
  if (size_ == kMostEntries) {
    std::copy(entries_ + 1, entries_ + size_, entries_);
    --size_;
  }
  entries_[size_++] = entry;
}

void KnownMemory::forget_written_by(Arena& arena, const Node& write) {
  Alias written = written_alias(write);
  if (written == alias::kAny) return forget_if(arena, [](const Entry& entry) { return !entry.access.is_final; });
  forget_if(arena, [&](const Entry& entry) {
    return entry.access.alias == written && (!write.is(Op::Store) || may_overlap(entry, write));
  });
}

}  // namespace ijen::ir

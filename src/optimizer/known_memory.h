#pragma once

#include "optimizer/ir.h"

namespace ijen::ir {

// The memory that some stretch of code may write.
class WriteSet {
 public:
  explicit WriteSet(Graph& graph) : aliases_(graph.arena.make_array<bool>(graph.alias_count)) {}
  static WriteSet of_loop(Graph& graph, const Loop& loop);

  bool may_change(const Access& access) const {
    return aliases_[access.alias] || (aliases_[alias::kAny] && !access.is_final && access.alias != alias::kImmutable);
  }

 private:
  std::span<bool> aliases_;
};

// Whether the node may write, or must be treated as writing, the memory of `node.access.alias`; and which that is.
bool is_write(const Node& node);
Alias written_alias(const Node& node);

// The values that fields and elements are known to hold at one place. Copies share their entries until one changes.
class KnownMemory {
 public:
  struct Entry {
    Node* base;
    Node* index;
    Node* value;
    Access access;
  };

  std::span<const Entry> entries() const { return {entries_, size_}; }
  KnownMemory share() {
    is_owner_ = false;
    return *this;
  }

  Node* find(const Node* base, const Node* index, const Access& access) const;
  void remember(Arena& arena, const Entry& entry);
  void forget_written_by(Arena& arena, const Node& write);

  template <class Predicate>
  void forget_if(Arena& arena, Predicate is_stale) {
    uint32_t kept = 0;
    while (kept < size_ && !is_stale(entries_[kept])) ++kept;
    if (kept == size_) return;
    own(arena);
    for (uint32_t i = kept + 1; i < size_; ++i) {
      if (!is_stale(entries_[i])) entries_[kept++] = entries_[i];
    }
    size_ = kept;
  }

 private:
  void own(Arena& arena);

  Entry* entries_ = nullptr;  // The oldest first.
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
  bool is_owner_ = false;
};

}  // namespace ijen::ir

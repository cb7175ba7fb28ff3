#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "classfile/class_file.h"
#include "heap/metaspace.h"

namespace ijen {

// Finds metadata by its `name`. Look-ups take no lock; the caller serializes insertions. A table that is outgrown
// stays in the arena, since a reader may still be in it.
template <class T>
class NameTable {
 public:
  T* find(std::string_view name) const {
    Entry* table = table_.acquire();
    if (table == nullptr) return nullptr;
    uint32_t hash = hash_of(name);
    uint32_t mask = mask_of(table);
    for (uint32_t i = hash;; ++i) {
      uint64_t entry = table[1 + (i & mask)].load(std::memory_order_acquire);
      if (entry == 0) return nullptr;
      if (entry >> 32 == hash && value_of(entry)->name == name) return value_of(entry);
    }
  }

  // The name must not be present.
  void insert(MetaArena& arena, T& value) {
    if (table_ == nullptr || 3 * (count_ + 1) > 2 * mask_of(table_)) grow(arena);
    put(table_, uint64_t{hash_of(value.name)} << 32 | low_address(&value));
    ++count_;
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each_entry([&](uint64_t entry) { visit(*value_of(entry)); });
  }

 private:
  using Entry = std::atomic<uint64_t>;  // Hash and address. The first of a table is its mask instead.

  static uint32_t hash_of(std::string_view name) { return member_hash(name, {}); }
  static uint32_t mask_of(const Entry* table) { return table->load(std::memory_order_relaxed); }
  static T* value_of(uint64_t entry) { return from_low_address<T>(static_cast<uint32_t>(entry)); }

  static void put(Entry* table, uint64_t entry) {
    uint32_t mask = mask_of(table);
    uint32_t i = entry >> 32;
    while (table[1 + (i & mask)].load(std::memory_order_relaxed) != 0) ++i;
    table[1 + (i & mask)].store(entry, std::memory_order_release);
  }

  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    Entry* table = table_.acquire();
    for (uint32_t i = 0; table != nullptr && i <= mask_of(table); ++i) {
      if (uint64_t entry = table[1 + i].load(std::memory_order_acquire)) visit(entry);
    }
  }

  void grow(MetaArena& arena) {
    uint32_t capacity = table_ == nullptr ? 8 : 4 * (mask_of(table_) + 1);
    Entry* table = arena.make_array<Entry>(1 + capacity).data();
    table->store(capacity - 1, std::memory_order_relaxed);
    for_each_entry([&](uint64_t entry) { put(table, entry); });
    table_.publish(table);
  }

  Low<Entry> table_;
  uint32_t count_ = 0;
};

}  // namespace ijen

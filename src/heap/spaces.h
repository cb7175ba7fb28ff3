#pragma once

#include <atomic>

#include "heap/object_layout.h"
#include "heap/virtual_memory.h"

// [DESIGN] Spaces
// From low addresses to high: the fixed space, the old generation, and, at the very top of the map, two survivor spaces
// and Eden. Each is filled by moving a pointer, and none is ever walked from object to object,
// so gaps need no filler. Address space is free, so each space has room for its worst case, and the heap's limit is
// kept by accounting instead. Above all, the old generation can always take everything that is young: promotion cannot
// fail in the middle of a collection, it only overdraws the budget, and a full collection follows.
namespace ijen {

class Space {
 public:
  void place(uintptr_t start, size_t reserved_bytes);
  // Huge pages serve all but the first `bytes`, which is as far as a short job gets.
  void use_huge_pages_after(size_t bytes);

  // Any thread. Zero if the space is full. The memory may hold anything.
  uintptr_t claim(size_t bytes, size_t alignment = 8);
  uintptr_t claim_zeroed(size_t bytes);
  void zero(uintptr_t start, size_t bytes) const;  // Claimed memory that has not been written since.

  uintptr_t start() const { return start_; }
  uintptr_t top() const { return top_.load(std::memory_order_relaxed); }
  size_t used() const { return top() - start_; }
  size_t capacity() const { return end_ - start_; }
  bool contains(uintptr_t address) const { return address >= start_ && address < top(); }

  // The rest need the world stopped.
  void set_top(uintptr_t top);
  void set_capacity(size_t bytes);
  void clear();
  // Overwrites the contents and, room permitting, starts again after them, so that stale references stay detectable.
  void clear_with_poison();
  // Has the pages of the next `bytes` fetched in the background, unless they have been used before.
  void expect(size_t bytes);
  // Returns to the OS what lies beyond the first `bytes`, and beyond the top.
  void release_beyond(size_t bytes);

 private:
  uintptr_t base_ = 0, reserved_end_ = 0;
  uintptr_t start_ = 0, end_ = 0;
  uintptr_t untouched_ = 0;  // Memory above both this and the top is still zero.
  uintptr_t prefaulted_ = 0;
  SmallPages small_pages_;
  alignas(64) std::atomic<uintptr_t> top_{0};
};

struct Spaces {
  Space fixed, old, eden, survivors[2];
  int from_index = 0;

  Space& from() { return survivors[from_index]; }
  Space& to() { return survivors[1 - from_index]; }
};
extern Spaces spaces;

// No young object is at or above this. The gap keeps small negative numbers from looking like young references.
constexpr uintptr_t kYoungEnd = address_map::kEnd - 64 * kMegabyte;

}  // namespace ijen

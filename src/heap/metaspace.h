#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <utility>

#include "heap/slot_visitor.h"

namespace ijen {

// The native memory of one class loader: zeroed, below 2 GB, and freed only as a whole. Any thread may allocate at any
// time; it never collects and never fails (the limit is enforced when a class is defined). An arena that is never used
// takes nothing, and its chunks start at a kilobyte and grow with it.
class MetaArena {
 public:
  constexpr MetaArena() = default;
  MetaArena(const MetaArena&) = delete;
  MetaArena& operator=(const MetaArena&) = delete;

  // `alignment` is at most kClassAlignment. The padding before an aligned block serves later small ones.
  void* allocate(size_t bytes, size_t alignment = 8);

  template <class T, class... Arguments>
  T* make(Arguments&&... arguments) {
    return new (allocate(sizeof(T), alignof(T))) T(std::forward<Arguments>(arguments)...);
  }
  template <class T>
  std::span<T> make_array(size_t count) {
    return {static_cast<T*>(allocate(count * sizeof(T), alignof(T))), count};
  }

  template <class T>
  std::span<T> copy(std::span<const T> elements) {
    std::span<T> copies = make_array<T>(elements.size());
    for (size_t i = 0; i < elements.size(); ++i) copies[i] = elements[i];
    return copies;
  }

  // A slot at a fixed low address that the collector updates, for a constant that code or metadata refers to. Stores to
  // it need no barrier.
  Ref* new_root(Ref value) { return add_root(root_blocks_, value); }
  // The same, but a full collection clears it if nothing else keeps its object.
  Ref* new_weak_root(Ref value) { return add_root(weak_root_blocks_, value); }

  // Counts metadata of the arena's classes that lives elsewhere.
  void charge(size_t bytes);

  // Frees all of the arena's memory and forgets its roots. No destructor runs.
  void release();

  bool is_mortal = false;  // Marking traces its roots only when it reaches its Lifetime.

  // For the collector, with the world stopped.
  void for_each_chunk(FunctionRef<void(uint32_t start, uint32_t bytes)> visit) const;
  void visit_roots(SlotVisitor visitor) const { visit_blocks(root_blocks_, visitor); }  // The strong ones.
  static void visit_lasting_roots(SlotVisitor visitor);  // The strong ones of arenas that are not mortal.
  static void visit_all_roots(SlotVisitor visitor);

 private:
  struct Chunk;
  struct RootBlock;
  struct Room {
    uint32_t top = 0, end = 0;

    uint32_t size() const { return end - top; }
  };

  void* allocate_locked(size_t bytes, size_t alignment);
  Ref* add_root(Low<RootBlock>& blocks, Ref value);
  static void visit_blocks(RootBlock* first, SlotVisitor visitor);
  Room add_chunk(size_t bytes);
  void keep_if_larger(Room leftover);

  Room room_, gap_;
  Low<Chunk> chunks_;
  Low<RootBlock> root_blocks_, weak_root_blocks_;
  uint32_t committed_ = 0, used_ = 0;
  MetaArena* next_with_roots_ = nullptr;
  MetaArena** link_with_roots_ = nullptr;  // What points here.
};

// Takes the metaspace's part of the address map; false if that is in use. Only the first call does anything.
bool reserve_metaspace();
bool is_in_metaspace(uint32_t address);  // In the part that has been handed out.
size_t metaspace_used();
size_t metaspace_committed();
// Whether a class may still be defined: false near the end of the space, or past options.max_metaspace.
bool metaspace_has_room(size_t bytes);

}  // namespace ijen

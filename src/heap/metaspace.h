#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <utility>

#include "heap/slot_visitor.h"

namespace ijen {

// The native memory of one class loader: zeroed, below 2 GB, and freed only as a whole. Any thread may allocate at any
// time; it never collects and never fails (the limit is enforced when a class is defined).
class MetaArena {
 public:
  void* allocate(size_t bytes, size_t alignment = 8);

  template <class T, class... Arguments>
  T* make(Arguments&&... arguments) {
    return new (allocate(sizeof(T), alignof(T))) T(std::forward<Arguments>(arguments)...);
  }
  template <class T>
  std::span<T> make_array(size_t count) {
    return {static_cast<T*>(allocate(count * sizeof(T), alignof(T))), count};
  }

  // A slot at a fixed low address that the collector updates, for a constant that code or metadata refers to. Stores to
  // it need no barrier.
  Ref* new_root(Ref value);
};

size_t metaspace_used();
size_t metaspace_committed();

}  // namespace ijen

#pragma once

#include "heap/object_starts.h"
#include "heap/spaces.h"

// The fixed space, which holds the mirrors of classes.
namespace ijen {

// Never collects. The memory is zeroed, and must be filled in before the next safepoint. Null if the space is full.
// `address` is zero, or the start of a range among those set aside.
Ref allocate_fixed(size_t bytes, uint32_t address = 0);

// Keeps the space below `end` for mirrors whose addresses are known in advance. It must still be empty.
void set_aside_fixed(uint32_t end);

template <class Visit>
void for_each_mirror(const Visit& visit) {
  for (size_t card = spaces.fixed.start() >> kCardShift; card << kCardShift < spaces.fixed.top(); ++card) {
    for (uint64_t starts = object_starts.bits_of_card(card); starts != 0; starts &= starts - 1) {
      visit(Ref(card * 64 + std::countr_zero(starts)));
    }
  }
}

// At the end of a full collection, while the classes that it did not reach still exist.
void free_unreached_mirrors();

}  // namespace ijen

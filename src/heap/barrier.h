#pragma once

#include <cstddef>
#include <cstdint>

#include "base/address_map.h"

// [DESIGN] Card table
// A young collection must find old-to-young references without walking the old generation, so a reference store
// outside the young generation dirties the card that covers its slot. Stores into young objects, which are most
// stores, skip the table after one comparison, so threads do not fight over its cache lines.
namespace ijen {

constexpr int kCardShift = 9;
constexpr uint8_t kDirtyCard = 1;

// Every young object is at or above this address and every other below. Set once, when the heap is reserved.
extern uintptr_t young_boundary;

inline void record_store(const void* slot) {
  auto address = reinterpret_cast<uintptr_t>(slot);
  if (address < young_boundary)
    *reinterpret_cast<uint8_t*>(address_map::kCardTable + (address >> kCardShift)) = kDirtyCard;
}

void record_stores(const void* first_slot, size_t count);

}  // namespace ijen

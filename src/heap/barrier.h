#pragma once

#include <cstddef>
#include <cstdint>

#include "base/address_map.h"

// [DESIGN] Card table
// A young collection must find old-to-young references without walking the old generation, so a reference store
// outside the young generation dirties the card that covers its slot. Stores into young objects, which are most
// stores, skip the table after one comparison, so threads do not fight over its cache lines.
// So that a collection need not read all cards either, each stripe of cards in the old generation has a summary, which
// is dirty if one of them may be. Many threads share it, so it is written only when it is clean. The summaries take
// the place of the first cards, since there are no objects at such low addresses.
namespace ijen {

constexpr int kCardShift = 9, kStripeShift = 19;
constexpr uint8_t kDirtyCard = 1;

// Every young object is at or above this address and every other below. Set once, when the heap is reserved.
extern uintptr_t young_boundary;

inline uint8_t* card_of(uintptr_t address) {
  return reinterpret_cast<uint8_t*>(address_map::kCardTable + (address >> kCardShift));
}

inline uint8_t* summary_of(uintptr_t address) {
  return reinterpret_cast<uint8_t*>(address_map::kCardTable + (address >> kStripeShift));
}

inline void record_store(const void* slot) {
  auto address = reinterpret_cast<uintptr_t>(slot);
  if (address >= young_boundary) return;
  *card_of(address) = kDirtyCard;
  if (*summary_of(address) != kDirtyCard) *summary_of(address) = kDirtyCard;
}

void record_stores(const void* first_slot, size_t count);

}  // namespace ijen

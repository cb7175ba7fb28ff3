#pragma once

#include "heap/object_layout.h"
#include "heap/work.h"

// [DESIGN] Card scanning
// A dirty card usually holds one or two young references among dozens of objects, so the collector does not walk its
// objects. It compares all 128 words with the young generation's range at once, and only for a word that looks young
// does it find the enclosing object and ask its class whether that word is a reference. Clean cards are skipped 64 at
// a time, which is 32 KB of heap for one test.
namespace ijen {

constexpr size_t kCardBytes = size_t{1} << kCardShift;
constexpr size_t kCardStripeBytes = 1024 * kCardBytes;

inline uint8_t* card_of(uintptr_t address) {
  return reinterpret_cast<uint8_t*>(address_map::kCardTable + (address >> kCardShift));
}

void set_cards(uintptr_t start, uintptr_t end, uint8_t value);

// Cleans the cards of a range, and pushes a task for each slot on them that holds a young object. The range is a
// stripe, or the first whole cards of one. Returns how many cards were dirty.
size_t take_young_slots(uintptr_t start, uintptr_t end, TaskStack& tasks);

}  // namespace ijen

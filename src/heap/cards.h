#pragma once

#include "heap/object_layout.h"
#include "heap/work.h"

// [DESIGN] Card scanning
// A dirty card usually holds one or two young references among dozens of objects, so the collector does not walk its
// objects. It compares all 128 words with the young generation's range at once, and only for a word that looks young
// does it find the enclosing object and ask its class whether that word is a reference. Clean cards and summaries are
// skipped 64 at a time, which for summaries is 32 MB of heap for one test.
namespace ijen {

constexpr size_t kCardBytes = size_t{1} << kCardShift;
constexpr size_t kCardStripeBytes = size_t{1} << kStripeShift;

void set_cards(uintptr_t start, uintptr_t end, uint8_t value);

// Cleans the summaries of a range that starts with a stripe, and gives the starts of the stripes that were dirty.
std::vector<uintptr_t> take_dirty_stripes(uintptr_t start, uintptr_t end);

// Cleans the cards of a range, and pushes a task for each slot on them that holds a young object. The range is a
// stripe, or the first whole cards of one. Returns how many cards were dirty.
size_t take_young_slots(uintptr_t start, uintptr_t end, TaskStack& tasks);

}  // namespace ijen

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "heap/object.h"

// [DESIGN] Pins
// Native code may hold the address of a primitive array for as long as it likes, and collections go ahead around it.
// Compaction leaves a gap before a pinned old array. A pinned young one is left stranded in an otherwise empty space,
// where allocation steps over it until a later collection finds it unpinned. Copying the array for the native code
// instead would cost its whole length on every call, and lose what other threads write meanwhile.
namespace ijen {

// Pins nest and keep the array alive. Neither function collects; the caller is not in a safe region.
void pin_array(Ref primitive_array);
void unpin_array(Ref primitive_array);

// The rest is for the heap.
std::span<const Ref> pinned_arrays();  // With the world stopped. Sorted, and each array once.

struct StrandedArray {
  uintptr_t start, end;
  uint32_t hash_salt;  // The young generation's, when the array came to this address.
};

// Sorted. Changes only with the world stopped.
std::span<const StrandedArray> stranded_arrays();
void strand_pinned_young_arrays();  // At the end of a young collection.

}  // namespace ijen

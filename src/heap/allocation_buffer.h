#pragma once

#include <cstdint>

namespace ijen {

// A thread's piece of Eden, already zeroed. Both ends are in units of 8 bytes, so `top` is the next object's reference:
// allocating is an add, a compare (top + size <= end) and a store of the header.
struct AllocationBuffer {
  uint64_t top = 0;
  uint64_t end = 0;
  uint32_t reserve_end = 0;  // What lies between `end` and this is the thread's too, but is not zeroed yet.
  uint32_t claimed = 0;      // Since the last collection.
};

// A buffer grows by this much at a time, so that it is still in the first-level cache when it is filled. Each
// allocation prefetches a line of the next piece, and zeroing that then does not wait for memory.
constexpr uint32_t kZeroedPieceBytes = 8192;
constexpr uint32_t kAllocationPrefetchBytes = kZeroedPieceBytes + 512;

}  // namespace ijen

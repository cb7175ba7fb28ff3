#pragma once

#include <cstdint>

namespace ijen {

// A thread's piece of Eden, already zeroed. Both ends are in units of 8 bytes, so `top` is the next object's reference:
// allocating is an add, a compare (top + size <= end) and a store of the header.
struct AllocationBuffer {
  uint64_t top = 0;
  uint64_t end = 0;
};

}  // namespace ijen

#pragma once

#include <cstdint>

#include "runtime/frame.h"

namespace ijen {

// The body of a saving stub's frame, indexed by register number.
struct SavedRegisters {
  uint64_t floating[16];  // The low 64 bits.
  uint64_t general[16];

  static SavedRegisters& of(const Frame& frame) { return reinterpret_cast<SavedRegisters*>(frame.callee)[-1]; }
};

}  // namespace ijen

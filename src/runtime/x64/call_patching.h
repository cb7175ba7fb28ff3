#pragma once

#include <cstdint>
#include <cstring>

#include "runtime/code_space.h"
#include "runtime/frame.h"

namespace ijen {

// A direct call is exactly as long as a marker. No thread may be running the code.
inline void replace_marker_with_call(const uint8_t* marker, const uint8_t* target) {
  constexpr uint8_t kCallOpcode = 0xE8;
  auto displacement = static_cast<int32_t>(target - (marker + kMarkerSize));
  uint8_t* bytes = writable(marker);
  bytes[0] = kCallOpcode;
  std::memcpy(bytes + 1, &displacement, sizeof displacement);
}

}  // namespace ijen

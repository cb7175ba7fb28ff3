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

inline void write_marker(uint8_t* place, uint32_t marker) {
  place[0] = kMarkerOpcode;
  std::memcpy(place + 1, &marker, sizeof marker);
}

// Keeps the target of a call or a jump whose code moves by `distance`.
inline void move_displacement(uint8_t* place, ptrdiff_t distance) {
  int32_t displacement = 0;
  std::memcpy(&displacement, place, sizeof displacement);
  displacement -= static_cast<int32_t>(distance);
  std::memcpy(place, &displacement, sizeof displacement);
}

}  // namespace ijen

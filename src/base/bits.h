#pragma once

#include <cstddef>
#include <cstdint>

namespace ijen {

constexpr size_t kKilobyte = 1024;
constexpr size_t kMegabyte = 1024 * kKilobyte;
constexpr size_t kGigabyte = 1024 * kMegabyte;

template <class T>
constexpr T align_up(T value, size_t alignment) {
  return static_cast<T>((value + alignment - 1) & ~(alignment - 1));
}

// Class files are big-endian.
constexpr uint16_t read_u16(const uint8_t* p) { return static_cast<uint16_t>(p[0] << 8 | p[1]); }
constexpr uint32_t read_u32(const uint8_t* p) { return uint32_t{read_u16(p)} << 16 | read_u16(p + 2); }
constexpr int16_t read_s16(const uint8_t* p) { return static_cast<int16_t>(read_u16(p)); }
constexpr int32_t read_s32(const uint8_t* p) { return static_cast<int32_t>(read_u32(p)); }

}  // namespace ijen

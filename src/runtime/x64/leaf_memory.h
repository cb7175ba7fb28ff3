#pragma once

#include <cstdint>
#include <cstring>

#include "heap/object.h"

// How leaf routines reach into arrays.
namespace ijen::leaf {

template <class T>
[[gnu::always_inline]] inline T read(const void* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <class T>
[[gnu::always_inline]] inline void write(void* at, T value) {
  std::memcpy(at, &value, sizeof value);
}

[[gnu::always_inline]] inline uint8_t* data(Ref array, size_t offset = 0) { return array.elements<uint8_t>() + offset; }

[[gnu::always_inline]] inline size_t bytes_in(Ref array) {
  return static_cast<size_t>(array.length()) << array.shape().element_shift;
}

// Whether the array has `count` units of 1 << shift bytes from `index` on.
[[gnu::always_inline]] inline bool has_range(Ref array, int32_t index, int32_t count, int shift) {
  return array && (index | count) >= 0 && (static_cast<size_t>(index) + count) << shift <= bytes_in(array);
}

}  // namespace ijen::leaf

#pragma once

#include <immintrin.h>

#include <cstdint>
#include <cstring>
#include <utility>

#include "heap/object.h"

// What the leaf routines share.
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

using Block = __m128i;
constexpr int32_t kBlockBytes = sizeof(Block);

[[gnu::always_inline]] inline Block reversed_bytes(Block block) {
  return _mm_shuffle_epi8(block, _mm_set_epi64x(0x0001020304050607, 0x08090A0B0C0D0E0F));
}

[[gnu::always_inline]] inline Block read_big_endian_words(const uint8_t* at) {
  return _mm_shuffle_epi8(read<Block>(at), _mm_set_epi64x(0x0C0D0E0F08090A0B, 0x0405060700010203));
}

// For the inner loops that have a second form with 64-byte vectors. A lambda would not inherit it.
#define IJEN_WIDE [[gnu::target("avx512f,avx512bw,avx512vl,avx512vbmi,vaes,vpclmulqdq")]]
constexpr int32_t kWideBytes = 64;

inline bool has_wide_vectors() {
  return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("vpclmulqdq") &&
         __builtin_cpu_supports("gfni");  // All that have GFNI have VAES.
}

// In each quarter. The plain intrinsic makes GCC 12 warn of its own undefined value.
IJEN_WIDE inline __m512i four_times(Block block) { return _mm512_maskz_broadcast_i32x4(0xFFFF, block); }

// Calls `step` with 0, 1 ... as constants, which some instructions need.
template <int kCount, class Step>
[[gnu::always_inline]] inline void unrolled(Step step) {
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) { (step(std::integral_constant<int, kIndex>()), ...); }
  (std::make_integer_sequence<int, kCount>());
}

}  // namespace ijen::leaf

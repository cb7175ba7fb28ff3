#pragma once

#include <emmintrin.h>

#include <cstdint>

// The collector's vector loops. They wait for memory, so SSE2, which every processor has, is as fast as anything wider.
namespace ijen {

inline uint64_t sign_bits(__m128i bytes) { return static_cast<uint32_t>(_mm_movemask_epi8(bytes)); }

// Bit i: byte i of the 64 is not zero.
inline uint64_t nonzero_bytes(const uint8_t* bytes) {
  uint64_t zeros = 0;
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    __m128i vector = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes) + i);
    zeros |= sign_bits(_mm_cmpeq_epi8(vector, _mm_setzero_si128())) << (16 * i);
  }
  return ~zeros;
}

// Bit i: word i of the 64 is at least `low` and below `high`.
inline uint64_t words_in_range(const uint32_t* words, uint32_t low, uint32_t high) {
  // There is only a signed comparison, so the range is shifted to start at the least integer.
  __m128i shift = _mm_set1_epi32(static_cast<int>(0x8000'0000U - low));
  __m128i bound = _mm_set1_epi32(static_cast<int>(0x8000'0000U + (high - low)));
  auto inside = [&](int i) {
    return _mm_cmpgt_epi32(bound, _mm_add_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(words) + i), shift));
  };
  uint64_t mask = 0;
#pragma GCC unroll 4
  for (int i = 0; i < 16; i += 4) {
    __m128i first = _mm_packs_epi32(inside(i), inside(i + 1)), second = _mm_packs_epi32(inside(i + 2), inside(i + 3));
    mask |= sign_bits(_mm_packs_epi16(first, second)) << (4 * i);
  }
  return mask;
}

}  // namespace ijen

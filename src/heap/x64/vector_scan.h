#pragma once

#include <immintrin.h>

#include <cstdint>

// The collector's inner loops that need AVX2 and BMI2.
namespace ijen {

// Bit i: byte i of the 64 is not zero.
inline uint64_t nonzero_bytes(const uint8_t* bytes) {
  auto zeros = [&](int half) -> uint64_t {
    __m256i vector = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes) + half);
    return static_cast<uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(vector, _mm256_setzero_si256())));
  };
  return ~(zeros(0) | zeros(1) << 32);
}

// Bit i: word i of the 64 is at least `low` and below `high`.
inline uint64_t words_in_range(const uint32_t* words, uint32_t low, uint32_t high) {
  // There is only a signed comparison, so the range is shifted to start at the least integer.
  __m256i shift = _mm256_set1_epi32(static_cast<int>(0x8000'0000U - low));
  __m256i bound = _mm256_set1_epi32(static_cast<int>(0x8000'0000U + (high - low)));
  uint64_t mask = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    __m256i vector = _mm256_add_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(words) + i), shift);
    uint64_t inside = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(bound, vector)));
    mask |= inside << (8 * i);
  }
  return mask;
}

// The bits of `bits` that `mask` selects, packed at the low end.
inline uint64_t gather_bits(uint64_t bits, uint64_t mask) { return _pext_u64(bits, mask); }

}  // namespace ijen

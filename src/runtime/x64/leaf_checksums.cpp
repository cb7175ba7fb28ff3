// CRC-32, CRC-32C and Adler-32.

#include <immintrin.h>

#include <array>

#include "runtime/leaf_routines.h"
#include "runtime/x64/leaf_memory.h"

namespace ijen::leaf {
namespace {

constexpr uint32_t kCrc32 = 0xEDB88320, kCrc32c = 0x82F63B78;  // The polynomials.

// In a CRC's register the highest power is in the lowest bit. This multiplies by x.
constexpr uint32_t times_x(uint32_t remainder, uint32_t polynomial) {
  return remainder >> 1 ^ ((remainder & 1) != 0 ? polynomial : 0);
}

// One table for each distance from the end of a word, so that the four look-ups are independent.
constexpr std::array<std::array<uint32_t, 256>, 4> kCrcTables = [] {
  std::array<std::array<uint32_t, 256>, 4> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = times_x(remainder, kCrc32);
      table[byte] = remainder;
    }
  }
  return tables;
}();

uint32_t crc_by_table(uint32_t remainder, const uint8_t* next, size_t count) {
  for (; count >= 4; count -= 4, next += 4) {
    uint32_t word = remainder ^ read<uint32_t>(next);
    remainder = kCrcTables[3][word & 0xFF] ^ kCrcTables[2][word >> 8 & 0xFF] ^ kCrcTables[1][word >> 16 & 0xFF] ^
                kCrcTables[0][word >> 24];
  }
  for (; count > 0; --count) remainder = remainder >> 8 ^ kCrcTables[0][(remainder ^ *next++) & 0xFF];
  return remainder;
}

constexpr int64_t crc_factor(int exponent, uint32_t polynomial) {
  uint32_t power = 0x80000000;
  for (int i = 0; i < exponent; ++i) power = times_x(power, polynomial);
  return int64_t{power} << 1;
}

template <uint32_t kPolynomial, int kDistance>
Block factors() {
  constexpr int64_t kLow = crc_factor(8 * kDistance + 32, kPolynomial),
                    kHigh = crc_factor(8 * kDistance - 32, kPolynomial);
  return _mm_set_epi64x(kHigh, kLow);
}

// Adds to `later` a block that has the same effect on the CRC as `earlier`. The factors are for their distance.
Block fold(Block earlier, Block later, Block by) {
  return _mm_clmulepi64_si128(earlier, by, 0x00) ^ _mm_clmulepi64_si128(earlier, by, 0x11) ^ later;
}

IJEN_WIDE inline __m512i fold(__m512i earlier, __m512i later, __m512i by) {
  return _mm512_clmulepi64_epi128(earlier, by, 0x00) ^ _mm512_clmulepi64_epi128(earlier, by, 0x11) ^ later;
}

constexpr int kStreams = 4, kStride = kStreams * kBlockBytes, kWideStride = kStreams * kWideBytes;

// `blocks` stands for the first 64 bytes, and afterwards for all whole strides. Returns how many bytes those have.
template <uint32_t kPolynomial>
IJEN_WIDE size_t fold_wide_strides(Block (&blocks)[kStreams], const uint8_t* first, size_t count) {
  __m512i sums[kStreams] = {_mm512_loadu_si512(blocks)};
  for (int i = 1; i < kStreams; ++i) sums[i] = _mm512_loadu_si512(first + i * kWideBytes);
  size_t done = kWideStride;
  for (__m512i by = four_times(factors<kPolynomial, kWideStride>()); done + kWideStride <= count; done += kWideStride) {
#pragma GCC unroll 4
    for (int i = 0; i < kStreams; ++i) sums[i] = fold(sums[i], _mm512_loadu_si512(first + done + i * kWideBytes), by);
  }
  __m512i sum = sums[0];
  for (int i = 1; i < kStreams; ++i) sum = fold(sum, sums[i], four_times(factors<kPolynomial, kWideBytes>()));
  _mm512_storeu_si512(blocks, sum);
  return done;
}

// Takes the whole blocks, at least a stride of them, and gives one that has the same CRC from a remainder of zero.
template <uint32_t kPolynomial>
Block fold_blocks(uint32_t remainder, const uint8_t*& next, size_t& count) {
  Block sums[kStreams];
  std::memcpy(sums, next, kStride);
  sums[0] ^= _mm_cvtsi32_si128(static_cast<int>(remainder));
  size_t done =
      count >= 2 * kWideStride && has_wide_vectors() ? fold_wide_strides<kPolynomial>(sums, next, count) : kStride;
  for (next += done, count -= done; count >= kStride; next += kStride, count -= kStride) {
    unrolled<kStreams>(
        [&](int i) { sums[i] = fold(sums[i], read<Block>(next + i * kBlockBytes), factors<kPolynomial, kStride>()); });
  }
  Block sum = sums[0], by = factors<kPolynomial, kBlockBytes>();
  for (int i = 1; i < kStreams; ++i) sum = fold(sum, sums[i], by);
  for (; count >= kBlockBytes; next += kBlockBytes, count -= kBlockBytes) sum = fold(sum, read<Block>(next), by);
  return sum;
}

int32_t crc32_of(int32_t crc, const uint8_t* next, size_t count) {
  uint32_t remainder = ~crc;
  if (count >= kStride) {
    Block sum = fold_blocks<kCrc32>(remainder, next, count);
    remainder = crc_by_table(0, reinterpret_cast<const uint8_t*>(&sum), kBlockBytes);
  }
  return static_cast<int32_t>(~crc_by_table(remainder, next, count));
}

int32_t crc32c_of(int32_t remainder, const uint8_t* next, size_t count) {
  uint64_t wide = static_cast<uint32_t>(remainder);
  if (count >= kWideStride && has_cipher_instructions()) {
    Block sum = fold_blocks<kCrc32c>(remainder, next, count);
    wide = _mm_crc32_u64(_mm_crc32_u64(0, sum[0]), sum[1]);
  }
  for (; count >= 8; count -= 8, next += 8) wide = _mm_crc32_u64(wide, read<uint64_t>(next));
  for (; count > 0; --count) wide = _mm_crc32_u8(wide, *next++);
  return static_cast<int32_t>(wide);
}

// Over n bytes, the second sum gains n times the first, and each byte times its distance from the end.
int32_t adler32_of(int32_t adler, const uint8_t* next, int64_t count) {
  constexpr uint64_t kModulus = 65521;
  constexpr int kVectorBytes = sizeof(__m256i), kMostVectors = 1024;  // So that no lane overflows.
  const __m256i distances =
      _mm256_setr_epi64x(0x191A1B1C1D1E1F20, 0x1112131415161718, 0x090A0B0C0D0E0F10, 0x0102030405060708);
  auto total = [](__m256i lanes) { return static_cast<uint64_t>(lanes[0] + lanes[1] + lanes[2] + lanes[3]); };
  uint64_t first = adler & 0xFFFF, second = static_cast<uint32_t>(adler) >> 16;
  while (count >= kVectorBytes) {
    __m256i sums{}, earlier_sums{}, weighted{};
    for (int i = 0; i < kMostVectors && count >= kVectorBytes; ++i, count -= kVectorBytes, next += kVectorBytes) {
      auto bytes = read<__m256i>(next);
      second += first * kVectorBytes;
      earlier_sums += sums;
      sums += _mm256_sad_epu8(bytes, __m256i{});
      weighted += _mm256_madd_epi16(_mm256_maddubs_epi16(bytes, distances), _mm256_set1_epi16(1));
    }
    second += kVectorBytes * total(earlier_sums) + total(weighted & UINT32_MAX) + total(weighted >> 32);
    second %= kModulus;
    first = (first + total(sums)) % kModulus;
  }
  for (; count > 0; --count) second += first += *next++;
  return static_cast<int32_t>(second % kModulus << 16 | first % kModulus);
}

}  // namespace

int32_t crc32_byte(int32_t crc, int32_t byte) {
  auto value = static_cast<uint8_t>(byte);
  return crc32_of(crc, &value, 1);
}

int32_t crc32_array(int32_t crc, Ref bytes, int32_t start, int32_t count) {
  return crc32_of(crc, data(bytes, start), count);
}

int32_t crc32_memory(int32_t crc, const uint8_t* address, int32_t start, int32_t count) {
  return crc32_of(crc, address + start, count);
}

int32_t crc32c_array(int32_t remainder, Ref bytes, int32_t start, int32_t end) {
  return crc32c_of(remainder, data(bytes, start), end - start);
}

int32_t crc32c_memory(int32_t remainder, const uint8_t* address, int32_t start, int32_t end) {
  return crc32c_of(remainder, address + start, end - start);
}

int32_t adler32_array(int32_t adler, Ref bytes, int32_t start, int32_t count) {
  return adler32_of(adler, data(bytes, start), count);
}

int32_t adler32_memory(int32_t adler, const uint8_t* address, int32_t start, int32_t count) {
  return adler32_of(adler, address + start, count);
}

}  // namespace ijen::leaf

// Checksums and digests, with the instructions that were made for them.

#include <cpuid.h>
#include <immintrin.h>

#include <array>

#include "runtime/known.h"
#include "runtime/leaf_routines.h"
#include "runtime/x64/leaf_memory.h"

namespace ijen::leaf {
namespace {

using Wide = unsigned __int128;
constexpr int32_t kDigestBlockBytes = 64;

constinit KnownField sha1_state{"sun/security/provider/SHA", "state"};
constinit KnownField sha256_state{"sun/security/provider/SHA2", "state"};

// FIPS 180-4, 4.2.2: the fractions of the cube roots of the first primes.
constexpr std::array<uint32_t, 64> kSha256Constants = [] {
  std::array<uint32_t, 64> constants{};
  for (uint32_t number = 2, count = 0; count < constants.size(); ++number) {
    uint32_t divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor != number) continue;
    Wide root = 0;
    for (Wide bit = Wide{1} << 35; bit != 0; bit >>= 1) {
      if ((root | bit) * (root | bit) * (root | bit) <= Wide{number} << 96) root |= bit;
    }
    constants[count++] = static_cast<uint32_t>(root);
  }
  return constants;
}();

// In a CRC's register the highest power is in the lowest bit. This multiplies by x.
constexpr uint32_t times_x(uint32_t remainder) { return remainder >> 1 ^ ((remainder & 1) != 0 ? 0xEDB88320 : 0); }

// One table for each distance from the end of a word, so that the four look-ups are independent.
constexpr std::array<std::array<uint32_t, 256>, 4> kCrcTables = [] {
  std::array<std::array<uint32_t, 256>, 4> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = times_x(remainder);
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

constexpr int64_t crc_factor(int exponent) {
  uint32_t power = 0x80000000;
  for (int i = 0; i < exponent; ++i) power = times_x(power);
  return int64_t{power} << 1;
}

// Adds to `later` a block that has the same effect on the CRC as `earlier`, which is this many bytes before it.
template <int kDistance>
Block fold(Block earlier, Block later) {
  constexpr int64_t kLow = crc_factor(8 * kDistance + 32), kHigh = crc_factor(8 * kDistance - 32);
  Block factors = _mm_set_epi64x(kHigh, kLow);
  return _mm_clmulepi64_si128(earlier, factors, 0x00) ^ _mm_clmulepi64_si128(earlier, factors, 0x11) ^ later;
}

int32_t crc32_of(int32_t crc, const uint8_t* next, size_t count) {
  constexpr int kStreams = 4, kStride = kStreams * kBlockBytes;
  uint32_t remainder = ~crc;
  if (count >= kStride) {
    Block sums[kStreams];
    std::memcpy(sums, next, kStride);
    sums[0] ^= _mm_cvtsi32_si128(static_cast<int>(remainder));
    for (next += kStride, count -= kStride; count >= kStride; next += kStride, count -= kStride) {
      unrolled<kStreams>([&](int i) { sums[i] = fold<kStride>(sums[i], read<Block>(next + i * kBlockBytes)); });
    }
    Block sum = sums[0];
    for (int i = 1; i < kStreams; ++i) sum = fold<kBlockBytes>(sum, sums[i]);
    for (; count >= kBlockBytes; next += kBlockBytes, count -= kBlockBytes)
      sum = fold<kBlockBytes>(sum, read<Block>(next));
    remainder = crc_by_table(0, reinterpret_cast<const uint8_t*>(&sum), kBlockBytes);
  }
  return static_cast<int32_t>(~crc_by_table(remainder, next, count));
}

int32_t crc32c_of(int32_t remainder, const uint8_t* next, int64_t count) {
  uint64_t wide = static_cast<uint32_t>(remainder);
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

bool has_digest_instructions() {
  static const bool has = [] {
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_SHA) != 0;
  }();
  return has;
}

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

int32_t sha1_block(Ref digest, Ref bytes, int32_t start) {
  if (!has_range(bytes, start, kDigestBlockBytes, 0)) return kDeclined;
  auto reversed = [](Block words) { return _mm_shuffle_epi32(words, 0x1B); };
  auto* state = sha1_state.get(digest).elements<int32_t>();
  Block first_abcd = reversed(read<Block>(state)), first_e = _mm_set_epi32(state[4], 0, 0, 0);
  Block abcd = first_abcd, before = abcd, words[4];
  unrolled<20>([&](auto step) {
    constexpr int kStep = step;
    Block& word = words[kStep % 4];
    if constexpr (kStep < 4) {
      word = reversed_bytes(read<Block>(data(bytes, start) + kStep * kBlockBytes));
    } else {
      word = _mm_sha1msg1_epu32(word, words[(kStep + 1) % 4]) ^ words[(kStep + 2) % 4];
      word = _mm_sha1msg2_epu32(word, words[(kStep + 3) % 4]);
    }
    Block e = kStep == 0 ? _mm_add_epi32(first_e, word) : _mm_sha1nexte_epu32(before, word);
    before = abcd;
    abcd = _mm_sha1rnds4_epu32(abcd, e, kStep / 5);
  });
  write(state, reversed(_mm_add_epi32(abcd, first_abcd)));
  state[4] = _mm_extract_epi32(_mm_sha1nexte_epu32(before, first_e), 3);
  return 0;
}

int32_t sha256_block(Ref digest, Ref bytes, int32_t start) {
  if (!has_range(bytes, start, kDigestBlockBytes, 0)) return kDeclined;
  auto swapped_pairs = [](Block words) { return _mm_shuffle_epi32(words, 0xB1); };
  uint8_t* state = data(sha256_state.get(digest));
  auto abcd = read<Block>(state), efgh = read<Block>(state + kBlockBytes);
  Block abef = swapped_pairs(_mm_unpacklo_epi64(efgh, abcd)), cdgh = swapped_pairs(_mm_unpackhi_epi64(efgh, abcd));
  Block words[4];
  unrolled<16>([&](auto step) {
    constexpr int kStep = step;
    Block& word = words[kStep % 4];
    if constexpr (kStep < 4) {
      word = read_big_endian_words(data(bytes, start) + kStep * kBlockBytes);
    } else {
      Block newest = words[(kStep + 3) % 4];
      word = _mm_sha256msg1_epu32(word, words[(kStep + 1) % 4]);
      word = _mm_sha256msg2_epu32(_mm_add_epi32(word, _mm_alignr_epi8(newest, words[(kStep + 2) % 4], 4)), newest);
    }
    Block input = _mm_add_epi32(word, read<Block>(&kSha256Constants[4 * kStep]));
    cdgh = _mm_sha256rnds2_epu32(cdgh, abef, input);
    abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(input, input));
  });
  write(state, _mm_add_epi32(abcd, swapped_pairs(_mm_unpackhi_epi64(abef, cdgh))));
  write(state + kBlockBytes, _mm_add_epi32(efgh, swapped_pairs(_mm_unpacklo_epi64(abef, cdgh))));
  return 0;
}

}  // namespace ijen::leaf

// Digests, with the instructions that were made for them where there are any.

#include <cpuid.h>
#include <immintrin.h>

#include <array>
#include <bit>

#include "runtime/known.h"
#include "runtime/leaf_routines.h"
#include "runtime/x64/leaf_memory.h"

namespace ijen::leaf {
namespace {

using Wide = unsigned __int128;
constexpr int32_t kDigestBlockBytes = 64;

constinit KnownField sha1_state{"sun/security/provider/SHA", "state"};
constinit KnownField md5_state{"sun/security/provider/MD5", "state"};
constinit KnownField sha512_state{"sun/security/provider/SHA5", "state"};
constinit KnownField sha512_constants{"sun/security/provider/SHA5", "ROUND_CONSTS"};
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

// RFC 1321, 3.4: the leading bits of the sines of 1, 2 and so on, each from the two before it.
constexpr std::array<uint32_t, 64> kMd5Constants = [] {
  std::array<uint32_t, 64> constants{};
  long double previous = 0, sine = 0.841470984807896506652502321630299L,
              twice_cosine = 2 * 0.540302305868139717400936607442977L;
  for (uint32_t& constant : constants) {
    constant = static_cast<uint32_t>((sine < 0 ? -sine : sine) * 0x1p32L);
    previous = std::exchange(sine, twice_cosine * sine - previous);
  }
  return constants;
}();

// Keeps the compiler from moving the additions that made the value to after those that wait for the last round.
template <class Word>
[[gnu::always_inline]] inline Word summed_early(Word value) {
  asm("" : "+r"(value));
  return value;
}

using Pair = uint64_t __attribute__((vector_size(16)));

Pair mixed(Pair words, int first, int second, int shift) {
  return (words >> first | words << (64 - first)) ^ (words >> second | words << (64 - second)) ^ words >> shift;
}

}  // namespace

bool has_digest_instructions() {
  static const bool has = [] {
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_SHA) != 0;
  }();
  return has;
}

[[gnu::flatten]] int32_t md5_block(Ref digest, Ref bytes, int32_t start) {
  if (!has_range(bytes, start, kDigestBlockBytes, 0)) return kDeclined;
  constexpr int kRotations[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
  constexpr int kFirstWords[] = {0, 1, 5, 0}, kWordSteps[] = {1, 5, 3, 7};
  auto* state = md5_state.get(digest).elements<uint32_t>();
  uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
  unrolled<64>([&](auto step) {
    constexpr int kStep = step, kRound = kStep / 16, kWord = (kFirstWords[kRound] + kWordSteps[kRound] * kStep) % 16;
    uint32_t sum = summed_early(a + kMd5Constants[kStep] + read<uint32_t>(data(bytes, start) + 4 * kWord) +
                                (kRound == 1 ? c & ~d : 0));
    sum += kRound == 0 ? d ^ (b & (c ^ d)) : kRound == 1 ? b & d : kRound == 2 ? b ^ summed_early(c ^ d) : c ^ (b | ~d);
    a = std::exchange(d, std::exchange(c, b));
    b += std::rotl(sum, kRotations[kRound][kStep % 4]);
  });
  state[0] += a, state[1] += b, state[2] += c, state[3] += d;
  return 0;
}

// The message schedule is made two words at a time in vector registers, beside the rounds.
[[gnu::flatten]] int32_t sha512_block(Ref digest, Ref bytes, int32_t start) {
  if (!has_range(bytes, start, 2 * kDigestBlockBytes, 0)) return kDeclined;
  auto* state = sha512_state.get(digest).elements<uint64_t>();
  const Class* holder = &class_of(digest);
  while (holder->name != "sun/security/provider/SHA5") holder = holder->super;
  const uint8_t* constants = data(sha512_constants.get(holder->mirror));
  uint64_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6],
           h = state[7];
  auto round = [&](uint64_t input) {
    uint64_t first =
        summed_early(h + input) + (g ^ (e & (f ^ g))) + (std::rotr(e, 14) ^ std::rotr(e, 18) ^ std::rotr(e, 41));
    uint64_t second = (std::rotr(a, 28) ^ std::rotr(a, 34) ^ std::rotr(a, 39)) + (b ^ ((a ^ b) & (b ^ c)));
    h = std::exchange(g, std::exchange(f, std::exchange(e, d + first)));
    d = std::exchange(c, std::exchange(b, std::exchange(a, first + second)));
  };
  Pair words[8];
  auto between = [&](int index) { return Pair{words[index % 8][1], words[(index + 1) % 8][0]}; };
  unrolled<40>([&](auto step) {
    constexpr int kStep = step;
    Pair& word = words[kStep % 8];
    if constexpr (kStep < 8) {
      word = std::bit_cast<Pair>(
          _mm_shuffle_epi32(reversed_bytes(read<Block>(data(bytes, start) + kStep * kBlockBytes)), 0x4E));
    } else {
      word += mixed(between(kStep), 1, 8, 7) + between(kStep + 4) + mixed(words[(kStep + 7) % 8], 19, 61, 6);
    }
    Pair input = word + read<Pair>(constants + kStep * kBlockBytes);
    round(input[0]);
    round(input[1]);
  });
  state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e, state[5] += f, state[6] += g,
      state[7] += h;
  return 0;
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

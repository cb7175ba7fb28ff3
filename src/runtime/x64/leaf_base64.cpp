// Base64 (RFC 4648), 32 characters at a time. Each 32-bit lane holds one group of three bytes or four characters.

#include <immintrin.h>

#include "runtime/leaf_routines.h"
#include "runtime/x64/leaf_memory.h"

namespace ijen::leaf {
namespace {

using Vector = __m256i;
constexpr int32_t kCharacters = sizeof(Vector), kBytes = kCharacters / 4 * 3;

// The alphabet is five runs of consecutive characters.
struct Run {
  char first_digit, last_digit, first_character;
};

struct Alphabet {
  explicit Alphabet(bool for_urls)
      : runs{{0, 25, 'A'},
             {26, 51, 'a'},
             {52, 61, '0'},
             {62, 62, for_urls ? '-' : '+'},
             {63, 63, for_urls ? '_' : '/'}} {}

  Run runs[5];
};

Vector all(int byte) { return _mm256_set1_epi8(static_cast<char>(byte)); }
Vector is_between(Vector bytes, int low, int high) {
  return _mm256_cmpgt_epi8(bytes, all(low - 1)) & _mm256_cmpgt_epi8(all(high + 1), bytes);
}

// Reads a whole vector, of which the first kBytes count.
[[gnu::always_inline]] inline Vector encode(const uint8_t* bytes, const Alphabet& alphabet) {
  Vector halves = _mm256_permutevar8x32_epi32(read<Vector>(bytes), _mm256_setr_epi32(0, 1, 2, 0, 3, 4, 5, 0));
  // Each lane gets its group as two big-endian pairs, the first and second byte and then the second and third.
  Vector pairs =
      _mm256_shuffle_epi8(halves, _mm256_broadcastsi128_si256(_mm_set_epi64x(0x0A0B090A07080607, 0x0405030401020001)));
  // Multiplications shift each pair by its own amount.
  Vector even = _mm256_mulhi_epu16(pairs & _mm256_set1_epi32(0x0FC0FC00), _mm256_set1_epi32(0x04000040));
  Vector odd = _mm256_mullo_epi16(pairs & _mm256_set1_epi32(0x003F03F0), _mm256_set1_epi32(0x01000010));
  Vector digits = even | odd, offsets{};
  unrolled<5>([&](int i) {
    const Run& run = alphabet.runs[i];
    offsets = _mm256_blendv_epi8(offsets, all(run.first_character - run.first_digit),
                                 _mm256_cmpgt_epi8(digits, all(run.first_digit - 1)));
  });
  return _mm256_add_epi8(digits, offsets);
}

struct Decoded {
  Vector bytes;
  int32_t count;  // Of the bytes from the groups before the first that has a foreign character.
};

[[gnu::always_inline]] inline Decoded decode(Vector characters, const Alphabet& alphabet) {
  Vector offsets{}, is_known{};
  unrolled<5>([&](int i) {
    const Run& run = alphabet.runs[i];
    Vector is_in_run =
        is_between(characters, run.first_character, run.first_character + run.last_digit - run.first_digit);
    offsets |= is_in_run & all(run.first_digit - run.first_character);
    is_known |= is_in_run;
  });
  Vector pairs = _mm256_maddubs_epi16(_mm256_add_epi8(characters, offsets), _mm256_set1_epi16(0x0140));
  Vector groups = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x00011000));
  Vector halves =
      _mm256_shuffle_epi8(groups, _mm256_broadcastsi128_si256(_mm_set_epi64x(0x0C0D0E08, 0x090A040506000102)));
  return {_mm256_permutevar8x32_epi32(halves, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0)),
          static_cast<int32_t>(_tzcnt_u32(~_mm256_movemask_epi8(is_known)) / 4 * 3)};
}

}  // namespace

int32_t encode_base64(Ref from, int32_t start, int32_t end, Ref to, int32_t to_index, int32_t for_urls) {
  if (start < 0 || end < start) return kDeclined;
  int32_t left = end - start;
  if (left % 3 != 0 || left > INT32_MAX / 4 * 3 || from == to) return kDeclined;
  if (!has_range(from, start, left, 0) || !has_range(to, to_index, left / 3 * 4, 0)) return kDeclined;
  Alphabet alphabet(for_urls != 0);
  const uint8_t* source = data(from, start);
  uint8_t* target = data(to, to_index);
  for (; left >= kCharacters; left -= kBytes, source += kBytes, target += kCharacters)
    write(target, encode(source, alphabet));
  uint8_t rest[2 * kCharacters] = {};
  std::memcpy(rest, source, left);
  Vector characters[] = {encode(rest, alphabet), encode(rest + kBytes, alphabet)};
  std::memcpy(target, characters, left / 3 * 4);
  return 0;
}

int32_t decode_base64(Ref from, int32_t start, int32_t end, Ref to, int32_t to_index, int32_t for_urls) {
  if (start < 0 || end < start || from == to) return kDeclined;
  if (!has_range(from, start, end - start, 0) || !has_range(to, to_index, 0, 0)) return kDeclined;
  Alphabet alphabet(for_urls != 0);
  // Stopping early is always allowed: the library goes on character by character.
  for (int32_t done = 0, room = to.length() - to_index;; start += kCharacters, done += kBytes) {
    Vector characters{};
    if (end - start >= kCharacters) {
      characters = read<Vector>(data(from, start));
    } else {
      std::memcpy(&characters, data(from, start), end - start);
    }
    Decoded decoded = decode(characters, alphabet);
    if (decoded.count > room - done) return done;
    if (decoded.count < kBytes) {
      std::memcpy(data(to, to_index + done), &decoded.bytes, decoded.count);
      return done + decoded.count;
    }
    write(data(to, to_index + done), _mm256_castsi256_si128(decoded.bytes));
    write<int64_t>(data(to, to_index + done + kBlockBytes), _mm256_extract_epi64(decoded.bytes, 2));
  }
}

}  // namespace ijen::leaf

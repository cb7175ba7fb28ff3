// Base64 (RFC 4648), 32 characters at a time. Each 32-bit lane holds one group of three bytes or four characters.

#include <immintrin.h>

#include <algorithm>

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
  constexpr explicit Alphabet(bool for_urls)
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

constexpr int32_t kWideGroupBytes = kWideBytes / 4 * 3;
constexpr uint64_t kWideGroupMask = (uint64_t{1} << kWideGroupBytes) - 1;

// With 64-byte vectors the whole alphabet fits a register.
struct Tables {
  static constexpr uint8_t kForeign = 0x80;

  constexpr explicit Tables(bool for_urls) {
    for (uint8_t& digit : digits) digit = kForeign;
    for (Run run : Alphabet(for_urls).runs) {
      for (int i = 0; i <= run.last_digit - run.first_digit; ++i) {
        characters[run.first_digit + i] = run.first_character + i;
        digits[run.first_character + i] = run.first_digit + i;
      }
    }
    constexpr int kPairs[] = {1, 0, 2, 1};
    for (int i = 0; i < kWideBytes; ++i) {
      spreading[i] = i / 4 * 3 + kPairs[i % 4];
      packing[i] = (i / 3 * 4 + 2 - i % 3) % kWideBytes;
    }
  }

  uint8_t characters[kWideBytes]{}, digits[2 * kWideBytes]{}, spreading[kWideBytes]{}, packing[kWideBytes]{};
};
constexpr Tables kTables[] = {Tables(false), Tables(true)};

IJEN_WIDE inline __m512i look_up(__m512i indexes, __m512i table) {
  return _mm512_maskz_permutexvar_epi8(UINT64_MAX, indexes, table);
}

// Takes any number of whole groups, and touches nothing beyond them.
IJEN_WIDE void encode_wide(const uint8_t* source, int32_t left, uint8_t* target, const Tables& tables) {
  __m512i spreading = _mm512_loadu_si512(tables.spreading), characters = _mm512_loadu_si512(tables.characters);
  for (; left > 0; left -= kWideGroupBytes, source += kWideGroupBytes, target += kWideBytes) {
    bool is_whole = left >= kWideGroupBytes;
    __m512i pairs =
        look_up(spreading, _mm512_maskz_loadu_epi8(is_whole ? kWideGroupMask : _bzhi_u64(UINT64_MAX, left), source));
    __m512i digits = _mm512_maskz_multishift_epi64_epi8(UINT64_MAX, _mm512_set1_epi64(0x3036242A1016040A), pairs);
    _mm512_mask_storeu_epi8(target, is_whole ? UINT64_MAX : _bzhi_u64(UINT64_MAX, left / 3 * 4),
                            look_up(digits, characters));
  }
}

// Stops before the first vector with a foreign character. Returns the vectors done.
IJEN_WIDE int32_t decode_wide(const uint8_t* source, int32_t vectors, uint8_t* target, const Tables& tables) {
  __m512i low = _mm512_loadu_si512(tables.digits), high = _mm512_loadu_si512(tables.digits + kWideBytes);
  __m512i packing = _mm512_loadu_si512(tables.packing);
  int32_t done = 0;
  for (; done < vectors; ++done, source += kWideBytes, target += kWideGroupBytes) {
    __m512i characters = _mm512_loadu_si512(source), digits = _mm512_permutex2var_epi8(low, characters, high);
    if (_mm512_movepi8_mask(characters | digits) != 0) break;
    __m512i groups =
        _mm512_madd_epi16(_mm512_maddubs_epi16(digits, _mm512_set1_epi32(0x01400140)), _mm512_set1_epi32(0x00011000));
    _mm512_mask_storeu_epi8(target, kWideGroupMask, look_up(packing, groups));
  }
  return done;
}

}  // namespace

int32_t encode_base64(Ref from, int32_t start, int32_t end, Ref to, int32_t to_index, int32_t for_urls) {
  if (start < 0 || end < start) return kDeclined;
  int32_t left = end - start;
  if (left % 3 != 0 || left > INT32_MAX / 4 * 3 || from == to) return kDeclined;
  if (!has_range(from, start, left, 0) || !has_range(to, to_index, left / 3 * 4, 0)) return kDeclined;
  const uint8_t* source = data(from, start);
  uint8_t* target = data(to, to_index);
  if (has_wide_vectors()) {
    encode_wide(source, left, target, kTables[for_urls]);
    return 0;
  }
  Alphabet alphabet(for_urls != 0);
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
  const int32_t room = to.length() - to_index;
  int32_t vectors = has_wide_vectors() ? std::min((end - start) / kWideBytes, room / kWideGroupBytes) : 0;
  if (vectors > 0) vectors = decode_wide(data(from, start), vectors, data(to, to_index), kTables[for_urls]);
  start += vectors * kWideBytes;
  for (int32_t done = vectors * kWideGroupBytes;; start += kCharacters, done += kBytes) {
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

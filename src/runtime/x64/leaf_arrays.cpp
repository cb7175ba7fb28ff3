// Most texts and copies are short, so each routine is written for its tail first: one whole vector, with the lanes past
// the end ignored, or two pieces that overlap.

#include <immintrin.h>

#include <cstring>

#include "runtime/leaf_routines.h"
#include "runtime/x64/leaf_memory.h"

namespace ijen::leaf {
namespace {

using Vector = __m256i;
constexpr size_t kVectorBytes = sizeof(Vector);
constexpr size_t kPageBytes = 4096;

[[gnu::noinline]] Vector read_at_page_end(const uint8_t* at, size_t bytes) {
  Vector lanes = _mm256_setzero_si256();
  std::memcpy(&lanes, at, bytes);
  return lanes;
}

// The lanes past `bytes`, which is not zero, hold anything. Memory that shares a page with the last byte is readable.
Vector read_some(const uint8_t* at, size_t bytes) {
  bool crosses_page = reinterpret_cast<uintptr_t>(at) % kPageBytes > kPageBytes - kVectorBytes;
  return __builtin_expect(crosses_page && bytes < kVectorBytes, 0) ? read_at_page_end(at, bytes) : read<Vector>(at);
}

// Every space of the heap is followed by readable memory.
Vector read_array(const uint8_t* at) { return read<Vector>(at); }

// The offset of the first byte for which `flags(offset, bytes left)` has a bit, or `bytes`.
template <class Flags>
[[gnu::always_inline]] inline size_t first_flagged(size_t bytes, Flags flags) {
  for (size_t offset = 0; offset < bytes; offset += kVectorBytes) {
    if (uint32_t found = flags(offset, bytes - offset)) {
      offset += _tzcnt_u32(found);
      return offset < bytes ? offset : bytes;
    }
  }
  return bytes;
}

uint32_t equal_bytes(Vector a, Vector b) { return _mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)); }

[[gnu::always_inline]] inline size_t common_prefix(const uint8_t* a, const uint8_t* b, size_t bytes) {
  return first_flagged(
      bytes, [&](size_t at, size_t /*left*/) { return ~equal_bytes(read_array(a + at), read_array(b + at)); });
}

size_t common_prefix_of_any_memory(const uint8_t* a, const uint8_t* b, size_t bytes) {
  return first_flagged(
      bytes, [&](size_t at, size_t left) { return ~equal_bytes(read_some(a + at, left), read_some(b + at, left)); });
}

// A bit for each byte of the characters that are equal.
template <class Character>
uint32_t equal_characters(Vector a, Vector b) {
  return _mm256_movemask_epi8(sizeof(Character) == 1 ? _mm256_cmpeq_epi8(a, b) : _mm256_cmpeq_epi16(a, b));
}

template <class Character>
Vector repeated(int32_t character) {
  return sizeof(Character) == 1 ? _mm256_set1_epi8(static_cast<char>(character))
                                : _mm256_set1_epi16(static_cast<int16_t>(character));
}

// In characters, of which the first text's are no wider than the second's.
template <class A, class B>
[[gnu::always_inline]] inline size_t common_characters(const uint8_t* a, const uint8_t* b, size_t count) {
  if constexpr (sizeof(A) == sizeof(B)) return common_prefix(a, b, count * sizeof(A)) / sizeof(A);
  return first_flagged(2 * count,
                       [&](size_t at, size_t /*left*/) {
                         Vector widened = _mm256_cvtepu8_epi16(_mm256_castsi256_si128(read_array(a + at / 2)));
                         return ~equal_bytes(widened, read_array(b + at));
                       }) /
         2;
}

template <class A, class B>
int32_t compare(Ref a, Ref b) {
  if (!a || !b) return kDeclined;
  int32_t a_length = a.length() / sizeof(A), b_length = b.length() / sizeof(B);
  size_t shorter = a_length < b_length ? a_length : b_length;
  size_t same = common_characters<A, B>(data(a), data(b), shorter);
  return same == shorter ? a_length - b_length : a.elements<A>()[same] - b.elements<B>()[same];
}

template <class Character>
int32_t find_character(Ref text, int32_t character, int32_t from, int32_t end) {
  if (end < 0 || from < 0 || !has_range(text, from, end - from, sizeof(Character) / 2)) return kDeclined;
  Vector wanted = repeated<Character>(character);
  const uint8_t* start = data(text, from * sizeof(Character));
  size_t offset = first_flagged((end - from) * sizeof(Character), [&](size_t at, size_t /*left*/) {
    return equal_characters<Character>(read_array(start + at), wanted);
  });
  int32_t index = from + static_cast<int32_t>(offset / sizeof(Character));
  return index == end ? -1 : index;
}

// Only positions where both the first and the last character fit are compared in full.
template <class Character, class Wanted>
int32_t find(Ref text, int32_t count, Ref wanted, int32_t wanted_count, int32_t from) {
  constexpr int64_t kSize = sizeof(Character);
  if (!has_range(text, 0, count, kSize / 2) || !has_range(wanted, 0, wanted_count, sizeof(Wanted) / 2))
    return kDeclined;
  if (wanted_count == 0 || from < 0) return kDeclined;
  size_t last = wanted_count - 1;
  Vector first_character = repeated<Character>(wanted.elements<Wanted>()[0]);
  Vector last_character = repeated<Character>(wanted.elements<Wanted>()[last]);
  for (int64_t at = from * kSize, end = (count - wanted_count + 1) * kSize; at < end; at += kVectorBytes) {
    size_t left = end - at;
    uint32_t candidates = equal_characters<Character>(read_array(data(text, at)), first_character) &
                          equal_characters<Character>(read_array(data(text, at + last * kSize)), last_character);
    if (kSize == 2) candidates &= 0x55555555;
    if (left < kVectorBytes) candidates = _bzhi_u32(candidates, left);
    for (; candidates != 0; candidates &= candidates - 1) {
      size_t offset = at + _tzcnt_u32(candidates);
      if (common_characters<Wanted, Character>(data(wanted), data(text, offset), last) == last)
        return static_cast<int32_t>(offset / kSize);
    }
  }
  return -1;
}

// Both pieces are read before either is written, so the ranges may overlap.
template <class Piece>
void copy_ends(uint8_t* to, const uint8_t* from, size_t bytes) {
  auto first = read<Piece>(from), last = read<Piece>(from + bytes - sizeof(Piece));
  write(to, first);
  write(to + bytes - sizeof(Piece), last);
}

[[gnu::always_inline]] inline void copy_bytes(uint8_t* to, const uint8_t* from, size_t bytes) {
  if (bytes > 2 * kVectorBytes) {
    std::memmove(to, from, bytes);
  } else if (bytes >= 16) {
    bytes > kVectorBytes ? copy_ends<Vector>(to, from, bytes) : copy_ends<__m128i>(to, from, bytes);
  } else if (bytes >= 4) {
    bytes >= 8 ? copy_ends<uint64_t>(to, from, bytes) : copy_ends<uint32_t>(to, from, bytes);
  } else if (bytes != 0) {
    bytes >= 2 ? copy_ends<uint16_t>(to, from, bytes) : write(to, *from);
  }
}

template <class T>
void copy_elements(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count) {
  copy_bytes(data(to, to_index * sizeof(T)), data(from, from_index * sizeof(T)), count * sizeof(T));
}

void copy_references(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count) {
  copy_elements<Ref>(from, from_index, to, to_index, count);
  if (reinterpret_cast<uintptr_t>(to.address()) < young_boundary) record_stores(to.elements<Ref>() + to_index, count);
}

// Calls `step(index)` for pieces of `size` that cover `count`, which is at least that, until one fails. Gives the
// number of units that are done.
template <class Step>
[[gnu::always_inline]] inline size_t cover(size_t count, size_t size, Step step) {
  size_t done = 0;
  for (; done + size < count; done += size) {
    if (!step(done)) return done;
  }
  return step(count - size) ? count : done;
}

int32_t narrow(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count, uint16_t too_wide) {
  if (!has_range(from, from_index, count, 1) || !has_range(to, to_index, count, 0)) return kDeclined;
  const uint8_t* source = data(from, 2 * static_cast<size_t>(from_index));
  uint8_t* target = data(to, to_index);
  __m128i forbidden = _mm_set1_epi16(static_cast<int16_t>(too_wide));
  size_t done = 0;
  if (count >= 16) {
    done = cover(count, 16, [&](size_t i) {
      auto low = read<__m128i>(source + 2 * i), high = read<__m128i>(source + 2 * i + 16);
      if (_mm_testz_si128(_mm_or_si128(low, high), forbidden) == 0) return false;
      write(target + i, _mm_packus_epi16(low, high));
      return true;
    });
  } else if (count >= 4) {
    done = cover(count, 4, [&](size_t i) {
      __m128i characters = _mm_cvtsi64_si128(read<int64_t>(source + 2 * i));
      if (_mm_testz_si128(characters, forbidden) == 0) return false;
      write(target + i, _mm_cvtsi128_si32(_mm_packus_epi16(characters, characters)));
      return true;
    });
  }
  for (; done < static_cast<size_t>(count); ++done) {
    auto character = read<uint16_t>(source + 2 * done);
    if ((character & too_wide) != 0) break;
    target[done] = static_cast<uint8_t>(character);
  }
  return static_cast<int32_t>(done);
}

constexpr uint32_t power_of_31(int exponent) { return exponent == 0 ? 1 : 31 * power_of_31(exponent - 1); }

template <class T>
Vector eight_as_ints(const T* at) {
  if constexpr (sizeof(T) == 1) {
    __m128i bytes = _mm_cvtsi64_si128(read<int64_t>(at));
    return std::is_signed_v<T> ? _mm256_cvtepi8_epi32(bytes) : _mm256_cvtepu8_epi32(bytes);
  } else if constexpr (sizeof(T) == 2) {
    return std::is_signed_v<T> ? _mm256_cvtepi16_epi32(read<__m128i>(at)) : _mm256_cvtepu16_epi32(read<__m128i>(at));
  } else {
    return read<Vector>(at);
  }
}

template <int kExponent>
Vector multiply_add(Vector sums, Vector next) {
  constexpr auto kPower = static_cast<int>(power_of_31(kExponent));
  return _mm256_add_epi32(_mm256_mullo_epi32(sums, _mm256_set1_epi32(kPower)), next);
}

// A hash that happens to be kDeclined is merely computed again by the library.
template <class T>
[[gnu::always_inline]] inline int32_t hash(Ref array, int32_t start, int32_t count, uint32_t hash) {
  if (!has_range(array, start, count, sizeof(T) / 2)) return kDeclined;
  const T* next = array.elements<T>() + start;
  const T* end = next + count;
  if (count >= 16) {
    Vector sums = _mm256_set_epi32(static_cast<int>(hash), 0, 0, 0, 0, 0, 0, 0);
    // A multiplication takes ten cycles, so only one in four depends on the sums so far.
    for (; end - next >= 32; next += 32) {
      Vector group = eight_as_ints(next);
      for (int i = 8; i < 32; i += 8) group = multiply_add<8>(group, eight_as_ints(next + i));
      sums = multiply_add<32>(sums, group);
    }
    for (; end - next >= 8; next += 8) sums = multiply_add<8>(sums, eight_as_ints(next));
    uint32_t lanes[8];
    std::memcpy(lanes, &sums, sizeof lanes);
    hash = 0;
    for (int i = 0; i < 8; ++i) hash += lanes[i] * power_of_31(7 - i);
  }
  for (; end - next >= 4; next += 4) {
    hash = hash * power_of_31(4) + (next[0] * power_of_31(3) + next[1] * power_of_31(2) + next[2] * 31U + next[3]);
  }
  for (; next != end; ++next) hash = hash * 31 + *next;
  return static_cast<int32_t>(hash);
}

}  // namespace

CopyRoutine copy_routine(Kind element, bool needs_barrier) {
  constexpr CopyRoutine kBySize[] = {copy_elements<uint8_t>, copy_elements<uint16_t>, copy_elements<uint32_t>,
                                     copy_elements<uint64_t>};
  return needs_barrier ? copy_references : kBySize[size_shift(element)];
}

int32_t arrays_equal(Ref a, Ref b) {
  if (a == b) return 1;
  if (!a || !b || a.length() != b.length()) return 0;
  size_t bytes = bytes_in(a);
  return common_prefix(data(a), data(b), bytes) == bytes ? 1 : 0;
}

int32_t compare_latin1(Ref a, Ref b) { return compare<uint8_t, uint8_t>(a, b); }
int32_t compare_latin1_to_utf16(Ref a, Ref b) { return compare<uint8_t, uint16_t>(a, b); }
int32_t compare_utf16(Ref a, Ref b) { return compare<uint16_t, uint16_t>(a, b); }

int32_t hash_latin1(Ref text) { return text ? hash<uint8_t>(text, 0, text.length(), 0) : kDeclined; }

int32_t hash_elements(Ref array, int32_t start, int32_t count, int32_t initial, int32_t type) {
  enum { kUnsignedBytes = 4, kChars = 5, kBytes = 8, kShorts = 9, kInts = 10 };
  switch (type) {
    case kUnsignedBytes: return hash<uint8_t>(array, start, count, initial);
    case kChars: return hash<uint16_t>(array, start, count, initial);
    case kBytes: return hash<int8_t>(array, start, count, initial);
    case kShorts: return hash<int16_t>(array, start, count, initial);
    case kInts: return hash<int32_t>(array, start, count, initial);
    default: return kDeclined;
  }
}

int32_t find_latin1_character(Ref text, int32_t character, int32_t from, int32_t end) {
  return find_character<uint8_t>(text, character, from, end);
}

int32_t find_utf16_character(Ref text, int32_t character, int32_t from, int32_t end) {
  return character == static_cast<uint16_t>(character) ? find_character<uint16_t>(text, character, from, end)
                                                       : kDeclined;
}

int32_t find_latin1(Ref text, int32_t count, Ref wanted, int32_t wanted_count, int32_t from) {
  return find<uint8_t, uint8_t>(text, count, wanted, wanted_count, from);
}

int32_t find_utf16(Ref text, int32_t count, Ref wanted, int32_t wanted_count, int32_t from) {
  return find<uint16_t, uint16_t>(text, count, wanted, wanted_count, from);
}

int32_t find_latin1_in_utf16(Ref text, int32_t count, Ref wanted, int32_t wanted_count, int32_t from) {
  return find<uint16_t, uint8_t>(text, count, wanted, wanted_count, from);
}

int32_t count_positives(Ref bytes, int32_t start, int32_t count) {
  if (!has_range(bytes, start, count, 0)) return kDeclined;
  size_t positive = first_flagged(count, [&](size_t at, size_t /*left*/) {
    return static_cast<uint32_t>(_mm256_movemask_epi8(read_array(data(bytes, start + at))));
  });
  return static_cast<int32_t>(positive);
}

int32_t has_negatives(Ref bytes, int32_t start, int32_t count) {
  int32_t positive = count_positives(bytes, start, count);
  return positive == kDeclined ? kDeclined : positive < count ? 1 : 0;
}

int32_t inflate(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count) {
  if (!has_range(from, from_index, count, 0) || !has_range(to, to_index, count, 1) || from == to) return kDeclined;
  const uint8_t* source = data(from, from_index);
  uint8_t* target = data(to, 2 * static_cast<size_t>(to_index));
  if (count >= 16) {
    cover(count, 16, [&](size_t i) {
      write(target + 2 * i, _mm256_cvtepu8_epi16(read<__m128i>(source + i)));
      return true;
    });
  } else if (count >= 4) {
    cover(count, 4, [&](size_t i) {
      write(target + 2 * i, _mm_cvtsi128_si64(_mm_cvtepu8_epi16(_mm_cvtsi32_si128(read<int32_t>(source + i)))));
      return true;
    });
  } else {
    for (int32_t i = 0; i < count; ++i) write<uint16_t>(target + 2 * i, source[i]);
  }
  return 0;
}

int32_t copy_utf16(Ref from, int32_t from_index, int32_t from_end, Ref to, int32_t to_index) {
  if (from_index < 0 || from_end < 0) return kDeclined;
  int32_t count = from_end - from_index;
  if (!has_range(from, from_index, count, 1) || !has_range(to, to_index, count, 1)) return kDeclined;
  copy_elements<uint16_t>(from, from_index, to, to_index, count);
  return 0;
}

int32_t encode_latin1(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count) {
  return narrow(from, from_index, to, to_index, count, 0xFF00);
}

int32_t encode_ascii(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count) {
  return narrow(from, from_index, to, to_index, count, 0xFF80);
}

int32_t mismatch(Ref a, int64_t a_offset, Ref b, int64_t b_offset, int32_t count, int32_t element_shift) {
  if (count < 0) return kDeclined;
  size_t bytes = static_cast<size_t>(count) << element_shift;
  size_t same = common_prefix_of_any_memory(a.field<uint8_t>(a_offset), b.field<uint8_t>(b_offset), bytes);
  return same == bytes ? -1 : static_cast<int32_t>(same >> element_shift);
}

int32_t copy_memory(Ref from, int64_t from_offset, Ref to, int64_t to_offset, int64_t bytes) {
  std::memmove(to.field<uint8_t>(to_offset), from.field<uint8_t>(from_offset), bytes);
  return 0;
}

int32_t set_memory(Ref to, int64_t offset, int64_t bytes, int32_t value) {
  std::memset(to.field<uint8_t>(offset), value, bytes);
  return 0;
}

int32_t compress_int(int32_t value, int32_t mask) { return static_cast<int32_t>(_pext_u32(value, mask)); }
int32_t expand_int(int32_t value, int32_t mask) { return static_cast<int32_t>(_pdep_u32(value, mask)); }
int64_t compress_long(int64_t value, int64_t mask) { return static_cast<int64_t>(_pext_u64(value, mask)); }
int64_t expand_long(int64_t value, int64_t mask) { return static_cast<int64_t>(_pdep_u64(value, mask)); }

int32_t fill_range(Ref array, int32_t from, int32_t end, int64_t value) {
  if (!array || from < 0 || from > end || end > array.length()) return kDeclined;
  int shift = array.shape().element_shift;
  constexpr uint64_t kRepeaters[] = {0x0101010101010101, 0x0001000100010001, 0x0000000100000001, 1};
  uint64_t pattern = _bzhi_u64(value, 8 << shift) * kRepeaters[shift];
  uint8_t* target = data(array, static_cast<size_t>(from) << shift);
  size_t bytes = static_cast<size_t>(end - from) << shift;
  auto fill_with = [&](auto piece) {
    cover(bytes, sizeof piece, [&](size_t at) {
      write(target + at, piece);
      return true;
    });
  };
  if (bytes >= kVectorBytes) {
    fill_with(_mm256_set1_epi64x(static_cast<int64_t>(pattern)));
  } else if (bytes >= 4) {
    bytes >= 8 ? fill_with(pattern) : fill_with(static_cast<uint32_t>(pattern));
  } else if (bytes != 0) {
    bytes >= 2 ? fill_with(static_cast<uint16_t>(pattern)) : fill_with(static_cast<uint8_t>(pattern));
  }
  return 0;
}

int32_t fill(Ref array, int64_t value) { return array ? fill_range(array, 0, array.length(), value) : kDeclined; }

}  // namespace ijen::leaf

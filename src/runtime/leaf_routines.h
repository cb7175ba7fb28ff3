#pragma once

#include <cstdint>

#include "classfile/descriptor.h"
#include "heap/object.h"

// What optimized code calls for work on whole arrays. They never collect, and need the processor that the optimizer
// needs.
namespace ijen::leaf {

// The ranges are valid and may overlap. References get their card marks if `needs_barrier`.
using CopyRoutine = void (*)(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count);
CopyRoutine copy_routine(Kind element, bool needs_barrier);
CopyRoutine plain_copy_routine(Kind element, bool needs_barrier);  // Alone of all these, it needs no AVX2.

// The rest stand for library methods and take the same arguments. Where the method might throw, the routine does
// nothing and returns this.
constexpr int32_t kDeclined = INT32_MIN;

// Text is a byte[] of Latin-1 or UTF-16, or a char[]. Indexes and counts are in characters.
int32_t arrays_equal(Ref a, Ref b);  // Of one primitive type that is not floating; either may be null.
int32_t compare_latin1(Ref a, Ref b);
int32_t compare_utf16(Ref a, Ref b);
int32_t compare_latin1_to_utf16(Ref a, Ref b);
int32_t hash_latin1(Ref text);
// `type` is the code that newarray has for the elements; that of boolean stands for unsigned bytes.
int32_t hash_elements(Ref array, int32_t start, int32_t count, int32_t initial, int32_t type);
int32_t find_latin1_character(Ref text, int32_t character, int32_t from, int32_t end);
int32_t find_utf16_character(Ref text, int32_t character, int32_t from, int32_t end);
int32_t find_latin1(Ref text, int32_t count, Ref wanted, int32_t wanted_count, int32_t from);
int32_t find_utf16(Ref text, int32_t count, Ref wanted, int32_t wanted_count, int32_t from);
int32_t find_latin1_in_utf16(Ref text, int32_t count, Ref wanted, int32_t wanted_count, int32_t from);
int32_t count_positives(Ref bytes, int32_t start, int32_t count);
int32_t has_negatives(Ref bytes, int32_t start, int32_t count);
int32_t inflate(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count);
int32_t copy_utf16(Ref from, int32_t from_index, int32_t from_end, Ref to, int32_t to_index);
// These stop at a character that does not fit, and give how many they wrote.
int32_t encode_latin1(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count);
int32_t encode_ascii(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count);

// The index of the first element that differs; else ~0, since none is left to check. The addresses are as for Unsafe.
int32_t mismatch(Ref a, int64_t a_offset, Ref b, int64_t b_offset, int32_t count, int32_t element_shift);
// Of an integer array. The element is the low part of `value`.
int32_t fill_range(Ref array, int32_t from, int32_t end, int64_t value);
int32_t fill(Ref array, int64_t value);

// DualPivotQuicksort's steps, on a range that the library has checked. The second puts where the pivots went in
// `bounds`.
int32_t sort_range(Ref array, int32_t from, int32_t end);
int32_t partition_range(Ref array, int32_t from, int32_t end, int32_t first_pivot, int32_t second_pivot, Ref bounds);

// Unsafe's copyMemory and setMemory.
int32_t copy_memory(Ref from, int64_t from_offset, Ref to, int64_t to_offset, int64_t bytes);
int32_t set_memory(Ref to, int64_t offset, int64_t bytes, int32_t value);

// These never decline.
int32_t compress_int(int32_t value, int32_t mask);
int32_t expand_int(int32_t value, int32_t mask);
int64_t compress_long(int64_t value, int64_t mask);
int64_t expand_long(int64_t value, int64_t mask);

// Of whole groups. Decoding stops before a foreign character, and gives how many bytes it wrote.
int32_t encode_base64(Ref from, int32_t start, int32_t end, Ref to, int32_t to_index, int32_t for_urls);
int32_t decode_base64(Ref from, int32_t start, int32_t end, Ref to, int32_t to_index, int32_t for_urls);

// BigInteger's products.
int32_t multiply_magnitudes(Ref a, int32_t a_length, Ref b, int32_t b_length, Ref product);
int32_t square_magnitude(Ref a, int32_t length, Ref product);
int32_t montgomery_multiply(Ref a, Ref b, Ref modulus, int32_t length, int64_t inverse, Ref product);
int32_t montgomery_square(Ref a, Ref modulus, int32_t length, int64_t inverse, Ref product);

// A checksum may be any number, so these never decline: their callers in the library have checked the range.
int32_t crc32c_array(int32_t remainder, Ref bytes, int32_t start, int32_t end);
int32_t crc32c_memory(int32_t remainder, const uint8_t* address, int32_t start, int32_t end);
int32_t adler32_array(int32_t adler, Ref bytes, int32_t start, int32_t count);
int32_t adler32_memory(int32_t adler, const uint8_t* address, int32_t start, int32_t count);
bool has_cipher_instructions();  // For CRC-32, AES and GHASH.
int32_t crc32_byte(int32_t crc, int32_t byte);
int32_t crc32_array(int32_t crc, Ref bytes, int32_t start, int32_t count);
int32_t crc32_memory(int32_t crc, const uint8_t* address, int32_t start, int32_t count);

int32_t aes_encrypt(Ref cipher, Ref from, int32_t from_index, Ref to, int32_t to_index);
int32_t aes_decrypt(Ref cipher, Ref from, int32_t from_index, Ref to, int32_t to_index);
// These three also decline a mode whose cipher is not AES.
int32_t chained_encrypt(Ref mode, Ref from, int32_t from_index, int32_t count, Ref to, int32_t to_index);
int32_t chained_decrypt(Ref mode, Ref from, int32_t from_index, int32_t count, Ref to, int32_t to_index);
int32_t counter_crypt(Ref mode, Ref from, int32_t from_index, int32_t count, Ref to, int32_t to_index);
int32_t ghash_blocks(Ref bytes, int32_t start, int32_t blocks, Ref state, Ref key);

bool has_digest_instructions();
int32_t sha1_block(Ref digest, Ref bytes, int32_t start);
int32_t sha256_block(Ref digest, Ref bytes, int32_t start);
int32_t sha512_block(Ref digest, Ref bytes, int32_t start);  // These two need no such instructions.
int32_t md5_block(Ref digest, Ref bytes, int32_t start);

}  // namespace ijen::leaf

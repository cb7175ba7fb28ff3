// AES and its modes, with the instructions that were made for them.

#include <immintrin.h>

#include "runtime/known.h"
#include "runtime/leaf_routines.h"
#include "runtime/x64/leaf_memory.h"

namespace ijen::leaf {
namespace {

using Wide = unsigned __int128;
// A round takes several cycles, but one can start in each, so independent blocks go through together.
constexpr int kBatch = 8, kBatchBytes = kBatch * kBlockBytes;

constinit KnownField round_keys{"com/sun/crypto/provider/AESCrypt", "K"};
constinit KnownField embedded_cipher{"com/sun/crypto/provider/FeedbackCipher", "embeddedCipher"};
constinit KnownField chained_block{"com/sun/crypto/provider/CipherBlockChaining", "r"};
constinit KnownField next_counter{"com/sun/crypto/provider/CounterMode", "counter"};
constinit KnownField key_stream{"com/sun/crypto/provider/CounterMode", "encryptedCounter"};
constinit KnownField key_stream_used{"com/sun/crypto/provider/CounterMode", "used"};

enum class Direction : uint8_t { Encrypt, Decrypt };

// The library keeps a key schedule as big-endian words; for decryption, with the last round's key first.
template <Direction kDirection, int kCount>
[[gnu::always_inline]] inline void transform(Ref keys, Block (&blocks)[kCount]) {
  constexpr bool kDecrypts = kDirection == Direction::Decrypt;
  int rounds = keys.length() / 4 - 1;
  auto key_at = [&](int index) { return read_big_endian_words(data(keys, index * kBlockBytes)); };
  Block key = key_at(kDecrypts ? 1 : 0);
  unrolled<kCount>([&](int i) { blocks[i] ^= key; });
  for (int round = 1; round < rounds; ++round) {
    key = key_at(kDecrypts ? round + 1 : round);
    unrolled<kCount>(
        [&](int i) { blocks[i] = kDecrypts ? _mm_aesdec_si128(blocks[i], key) : _mm_aesenc_si128(blocks[i], key); });
  }
  key = key_at(kDecrypts ? 0 : rounds);
  unrolled<kCount>([&](int i) {
    blocks[i] = kDecrypts ? _mm_aesdeclast_si128(blocks[i], key) : _mm_aesenclast_si128(blocks[i], key);
  });
}

template <Direction kDirection>
[[gnu::always_inline]] inline Block transformed(Ref keys, Block block) {
  Block blocks[] = {block};
  transform<kDirection>(keys, blocks);
  return blocks[0];
}

template <Direction kDirection>
int32_t transform_block(Ref cipher, Ref from, int32_t from_index, Ref to, int32_t to_index) {
  Ref keys = round_keys.get(cipher);
  if (!keys || !has_range(from, from_index, kBlockBytes, 0) || !has_range(to, to_index, kBlockBytes, 0))
    return kDeclined;
  write(data(to, to_index), transformed<kDirection>(keys, read<Block>(data(from, from_index))));
  return 0;
}

// The key schedule of a mode, if its cipher is AES and no output lands on input that is yet to be read; else null.
Ref keys_for(Ref mode, Ref from, int32_t from_index, int32_t count, Ref to, int32_t to_index) {
  if (!has_range(from, from_index, count, 0) || !has_range(to, to_index, count, 0)) return {};
  if (from == to && to_index > from_index && to_index - from_index < count) return {};
  Ref cipher = embedded_cipher.get(mode);
  return class_of(cipher).name == "com/sun/crypto/provider/AESCrypt" ? round_keys.get(cipher) : Ref();
}

Wide read_big_endian(const uint8_t* at) {
  return Wide{__builtin_bswap64(read<uint64_t>(at))} << 64 | __builtin_bswap64(read<uint64_t>(at + 8));
}

Block as_block(Wide number) { return _mm_set_epi64x(static_cast<int64_t>(number >> 64), static_cast<int64_t>(number)); }

// A sum of products in GCM's field, whose highest power is in the lowest bit: x^128 = x^7 + x^2 + x + 1.
class FieldSum {
 public:
  FieldSum() = default;
  FieldSum(Block low, Block middle, Block high) : low_(low), middle_(middle), high_(high) {}

  void add_product(Block a, Block b) {
    low_ ^= _mm_clmulepi64_si128(a, b, 0x00);
    middle_ ^= _mm_clmulepi64_si128(a, b, 0x01) ^ _mm_clmulepi64_si128(a, b, 0x10);
    high_ ^= _mm_clmulepi64_si128(a, b, 0x11);
  }

  Block reduced() const {
    Wide low = read<Wide>(&low_) ^ read<Wide>(&middle_) << 64, high = read<Wide>(&high_) ^ read<Wide>(&middle_) >> 64;
    high = high << 1 | low >> 127;
    low <<= 1;
    low ^= low << 127 ^ low << 126 ^ low << 121;
    return as_block(high ^ low ^ low >> 1 ^ low >> 2 ^ low >> 7);
  }

 private:
  Block low_{}, middle_{}, high_{};
};

[[gnu::always_inline]] inline Block field_product(Block a, Block b) {
  FieldSum sum;
  sum.add_product(a, b);
  return sum.reduced();
}

constexpr int kWideBatch = 4, kWideBatchBytes = kWideBatch * kWideBytes,
              kWideBatchBlocks = kWideBatchBytes / kBlockBytes;

IJEN_WIDE inline __m512i reversed_blocks(__m512i blocks) {
  return _mm512_shuffle_epi8(blocks, four_times(_mm_set_epi64x(0x0001020304050607, 0x08090A0B0C0D0E0F)));
}

// The low half of the counter does not overflow.
IJEN_WIDE void count_wide_batches(Ref keys, Block counter, const uint8_t* source, uint8_t* target, int32_t batches) {
  constexpr int kMostRounds = 14;
  int rounds = keys.length() / 4 - 1;
  __m512i wide_keys[kMostRounds + 1];
  for (int i = 0; i <= rounds; ++i) wide_keys[i] = four_times(read_big_endian_words(data(keys, i * kBlockBytes)));
  __m512i counters = four_times(counter) + _mm512_set_epi64(0, 3, 0, 2, 0, 1, 0, 0);
  for (; batches > 0; --batches, source += kWideBatchBytes, target += kWideBatchBytes) {
    __m512i blocks[kWideBatch];
#pragma GCC unroll 4
    for (__m512i& block : blocks) {
      block = reversed_blocks(counters) ^ wide_keys[0];
      counters += four_times(_mm_set_epi64x(0, 4));
    }
    for (int round = 1; round < rounds; ++round) {
#pragma GCC unroll 4
      for (__m512i& block : blocks) block = _mm512_aesenc_epi128(block, wide_keys[round]);
    }
#pragma GCC unroll 4
    for (int i = 0; i < kWideBatch; ++i) {
      _mm512_storeu_si512(target + i * kWideBytes, _mm512_aesenclast_epi128(blocks[i], wide_keys[rounds]) ^
                                                       _mm512_loadu_si512(source + i * kWideBytes));
    }
  }
}

IJEN_WIDE inline Block sum_of_blocks(__m512i wide) {
  Block blocks[4];
  _mm512_storeu_si512(blocks, wide);
  return blocks[0] ^ blocks[1] ^ blocks[2] ^ blocks[3];
}

// `powers` holds those of the key, the highest first. The running hash is multiplied apart, so that the batches
// overlap.
IJEN_WIDE Block hash_wide_batches(Block hash, const Block* powers, const uint8_t* next, int32_t batches) {
  for (; batches > 0; --batches) {
    __m512i low{}, middle{}, high{};
#pragma GCC unroll 4
    for (int i = 0; i < kWideBatch; ++i, next += kWideBytes) {
      __m512i a = reversed_blocks(_mm512_loadu_si512(next)), b = _mm512_loadu_si512(powers + 4 * i);
      low ^= _mm512_clmulepi64_epi128(a, b, 0x00);
      middle ^= _mm512_clmulepi64_epi128(a, b, 0x01) ^ _mm512_clmulepi64_epi128(a, b, 0x10);
      high ^= _mm512_clmulepi64_epi128(a, b, 0x11);
    }
    FieldSum sum(sum_of_blocks(low), sum_of_blocks(middle), sum_of_blocks(high));
    sum.add_product(hash, powers[0]);
    hash = sum.reduced();
  }
  return hash;
}

}  // namespace

bool has_cipher_instructions() { return __builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul"); }

int32_t aes_encrypt(Ref cipher, Ref from, int32_t from_index, Ref to, int32_t to_index) {
  return transform_block<Direction::Encrypt>(cipher, from, from_index, to, to_index);
}

int32_t aes_decrypt(Ref cipher, Ref from, int32_t from_index, Ref to, int32_t to_index) {
  return transform_block<Direction::Decrypt>(cipher, from, from_index, to, to_index);
}

int32_t chained_encrypt(Ref mode, Ref from, int32_t from_index, int32_t count, Ref to, int32_t to_index) {
  Ref keys = keys_for(mode, from, from_index, count, to, to_index);
  if (!keys || count % kBlockBytes != 0) return kDeclined;
  auto chain = read<Block>(data(chained_block.get(mode)));
  for (int32_t done = 0; done < count; done += kBlockBytes) {
    chain = transformed<Direction::Encrypt>(keys, chain ^ read<Block>(data(from, from_index + done)));
    write(data(to, to_index + done), chain);
  }
  write(data(chained_block.get(mode)), chain);
  return count;
}

// No block waits for another, so the processor overlaps them by itself.
int32_t chained_decrypt(Ref mode, Ref from, int32_t from_index, int32_t count, Ref to, int32_t to_index) {
  Ref keys = keys_for(mode, from, from_index, count, to, to_index);
  if (!keys || count % kBlockBytes != 0) return kDeclined;
  auto chain = read<Block>(data(chained_block.get(mode)));
  for (int32_t done = 0; done < count; done += kBlockBytes) {
    auto block = read<Block>(data(from, from_index + done));
    write(data(to, to_index + done), transformed<Direction::Decrypt>(keys, block) ^ chain);
    chain = block;
  }
  write(data(chained_block.get(mode)), chain);
  return count;
}

int32_t counter_crypt(Ref mode, Ref from, int32_t from_index, int32_t count, Ref to, int32_t to_index) {
  Ref keys = keys_for(mode, from, from_index, count, to, to_index);
  if (!keys) return kDeclined;
  const uint8_t* source = data(from, from_index);
  uint8_t* target = data(to, to_index);
  uint8_t* stream = data(key_stream.get(mode));
  auto used = key_stream_used.get<int32_t>(mode);
  Wide counter = read_big_endian(data(next_counter.get(mode)));
  auto take_counter = [&] { return reversed_bytes(as_block(counter++)); };
  int32_t done = 0;
  auto use_up_stream = [&] {
    for (; done < count && used >= 0 && used < kBlockBytes; ++done) target[done] = source[done] ^ stream[used++];
  };
  auto apply = [&](Block mask) {
    write(target + done, read<Block>(source + done) ^ mask);
    done += kBlockBytes;
  };

  use_up_stream();
  if (int32_t batches = (count - done) / kWideBatchBytes;
      batches > 0 && static_cast<uint64_t>(counter) < UINT64_MAX - INT32_MAX && has_wide_vectors()) {
    count_wide_batches(keys, as_block(counter), source + done, target + done, batches);
    counter += batches * kWideBatchBlocks;
    done += batches * kWideBatchBytes;
  }
  while (count - done >= kBatchBytes) {
    Block blocks[kBatch];
    unrolled<kBatch>([&](int i) { blocks[i] = take_counter(); });
    transform<Direction::Encrypt>(keys, blocks);
    unrolled<kBatch>([&](int i) { apply(blocks[i]); });
  }
  while (count - done >= kBlockBytes) apply(transformed<Direction::Encrypt>(keys, take_counter()));
  if (done < count) {
    write(stream, transformed<Direction::Encrypt>(keys, take_counter()));
    used = 0;
    use_up_stream();
  }
  write(data(next_counter.get(mode)), take_counter());
  key_stream_used.set(mode, used);
  return count;
}

// With the powers of the key at hand, a batch of blocks needs one reduction.
int32_t ghash_blocks(Ref bytes, int32_t start, int32_t blocks, Ref state, Ref key) {
  if (blocks < 0 || blocks > INT32_MAX / kBlockBytes || !has_range(bytes, start, blocks * kBlockBytes, 0))
    return kDeclined;
  auto swapped_halves = [](Block block) { return _mm_shuffle_epi32(block, 0x4E); };
  const uint8_t* next = data(bytes, start);
  auto take_block = [&] { return reversed_bytes(read<Block>(std::exchange(next, next + kBlockBytes))); };
  Block hash = swapped_halves(read<Block>(data(state)));
  Block powers[kBatch] = {swapped_halves(read<Block>(data(key)))};
  if (blocks >= 2 * kBatch) {
    for (int i = 1; i < kBatch; ++i) powers[i] = field_product(powers[i / 2], powers[(i - 1) / 2]);
    if (int32_t batches = blocks / kWideBatchBlocks; batches >= kBatch && has_wide_vectors()) {
      Block descending[kWideBatchBlocks];
      for (int i = 0; i < kBatch; ++i) {
        descending[kWideBatchBlocks - 1 - i] = powers[i];
        descending[kBatch - 1 - i] = field_product(powers[i], powers[kBatch - 1]);
      }
      hash = hash_wide_batches(hash, descending, next, batches);
      next += batches * kWideBatchBytes;
      blocks %= kWideBatchBlocks;
    }
    for (; blocks >= kBatch; blocks -= kBatch) {
      FieldSum sum;
      sum.add_product(hash ^ take_block(), powers[kBatch - 1]);
      for (int i = kBatch - 2; i >= 0; --i) sum.add_product(take_block(), powers[i]);
      hash = sum.reduced();
    }
  }
  for (; blocks > 0; --blocks) hash = field_product(hash ^ take_block(), powers[0]);
  write(data(state), swapped_halves(hash));
  return 0;
}

}  // namespace ijen::leaf

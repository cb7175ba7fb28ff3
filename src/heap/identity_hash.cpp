#include "heap/identity_hash.h"

#include "heap/object_layout.h"
#include "heap/pins.h"

namespace ijen {
namespace {

uint32_t young_salt = 1;

// Each holds from its address up to the next one's. The first covers the fixed space too.
struct OldSalt {
  uint32_t first_word, salt;
};
constexpr size_t kMostOldSalts = 32;
OldSalt old_salts[kMostOldSalts];
size_t old_salt_count = 1;
uint32_t last_old_salt = 0;  // These count down, so they differ from the young ones.

uint32_t old_salt(Ref object) {
  const OldSalt* range = &old_salts[old_salt_count - 1];
  while (range->first_word > object.bits()) --range;
  return range->salt;
}

}  // namespace

uint32_t hash_salt(Ref object) {
  if (!is_young(object)) return old_salt(object);
  for (const StrandedArray& array : stranded_arrays()) {
    if (array.start == address_of(object)) return array.hash_salt;
  }
  return young_salt;
}

int32_t address_hash(Ref object) {
  uint64_t mixed = (uint64_t{hash_salt(object)} << 32 | object.bits()) * 0x9E37'79B9'7F4A'7C15;
  mixed = (mixed ^ mixed >> 32) * 0xD6E8'FEB8'6659'FD93;
  auto hash = static_cast<int32_t>(mixed >> 33);
  // Library classes that cache a hash take zero to mean that they have none yet.
  return hash != 0 ? hash : 1;
}

void change_young_salt() { ++young_salt; }

void change_old_salt(Ref first) {
  while (old_salts[old_salt_count - 1].first_word >= first.bits()) --old_salt_count;
  // Without room the last range goes on, which only makes equal hashes likelier.
  if (old_salt_count < kMostOldSalts) old_salts[old_salt_count++] = {first.bits(), --last_old_salt};
}

int32_t identity_hash(Ref object) {
  uint32_t word = object.header_word();
  if ((word & header::kHashStored) != 0) return object.get<int32_t>(stored_hash_offset(data_end(object)));
  // Other threads may be changing the lock bits of the same word.
  if ((word & header::kHashed) == 0) __atomic_fetch_or(object.field<uint32_t>(0), header::kHashed, __ATOMIC_RELAXED);
  return address_hash(object);
}

}  // namespace ijen

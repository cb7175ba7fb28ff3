#pragma once

#include "heap/object.h"

// [DESIGN] Identity hashes
// The header has no room for a hash. Asking for one sets kHashed and derives the hash from the object's address. When
// such an object moves, the collector stores the hash after its data, growing it by a word unless the padding will do,
// and sets kHashStored. Young addresses are used over and over, so they are salted, afresh after each collection;
// so are the old addresses that a compaction has vacated.
namespace ijen {

int32_t identity_hash(Ref object);  // Positive.

// The rest is for the collectors.
uint32_t hash_salt(Ref object);
int32_t address_hash(Ref object);  // Does not read the object.
void change_young_salt();
void change_old_salt(Ref first);  // From there on, where no hash depends on an address any more.

inline bool hash_depends_on_address(uint32_t header_word) {
  return (header_word & header::kHashMask) == header::kHashed;
}

}  // namespace ijen

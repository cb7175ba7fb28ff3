#pragma once

#include "heap/object_layout.h"

namespace ijen {

// Finds the object around an address outside the young generation. There is a bit for each word at which an object
// starts, so a card's bits are one 64-bit word. A long object is also recorded for each page whose start it covers,
// which bounds the search backward.
class ObjectStarts {
 public:
  static constexpr size_t kPageBytes = 16 * kKilobyte;

  void reserve(uintptr_t end);  // Of the old generation.

  // For an object shorter than a page, on a card that no other thread is filling.
  void record_private(Ref object) const { bits_[object.bits() >> 6] |= bit_of(object); }
  void record(Ref object, size_t bytes) const;
  void record_extent(Ref object, size_t bytes) const;

  bool is_start(Ref object) const { return (bits_[object.bits() >> 6] & bit_of(object)) != 0; }
  uint64_t& bits_of_card(size_t card) const { return bits_[card]; }

  // The object that contains `address` if there is one; otherwise an object that ends before it, or null.
  Ref object_around(uintptr_t address) const {
    size_t card = address >> kCardShift;
    uint64_t bits = bits_[card] << (63 - (address >> 3 & 63));
    return bits != 0 ? Ref((address >> 3) - std::countl_zero(bits)) : object_before(card);
  }

  // The range holds no objects any more.
  void release(uintptr_t start, uintptr_t end) const;

 private:
  static uint64_t bit_of(Ref object) { return uint64_t{1} << (object.bits() & 63); }
  Ref object_before(size_t card) const;

  uint64_t* bits_ = nullptr;
  Ref* covering_ = nullptr;
};

extern ObjectStarts object_starts;

}  // namespace ijen

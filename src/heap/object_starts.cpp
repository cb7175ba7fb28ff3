#include "heap/object_starts.h"

#include "heap/virtual_memory.h"

namespace ijen {

ObjectStarts object_starts;

void ObjectStarts::reserve(uintptr_t end) {
  bits_ = static_cast<uint64_t*>(reserve_anywhere((end >> kCardShift) * sizeof(uint64_t)));
  covering_ = static_cast<Ref*>(reserve_anywhere(end / kPageBytes * sizeof(Ref)));
}

void ObjectStarts::record(Ref object, size_t bytes) const {
  __atomic_fetch_or(&bits_[object.bits() >> 6], bit_of(object), __ATOMIC_RELAXED);
  record_extent(object, bytes);
}

void ObjectStarts::record_extent(Ref object, size_t bytes) const {
  if (bytes < kPageBytes) return;
  uintptr_t start = address_of(object);
  for (uintptr_t page = align_up(start, kPageBytes); page < start + bytes; page += kPageBytes) {
    covering_[page / kPageBytes] = object;
  }
}

Ref ObjectStarts::object_before(size_t card) const {
  for (size_t earlier = card - 1; earlier >= card - (kPageBytes >> kCardShift); --earlier) {
    if (bits_[earlier] != 0) return Ref(earlier * 64 + 63 - std::countl_zero(bits_[earlier]));
  }
  // Entries are never erased, so this one may be left over from an object that has died or moved.
  Ref object = covering_[(card << kCardShift) / kPageBytes];
  return is_start(object) ? object : Ref();
}

void ObjectStarts::release(uintptr_t start, uintptr_t end) const {
  release_pages(reinterpret_cast<uintptr_t>(&bits_[(start >> kCardShift) + 1]),
                reinterpret_cast<uintptr_t>(&bits_[end >> kCardShift]));
}

}  // namespace ijen

#pragma once

#include <bit>

#include "base/bits.h"
#include "heap/object.h"

// How large an object is and where its references are.
namespace ijen {

inline uintptr_t address_of(Ref object) { return uintptr_t{object.bits()} << 3; }
inline Ref object_at(uintptr_t address) { return Ref(static_cast<uint32_t>(address >> 3)); }
inline bool is_young(Ref object) { return address_of(object) >= young_boundary; }

// `length` is ignored unless the shape is an array's.
inline size_t data_end(const Shape& shape, uint32_t length) {
  return shape.is_array() ? kElementsOffset + (size_t{length} << shape.element_shift) : shape.instance_bytes;
}
inline size_t data_end(Ref object) { return data_end(object.shape(), object.length()); }

constexpr size_t stored_hash_offset(size_t data_end) { return align_up(data_end, 4); }
constexpr size_t size_without_hash(size_t data_end) { return align_up(data_end, 8); }
constexpr size_t size_with_hash(size_t data_end) { return align_up(stored_hash_offset(data_end) + 4, 8); }

// Not for a mirror.
inline size_t size_of(Ref object) {
  size_t end = data_end(object);
  return (object.header_word() & header::kHashStored) != 0 ? size_with_hash(end) : size_without_hash(end);
}

inline size_t size_of_mirror(Ref mirror) { return align_up(mirror.get<uint32_t>(mirror_layout::kSizeOffset), 8); }

struct SlotRange {
  Ref* first = nullptr;
  size_t count = 0;

  Ref* begin() const { return first; }
  Ref* end() const { return first + count; }
};

// An array's elements or a mirror's static references.
inline SlotRange indexed_slots(Ref object, const Shape& shape) {
  if (shape.shape_kind == ShapeKind::ReferenceArray)
    return {object.elements<Ref>(), object.get<uint32_t>(kLengthOffset)};
  if (shape.shape_kind != ShapeKind::Mirror) return {};
  return {object.field<Ref>(align_up(shape.instance_bytes, 8)),
          object.get<uint32_t>(mirror_layout::kStaticReferenceCountOffset)};
}

template <class Visit>
[[gnu::always_inline]] inline void for_each_near_field(Ref object, const Shape& shape, const Visit& visit) {
  Ref* words = object.field<Ref>(0);
  for (uint64_t bits = shape.reference_bits; bits != 0; bits &= bits - 1) visit(words[std::countr_zero(bits)]);
}

template <class Visit>
[[gnu::always_inline]] inline void for_each_far_field(Ref object, const Shape& shape, const Visit& visit) {
  for (const uint32_t* offset = shape.far_references; offset != nullptr && *offset != 0; ++offset) {
    visit(*object.field<Ref>(*offset));
  }
}

// Where java.lang.ref.Reference and SoftReference keep their fields. The runtime fills it before a collection.
struct ReferenceLayout {
  uint32_t referent = 0, next = 0, discovered = 0, timestamp = 0;
};
extern ReferenceLayout reference_layout;

inline Ref& referent_of(Ref reference) { return *reference.field<Ref>(reference_layout.referent); }

// Every slot, a Reference's referent included.
template <class Visit>
[[gnu::always_inline]] inline void for_each_slot(Ref object, const Visit& visit) {
  const Shape& shape = object.shape();
  for_each_near_field(object, shape, visit);
  for_each_far_field(object, shape, visit);
  if (shape.shape_kind == ShapeKind::Instance) return;
  if (shape.shape_kind == ShapeKind::Reference) visit(referent_of(object));
  for (Ref& slot : indexed_slots(object, shape)) visit(slot);
}

}  // namespace ijen

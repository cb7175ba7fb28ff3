#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/address_map.h"
#include "heap/barrier.h"

// [DESIGN] Objects
// An object is 8-aligned and starts with a 4-byte header; an array's length follows, then its elements. A class is
// 256-aligned below 2 GB, so the header is the class's address with eight bits of state in its low byte, and finding
// the class takes one AND and no table.
namespace ijen {

namespace header {
constexpr uint32_t kClassMask = ~0xFFU;
constexpr uint32_t kLockMask = 0x3, kUnlocked = 0, kThinLocked = 1, kInflated = 2, kForwarded = 3;
constexpr uint32_t kHashMask = 0xC, kHashed = 0x4, kHashStored = 0x8;
constexpr uint32_t kAgeMask = 0xF0, kAgeShift = 4;
}  // namespace header

constexpr size_t kClassAlignment = 256;
constexpr uint32_t kHeaderSize = 4, kLengthOffset = 4, kElementsOffset = 8;

// A java.lang.Class object starts with three words for the VM and ends with its class's static fields: first the
// references, from the 8-aligned end of its instance fields, then the rest.
namespace mirror_layout {
constexpr uint32_t kClassOffset = 4, kSizeOffset = 8, kStaticReferenceCountOffset = 12, kFieldsOffset = 16;
}  // namespace mirror_layout

enum class ShapeKind : uint8_t { Instance, Reference, Mirror, PrimitiveArray, ReferenceArray };
enum class Strength : uint8_t { Strong, Soft, Weak, Final, Phantom };

struct Lifetime;

// What the collector knows of a class. It is the first part of the runtime's Class.
struct Shape {
  // Bit i: the word at offset 4*i is a reference. A Reference's referent is left out.
  uint64_t reference_bits = 0;
  Low<const uint32_t> far_references;  // Offsets of 256 and more, ending with zero; or null.
  Low<Lifetime> lifetime;              // Null if the class is never unloaded.
  uint32_t instance_bytes = 0;         // The end of the last field, not rounded: a stored hash may fit the padding.
  ShapeKind shape_kind = ShapeKind::Instance;
  uint8_t element_shift = 0;
  Strength strength = Strength::Strong;  // Of a subclass of java.lang.ref.Reference.
  bool has_hidden_lifetimes = false;     // See RootSet.

  bool is_array() const { return shape_kind >= ShapeKind::PrimitiveArray; }
};

// A Java reference: the object's address divided by 8. A bare Ref is good until the next safepoint, that is, until
// the next call that takes a Thread&. Root keeps one for longer.
class Ref {
 public:
  constexpr Ref() = default;
  constexpr explicit Ref(uint32_t bits) : bits_(bits) {}
  static Ref at(const void* address) { return Ref(static_cast<uint32_t>(reinterpret_cast<uintptr_t>(address) >> 3)); }

  constexpr uint32_t bits() const { return bits_; }
  constexpr explicit operator bool() const { return bits_ != 0; }
  constexpr bool operator==(const Ref&) const = default;
  uint8_t* address() const { return reinterpret_cast<uint8_t*>(uintptr_t{bits_} << 3); }

  template <class T>
  T* field(size_t offset) const {
    return reinterpret_cast<T*>((uintptr_t{bits_} << 3) + offset);
  }
  uint32_t header_word() const { return __atomic_load_n(field<uint32_t>(0), __ATOMIC_RELAXED); }
  Shape& shape() const { return *from_low_address<Shape>(header_word() & header::kClassMask); }

  template <class T>
  T get(size_t offset) const {
    return *field<T>(offset);
  }
  template <class T>
  void set(size_t offset, T value) const {
    *field<T>(offset) = value;
  }
  void set(size_t offset, Ref value) const {
    *field<Ref>(offset) = value;
    record_store(field<Ref>(offset));
  }

  int32_t length() const { return get<int32_t>(kLengthOffset); }
  template <class T>
  T* elements() const {
    return field<T>(kElementsOffset);
  }
  Ref element(size_t index) const { return elements<Ref>()[index]; }
  void set_element(size_t index, Ref value) const { set(kElementsOffset + 4 * index, value); }

 private:
  uint32_t bits_ = 0;
};

}  // namespace ijen

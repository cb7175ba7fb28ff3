#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "heap/object.h"

namespace ijen {

// A Java value as a register or a frame slot holds it. Anything narrower than 64 bits is first widened to 32 as the
// JVM does and then zero-extended. Floating-point values are their bits.
struct Value {
  uint64_t bits = 0;

  template <class T>
  static Value of(T value) {
    if constexpr (sizeof(T) == 8) {
      return {std::bit_cast<uint64_t>(value)};
    } else if constexpr (sizeof(T) == 4) {
      return {std::bit_cast<uint32_t>(value)};
    } else {
      return {static_cast<uint32_t>(value)};
    }
  }

  template <class T>
  T as() const {
    if constexpr (sizeof(T) == 8) {
      return std::bit_cast<T>(bits);
    } else if constexpr (sizeof(T) == 4) {
      return std::bit_cast<T>(static_cast<uint32_t>(bits));
    } else {
      return static_cast<T>(bits);
    }
  }
};

// The argument slots in a native method's frame, the receiver first. A long or double is in the first of its two.
class Arguments {
 public:
  explicit Arguments(Value* first) : first_(first) {}
  Value& operator[](int slot) const { return first_[-slot]; }
  Ref* reference_slot(int slot) const { return reinterpret_cast<Ref*>(&first_[-slot]); }  // The collector updates it.

 private:
  Value* first_;
};

}  // namespace ijen

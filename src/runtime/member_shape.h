#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/method.h"

namespace ijen {

// What code must know to use a member without knowing which it is: the kinds of its parameters and of its result, and
// whether it takes a receiver. A constructor gives a reference, and a field counts as its own getter.
class MemberShape {
 public:
  static constexpr int kMostParameters = 8;

  // Null if the method has too many parameters.
  static std::optional<MemberShape> of_method(std::string_view name, std::string_view descriptor, bool is_static);
  static std::optional<MemberShape> of(const Method& method) {
    return of_method(method.name(), method.descriptor(), method.is_static());
  }
  static MemberShape of(const Field& field) { return MemberShape(field.kind, !field.is_static(), 0); }
  // No address of a Method and no index of a field looks like a shape.
  static bool is_shape(uint32_t bits) { return (bits & kMark) != 0; }

  explicit MemberShape(uint32_t bits) : bits_(bits) {}
  bool operator==(const MemberShape&) const = default;

  uint32_t bits() const { return bits_; }
  Kind result() const { return static_cast<Kind>(number() % kBase); }
  bool has_receiver() const { return number() / kBase % 2 != 0; }
  int parameter_count() const;
  Kind parameter(int index) const;
  std::string descriptor() const;  // With the receiver as the first parameter, and Object for every class.

 private:
  // The parameters are decimal digits, the first lowest, each one more than its kind.
  static constexpr uint32_t kBase = 10, kMark = 0x8000'0000;
  static_assert(static_cast<uint32_t>(Kind::Void) < kBase);

  MemberShape(Kind result, bool has_receiver, uint32_t parameters)
      : bits_(kMark | ((parameters * 2 + (has_receiver ? 1 : 0)) * kBase + static_cast<uint32_t>(result))) {}

  uint32_t number() const { return bits_ & ~kMark; }
  uint32_t parameters() const { return number() / kBase / 2; }

  uint32_t bits_;
};

}  // namespace ijen

#pragma once

#include <forward_list>
#include <span>
#include <string>
#include <vector>

#include "classfile/descriptor.h"
#include "classfile/verifier.h"

namespace ijen::verification {

// A verification type (JVMS 4.10.1.2). A long or double fills two slots, the second with its own sort.
class Type {
 public:
  enum Sort : uint8_t {
    Top,
    Int,
    Float,
    ReturnAddress,
    Long,
    LongEnd,
    Double,
    DoubleEnd,
    UninitializedThis,
    Uninitialized,  // The number is the bci of its `new`.
    Null,
    Named,  // A class, an interface or an array. The number is the TypeSystem's for the name.
  };

  constexpr Type(Sort sort = Top, uint32_t number = 0) : bits_(number << 4 | sort) {}
  static constexpr Type of_primitive(Kind kind) {
    return kind == Kind::Long ? Long : kind == Kind::Double ? Double : kind == Kind::Float ? Float : Int;
  }

  constexpr bool operator==(const Type&) const = default;
  constexpr Sort sort() const { return static_cast<Sort>(bits_ & 15); }
  constexpr uint32_t number() const { return bits_ >> 4; }
  constexpr bool is_wide() const { return *this == Long || *this == Double; }
  constexpr bool is_second_half() const { return *this == LongEnd || *this == DoubleEnd; }
  constexpr Type second_half() const { return static_cast<Sort>(bits_ + 1); }
  constexpr bool is_reference() const { return sort() >= UninitializedThis; }

 private:
  uint32_t bits_;
};

struct Signature {
  std::span<const Type> parameters;  // One for each slot.
  Type result;                       // Top for void.
};

// The types that one class's code mentions, and the relations between them. Once a load has failed, every question
// that needs a class is answered with no.
class TypeSystem {
 public:
  explicit TypeSystem(TypeOracle& oracle);

  const ClassFile& file() const { return file_; }
  bool load_failed() const { return load_failed_; }
  Type object() const { return object_; }
  Type string() const { return string_; }
  Type current() const { return current_; }

  // Type inference has always let an array pass for any interface.
  void let_arrays_pass_for_interfaces() { arrays_pass_for_interfaces_ = true; }

  Type named(std::string_view name);
  Type of_class(PoolIndex index) {
    if (by_pool_index_[index] == Type::Top) by_pool_index_[index] = named(file_.class_name(index));
    return by_pool_index_[index];
  }
  // These two take the Utf8 of a descriptor. A signature is good until the next one is asked for.
  Type of_field(PoolIndex descriptor);
  Signature of_method(PoolIndex descriptor);

  std::string_view name_of(Type type) const { return names_[type.number()].text; }
  bool is_array(Type type) const { return type.sort() == Type::Named && name_of(type)[0] == '['; }
  bool is_reference_array(Type type) const {
    return is_array(type) && kind_of(name_of(type).substr(1)) == Kind::Reference;
  }
  Type component_of(Type reference_array) { return of_descriptor(name_of(reference_array).substr(1)); }
  Type array_of(Type component);
  std::string describe(Type type) const;

  bool is_assignable(Type from, Type to) {
    if (from == to || to == Type::Top) return true;
    if (to.sort() != Type::Named || from.sort() < Type::Null) return false;
    return from == Type::Null || to == object_ || is_name_assignable(from, to);
  }
  // The most specific type that both are assignable to.
  Type merge(Type first, Type second);
  // JVMS 4.10.1.8: whether `holder` is a superclass through which a protected member of another package is reached.
  bool is_foreign_protected(Type holder, const MemberRef& member);
  bool declares_field(const MemberRef& field) const;

 private:
  struct Name {
    std::string_view text;
    uint32_t hash;
    Type known_supertype;  // The last one found; the same question tends to come again.
    TypeOracle::Type loaded;
  };

  Type of_descriptor(std::string_view type);
  void place(uint32_t number);
  TypeOracle::Type load(Type type);
  bool is_interface(TypeOracle::Type type) { return (oracle_.file_of(type).flags & acc::kInterface) != 0; }
  bool is_subclass(TypeOracle::Type type, TypeOracle::Type super);
  bool is_name_assignable(Type from, Type to);
  Type merge_classes(Type first, Type second);

  TypeOracle& oracle_;
  const ClassFile& file_;
  std::vector<Name> names_;
  std::vector<uint32_t> buckets_;  // Numbers of names, plus one.
  std::forward_list<std::string> made_names_;
  std::vector<Type> by_pool_index_;  // For a method descriptor, the number is its place in `signatures_`.
  std::vector<Type> signatures_;     // Each is the count of slots, the result, then the parameters.
  std::vector<Type> superclasses_;
  Type object_, string_, current_;
  bool load_failed_ = false;
  bool arrays_pass_for_interfaces_ = false;
};

}  // namespace ijen::verification

#pragma once

#include <string_view>

#include "optimizer/ir.h"

// The lattice of what is known about values. A Ref that is known to be null has the range [0, 0].
namespace ijen::ir {

constexpr int64_t kMaxArrayLength = INT32_MAX - 1;

constexpr Type range(int64_t min, int64_t max) { return {.min = min, .max = max}; }
constexpr Type any_value(Rep rep) { return rep == Rep::Int ? range(INT32_MIN, INT32_MAX) : Type{}; }
constexpr bool is_null(const Type& type) { return type.max == 0; }
constexpr bool is_single(const Type& type) { return type.min == type.max; }
constexpr bool is_within(const Type& inner, const Type& outer) {
  return inner.min >= outer.min && inner.max <= outer.max;
}
constexpr Type kNonNull{.non_null = true};

Type type_of_kind(Kind kind);
Type exact_instance(Class& type);
// Null or an instance of a class that has been checked.
Type instance_or_null(Class* type);
// What the verifier guarantees of a value whose declared class is `type`, which may be null: it ignores interfaces.
Type verified_type(Class* type);
// The class, unless the code is portable and may not know it.
Class* if_lasting(Class* type);
// The class that a field descriptor names in the code of `user`, if it is loaded.
Class* find_declared_class(const Class& user, std::string_view descriptor);
Type declared_type(const Class& user, std::string_view descriptor);

Type join(const Type& a, const Type& b);  // One or the other.
Type meet(const Type& a, const Type& b);  // Both. Where they contradict, `a` wins: such code never runs.

bool has_no_subtypes(const Class& type);
// Whether no object can be an instance of both.
bool are_disjoint(const Class& a, const Class& b);
// The class that an immediate Int names, or null if the node is not constant.
Class* constant_class(const Node* node);
// The object that a constant names, good until the compiler next polls; null for any other node.
Ref constant_object(const Node* node);

}  // namespace ijen::ir

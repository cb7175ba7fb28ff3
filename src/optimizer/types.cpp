#include "optimizer/types.h"

#include <algorithm>

#include "optimizer/portable.h"
#include "runtime/class_loader.h"
#include "runtime/known.h"

namespace ijen::ir {
namespace {

Class* common_superclass(Class* a, Class* b) {
  if (a == nullptr || b == nullptr) return nullptr;
  if (a == b || a->is_subtype_of(*b)) return b;
  while (a != nullptr && !b->is_subtype_of(*a)) a = a->super;
  return a == core.object ? nullptr : a;
}

Class* innermost_component(Class* type) {
  while (type->is_array()) type = type->component;
  return type;
}

}  // namespace

Type type_of_kind(Kind kind) {
  switch (kind) {
    case Kind::Boolean: return range(0, 1);
    case Kind::Byte: return range(INT8_MIN, INT8_MAX);
    case Kind::Char: return range(0, UINT16_MAX);
    case Kind::Short: return range(INT16_MIN, INT16_MAX);
    default: return any_value(rep_of(kind));
  }
}

bool has_no_subtypes(const Class& type) {
  return type.is_array() ? has_no_subtypes(*type.component) : type.is_primitive() || type.is_final();
}

bool are_disjoint(const Class& a, const Class& b) {
  if (a.is_subtype_of(b) || b.is_subtype_of(a)) return false;
  if (has_no_subtypes(a) || has_no_subtypes(b)) return true;
  if (a.is_array() && b.is_array()) return are_disjoint(*a.component, *b.component);
  return a.is_array() || b.is_array() || (!a.is_interface() && !b.is_interface());
}

Type exact_instance(Class& type) { return {.klass = &type, .exact = true, .non_null = true}; }

Type instance_or_null(Class* type) {
  if (type == nullptr || type == core.object) return {};
  return {.klass = type, .exact = has_no_subtypes(*type)};
}

Type verified_type(Class* type) {
  if (type == nullptr || type->is_interface()) return {};
  return instance_or_null(innermost_component(type)->is_interface() ? core.object_array : type);
}

Class* if_lasting(Class* type) {
  Portability* portability = Portability::current();
  return type == nullptr || portability == nullptr || portability->rely_on(*type) ? type : nullptr;
}

Class* find_declared_class(const Class& user, std::string_view descriptor) {
  if (descriptor.front() == '[') {
    Class* component = find_declared_class(user, descriptor.substr(1));
    return component == nullptr ? nullptr : if_lasting(component->array_class.acquire());
  }
  if (descriptor.front() != 'L') return &primitive_class(kind_of(descriptor));
  std::string_view name = class_name_of(descriptor);
  Class* type = user.loader->find_loaded(name);
  // No other loader can define a class of a package that the boot loader has under java/.
  return if_lasting(type == nullptr && name.starts_with("java/") ? ClassLoader::boot().find_loaded(name) : type);
}

Type declared_type(const Class& user, std::string_view descriptor) {
  Kind kind = kind_of(descriptor);
  return kind == Kind::Reference ? verified_type(find_declared_class(user, descriptor)) : type_of_kind(kind);
}

Type join(const Type& a, const Type& b) {
  Type result = range(std::min(a.min, b.min), std::max(a.max, b.max));
  if (is_null(a) || is_null(b)) {
    const Type& other = is_null(a) ? b : a;
    result.klass = other.klass;
    result.exact = other.exact;
    return result;
  }
  result.klass = common_superclass(a.klass, b.klass);
  result.exact = a.exact && b.exact && a.klass == b.klass;
  result.non_null = a.non_null && b.non_null;
  return result;
}

Type meet(const Type& a, const Type& b) {
  Type result = a;
  if (b.min <= a.max && a.min <= b.max) {
    result.min = std::max(a.min, b.min);
    result.max = std::min(a.max, b.max);
  }
  result.non_null |= b.non_null;
  if (b.klass == nullptr || a.exact) return result;
  // A class says more than an interface that is unrelated to it.
  if (a.klass == nullptr || b.exact || b.klass->is_subtype_of(*a.klass) ||
      (a.klass->is_interface() && !b.klass->is_interface())) {
    result.klass = b.klass;
    result.exact = b.exact;
  }
  return result;
}

Class* constant_class(const Node* node) { return node->is_immediate() ? from_low_address<Class>(node->bits) : nullptr; }

Ref constant_object(const Node* node) {
  if (!node->is(Op::Constant) || node->rep != Rep::Ref) return {};
  return node->root != nullptr ? *node->root : Ref(node->bits);
}

}  // namespace ijen::ir

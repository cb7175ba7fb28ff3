// Folds questions about objects: their classes and lengths, and the fields of constants that will not change.

#include <cstring>

#include "optimizer/portable.h"
#include "optimizer/simplifier.h"
#include "optimizer/types.h"
#include "runtime/boxes.h"
#include "runtime/class_loader.h"
#include "runtime/known.h"
#include "runtime/method.h"

namespace ijen::ir {
namespace {

bool is_fixed_load(const Node* node, size_t offset) {
  return node->is(Op::Load) && node->access.alias == alias::kImmutable &&
         node->access.offset == static_cast<int32_t>(offset);
}

Node* fold_call_site_target(Simplifier& s, Ref site, const Field& field) {
  Ref target = site.get<Ref>(field.offset);
  if (!target) return nullptr;
  s.compilation.assume(Assumption::call_site_target(s.compilation.new_root(site), s.compilation.new_root(target)));
  return s.graph.object_constant(target);
}

Node* fold_field(Simplifier& s, const Node* load, Ref object) {
  Field& field = *load->field;
  if (s.graph.portability != nullptr && !Portability::is_fixed(field)) return nullptr;
  // Code that cannot run may see a constant of the wrong class.
  if (!field.is_static() && !is_instance(object, *field.holder)) return nullptr;
  if (field.holder->name == "java/lang/invoke/CallSite" && !field.is_hidden() && field.name() == "target") {
    return fold_call_site_target(s, object, field);
  }
  bool is_stable = (field.hints & hint::kStable) != 0 || (field.holder == core.string && field.name() == "hash");
  if (!load->access.is_final && !is_stable) return nullptr;
  Node* value = constant_at(s.graph, object, field.offset, field.kind);
  if (value->is_zero()) return load->access.is_final ? value : nullptr;
  if (is_stable && field.kind == Kind::Reference) value->stable_dimensions = field.descriptor().find_first_not_of('[');
  return value;
}

Node* fold_element(Simplifier& s, const Node* load, Ref array) {
  const Node* base = load->input(0);
  Type index = s.type_of(load->input(1));
  if (base->stable_dimensions == 0 || !is_single(index) || index.min < 0 || index.min >= array.length()) return nullptr;
  if (load->access.is_unsafe || load->access.alias != alias::of_array(class_of(array).component->kind)) return nullptr;
  Node* value = constant_at(s.graph, array, kElementsOffset + (index.min << load->access.shift), load->access.kind);
  if (value->is_zero()) return nullptr;
  if (base->stable_dimensions > 1) value->stable_dimensions = base->stable_dimensions - 1;
  return value;
}

Node* fold_fixed_load(Simplifier& s, const Node* load) {
  const Node* base = load->input(0);
  if (base->rep == Rep::Ref && is_fixed_load(load, mirror_layout::kClassOffset) && is_mirror_load(base)) {
    return s.convert(Rep::Int, base->input(0));
  }
  if (!base->is_immediate() || base->is_zero()) return nullptr;
  // Another run may not have made the array class yet.
  if (s.graph.portability != nullptr && base->rep != Rep::Ref && is_fixed_load(load, offsetof(Class, array_class)))
    return nullptr;
  // A Class is aligned more strictly than an object, so it can be read as one.
  Ref holder = base->rep == Rep::Ref ? Ref(base->bits) : Ref::at(from_low_address<Class>(base->bits));
  return constant_at(s.graph, holder, load->access.offset, load->access.kind);
}

Node* fold_load(Simplifier& s, Node* load) {
  if (load->access.alias == alias::kImmutable) return fold_fixed_load(s, load);
  // The offset alone would also match code that cannot run, for a box of another class.
  if (const Node* box = load->input(0); box->is(Op::Boxed) && load->field == box->field) return box->input(1);
  bool is_element = load->access.alias >= alias::kFirstArray && load->access.alias < alias::kFirstField;
  if (is_element && load->rep == Rep::Ref) {
    Class* array = s.type_of(load->input(0)).klass;
    if (array != nullptr && array->shape_kind == ShapeKind::ReferenceArray) {
      load->type = meet(load->type, instance_or_null(array->component));
    }
  }
  Ref object = constant_object(load->input(0));
  if (!object) return nullptr;
  if (load->field != nullptr) return fold_field(s, load, object);
  return is_element ? fold_element(s, load, object) : nullptr;
}

}  // namespace

Node* constant_at(Graph& graph, Ref object, uint32_t offset, Kind kind) {
  Value value = load_value(object, offset, kind);
  return kind == Kind::Reference ? graph.object_constant(value.as<Ref>()) : graph.constant(rep_of(kind), value.bits);
}

Node* fold_object_query(Simplifier& simplifier, Node* node) {
  if (node->is(Op::Load)) return fold_load(simplifier, node);
  Node* object = node->input(0);
  if (node->is(Op::ClassOf)) {
    Type type = simplifier.type_of(object);
    if (type.exact) return simplifier.graph.class_constant(*type.klass);
  } else if (Ref array = constant_object(object); array && class_of(array).is_array()) {
    return simplifier.graph.int_constant(array.length());
  }
  return object->is(Op::NewArray) ? object->input(node->is(Op::ClassOf) ? 0 : 1) : nullptr;
}

Node* class_of_mirror(Simplifier& simplifier, Node* mirror) {
  return simplifier.load_fixed(mirror, mirror_layout::kClassOffset, Kind::Int, any_value(Rep::Int));
}

Node* mirror_of_class(Simplifier& simplifier, Node* type) {
  return simplifier.load_fixed(type, offsetof(Class, mirror), Kind::Reference, exact_instance(*core.class_class));
}

bool is_mirror_load(const Node* node) {
  return is_fixed_load(node, offsetof(Class, mirror)) && node->input(0)->is(Op::ZeroExtend);
}

Class* only_class_of(Compilation& compilation, const Type& type) {
  Class* bound = type.klass;
  if (type.exact) return bound;
  if (bound == nullptr || bound->is_array() || bound->state == ClassState::Loaded || !is_enabled("hierarchy"))
    return nullptr;
  Class* only = if_lasting(bound->sole_implementor);
  if (only == nullptr) return nullptr;
  compilation.depend_on(*only);
  compilation.assume(Assumption::sole_implementor(*bound, *only));
  return only;
}

}  // namespace ijen::ir

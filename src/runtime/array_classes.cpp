// The classes that the VM makes without a class file: arrays and primitive types.
#include <algorithm>

#include "base/text.h"
#include "runtime/class_definition.h"
#include "runtime/dispatch.h"
#include "runtime/known.h"
#include "runtime/lasting.h"
#include "runtime/loading_lock.h"
#include "runtime/mirror.h"
#include "runtime/module.h"

namespace ijen {
namespace {

constinit Class* primitives[static_cast<int>(Kind::Void) + 1];
constinit Low<Class> array_interfaces[2];

std::string array_name(const Class& component) {
  if (component.is_primitive()) return concat('[', descriptor_letter(component.kind));
  return component.is_array() ? concat('[', component.name) : concat("[L", component.name, ';');
}

// T[] extends S[] when T extends S, so its display is its component's, shifted by one under Object.
Result<void> fill_display(Thread& thread, Class& array, Class& component) {
  array.depth = component.depth + 1 < Class::kDisplaySize ? component.depth + 1 : Class::kNotInDisplay;
  array.display[0] = core.object;
  for (int i = 0; i + 1 < Class::kDisplaySize && component.display[i] != nullptr; ++i) {
    Class& super = *component.display[i];
    array.display[i + 1] = &super == &component ? &array : TRY(array_class_of(thread, super));
  }
  return {};
}

}  // namespace

Class& allocate_class(ClassLoader& loader, ClassGroup& group, std::span<const Low<Method>> vtable, uint16_t number) {
  size_t bytes = sizeof(Class) + vtable.size_bytes();
  void* lasting_memory = number != 0 ? startup_cache->place_class(number, bytes) : nullptr;
  if (lasting_memory != nullptr) group.arena.charge(bytes);
  Class& type = *new (lasting_memory != nullptr ? lasting_memory : group.arena.allocate(bytes, alignof(Class))) Class;
  type.number = lasting_memory != nullptr ? number : 0;
  type.loader = &loader;
  type.lifetime = group.lifetime();
  type.selectors.store(empty_selector_table(), std::memory_order_relaxed);
  type.vtable_length = vtable.size();
  std::copy(vtable.begin(), vtable.end(), type.vtable());
  return type;
}

Result<Class*> array_class_of(Thread& thread, Class& component) {
  if (Class* known = component.array_class.acquire()) return known;

  ClassGroup& group = ClassGroup::of(component);
  uint16_t number = identify(thread, {.module = component.module(), .super = &component});
  Class& array = allocate_class(*component.loader, group, {core.object->vtable(), core.object->vtable_length}, number);
  array.shape_kind = component.is_primitive() ? ShapeKind::PrimitiveArray : ShapeKind::ReferenceArray;
  array.element_shift = size_shift(component.kind);
  array.instance_bytes = kElementsOffset;
  array.state = ClassState::Initialized;
  array.flags = (component.flags & acc::kPublic) | acc::kFinal | acc::kAbstract;
  array.name = group.keep(array_name(component));
  array.component = &component;
  array.super = core.object;
  array.package = component.package;
  array.interfaces = array.all_interfaces = array_interfaces;
  array.resolved_nest_host = &array;
  TRY(fill_display(thread, array, component));
  TRY(create_mirror(thread, array));

  MutexLock lock(loading_mutex);
  if (component.array_class == nullptr) {
    group.adopt(array);
    component.array_class.publish(&array);
  }
  return component.array_class.get();
}

Result<void> create_primitive_classes(Thread& thread) {
  array_interfaces[0] = core.cloneable;
  array_interfaces[1] = core.serializable;
  for (int i = 0; i <= static_cast<int>(Kind::Void); ++i) {
    auto kind = static_cast<Kind>(i);
    if (kind == Kind::Reference) continue;
    uint16_t number = identify(thread, {.name = primitive_name(kind), .module = core.object->module()});
    Class& type = allocate_class(ClassLoader::boot(), ClassLoader::boot(), {}, number);
    primitives[i] = &type;
    type.kind = kind;
    type.state = ClassState::Initialized;
    type.flags = acc::kPublic | acc::kFinal | acc::kAbstract;
    type.name = primitive_name(kind);
    type.package = core.object->package;
    type.display[0] = type.resolved_nest_host = &type;
    TRY(create_mirror(thread, type));
    if (kind != Kind::Void) TRY(array_class_of(thread, type));
    MutexLock lock(loading_mutex);
    ClassLoader::boot().adopt(type);
  }
  return {};
}

Class& primitive_class(Kind kind) { return *primitives[static_cast<int>(kind)]; }
Class& primitive_array_class(Kind kind) { return *primitive_class(kind).array_class; }

}  // namespace ijen

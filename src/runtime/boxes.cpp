#include "runtime/boxes.h"

#include "base/text.h"
#include "classfile/class_writer.h"
#include "runtime/allocation.h"
#include "runtime/known.h"

namespace ijen {
namespace {

constexpr int kPrimitiveKinds = static_cast<int>(Kind::Reference);

// In the order of Kind.
constexpr std::string_view kBoxNames[kPrimitiveKinds] = {
    "java/lang/Boolean", "java/lang/Byte",  "java/lang/Character", "java/lang/Short",
    "java/lang/Integer", "java/lang/Float", "java/lang/Long",      "java/lang/Double"};
constinit KnownClass box_classes[kPrimitiveKinds] = {kBoxNames[0], kBoxNames[1], kBoxNames[2], kBoxNames[3],
                                                     kBoxNames[4], kBoxNames[5], kBoxNames[6], kBoxNames[7]};
// Unboxing must not load the boxes that a program never uses, so it remembers those that it has met.
constinit std::atomic<const Class*> seen_boxes[kPrimitiveKinds];

// A box has one field, so it follows the header as closely as its alignment allows.
constexpr size_t value_offset(Kind kind) { return is_wide(kind) ? 8 : kHeaderSize; }

}  // namespace

Result<Ref> box(Thread& thread, Kind kind, Value value) {
  if (kind == Kind::Reference) return value.as<Ref>();
  if (kind == Kind::Void) return Ref();
  Class* type = TRY(box_classes[static_cast<int>(kind)].initialized(thread));
  Ref object = TRY(new_instance(thread, *type));
  store_value(object, value_offset(kind), kind, value);
  return object;
}

std::string_view box_class_name(Kind kind) { return kBoxNames[static_cast<int>(kind)]; }

Kind boxed_kind(const Class& type) {
  for (int i = 0; i < kPrimitiveKinds; ++i) {
    if (seen_boxes[i].load(std::memory_order_relaxed) == &type) return static_cast<Kind>(i);
  }
  if (!type.is_final() || type.loader != core.object->loader) return Kind::Reference;
  for (int i = 0; i < kPrimitiveKinds; ++i) {
    if (type.name != kBoxNames[i]) continue;
    seen_boxes[i].store(&type, std::memory_order_relaxed);
    return static_cast<Kind>(i);
  }
  return Kind::Reference;
}

Class* initialized_box_class(Kind kind) {
  Class* type = box_classes[static_cast<int>(kind)].if_loaded();
  return type != nullptr && type->is_initialized() ? type : nullptr;
}

void write_boxing(CodeWriter& code, Kind kind) {
  std::string_view name = box_class_name(kind);
  code.with_member(Bytecode::invokestatic, name, "valueOf", concat('(', descriptor_letter(kind), ")L", name, ';'));
}

Method& value_of_method(const Class& box_class) {
  return *box_class.declared_method("valueOf",
                                    concat('(', descriptor_letter(boxed_kind(box_class)), ")L", box_class.name, ';'));
}

Field& value_field(const Class& box_class) {
  char letter = descriptor_letter(boxed_kind(box_class));
  return *box_class.declared_field("value", {&letter, 1});
}

Unboxed unbox(Ref object) {
  Kind kind = object ? boxed_kind(class_of(object)) : Kind::Reference;
  return {kind, kind == Kind::Reference ? Value::of(object) : load_value(object, value_offset(kind), kind)};
}

bool widen(Value& value, Kind from, Kind to) {
  if (from == to) return true;
  if (from == Kind::Boolean || from >= Kind::Reference) return false;
  bool from_int = from <= Kind::Int;
  switch (to) {
    case Kind::Short: return from == Kind::Byte;
    case Kind::Int: return from_int;
    case Kind::Long:
      if (from_int) value = Value::of<int64_t>(value.as<int32_t>());
      return from_int;
    case Kind::Float:
      if (from == Kind::Double) return false;
      value = Value::of(static_cast<float>(from_int ? value.as<int32_t>() : value.as<int64_t>()));
      return true;
    case Kind::Double:
      value =
          Value::of(from == Kind::Float ? double{value.as<float>()}
                                        : static_cast<double>(from_int ? value.as<int32_t>() : value.as<int64_t>()));
      return true;
    default: return false;
  }
}

Value load_value(Ref object, size_t offset, Kind kind) {
  switch (kind) {
    case Kind::Boolean: return Value::of(object.get<uint8_t>(offset));
    case Kind::Byte: return Value::of(object.get<int8_t>(offset));
    case Kind::Char: return Value::of(object.get<uint16_t>(offset));
    case Kind::Short: return Value::of(object.get<int16_t>(offset));
    case Kind::Long:
    case Kind::Double: return Value::of(object.get<uint64_t>(offset));
    default: return Value::of(object.get<uint32_t>(offset));
  }
}

void store_value(Ref object, size_t offset, Kind kind, Value value) {
  switch (kind) {
    case Kind::Boolean: return object.set<uint8_t>(offset, value.bits & 1);
    case Kind::Byte: return object.set(offset, value.as<uint8_t>());
    case Kind::Char:
    case Kind::Short: return object.set(offset, value.as<uint16_t>());
    case Kind::Long:
    case Kind::Double: return object.set(offset, value.bits);
    case Kind::Reference: return object.set(offset, value.as<Ref>());
    default: return object.set(offset, value.as<uint32_t>());
  }
}

}  // namespace ijen

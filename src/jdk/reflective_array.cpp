// The natives of java.lang.reflect.Array.
#include <vector>

#include "base/text.h"
#include "classfile/bytecodes.h"
#include "jdk/entry.h"
#include "jdk/reflection_builtins.h"
#include "runtime/allocation.h"
#include "runtime/boxes.h"
#include "runtime/exceptions.h"

namespace ijen {
namespace {

constexpr std::string_view kIllegalArgument = "java/lang/IllegalArgumentException";
constexpr int kMaxDimensions = 255;

Result<Kind> element_kind(Thread& thread, Ref array) {
  if (!array) return throw_null_pointer(thread);
  if (!class_of(array).is_array()) return throw_new(thread, kIllegalArgument, "Argument is not an array");
  return class_of(array).component->kind;
}

Result<Kind> primitive_element_kind(Thread& thread, Ref array) {
  Kind kind = TRY(element_kind(thread, array));
  if (kind != Kind::Reference) return kind;
  return throw_new(thread, kIllegalArgument, "Argument is not an array of primitive type");
}

Result<size_t> element_offset(Thread& thread, Ref array, int32_t index) {
  if (index < 0 || index >= array.length()) return throw_new(thread, "java/lang/ArrayIndexOutOfBoundsException");
  return kElementsOffset + (static_cast<size_t>(index) << array.shape().element_shift);
}

Result<Value> widened(Thread& thread, Value value, Kind from, Kind to) {
  if (!widen(value, from, to)) return throw_new(thread, kIllegalArgument, "argument type mismatch");
  return value;
}

Result<Value> get_primitive(Thread& thread, Ref array, int32_t index, Kind wanted) {
  Kind kind = TRY(primitive_element_kind(thread, array));
  return widened(thread, load_value(array, TRY(element_offset(thread, array, index)), kind), kind, wanted);
}

Result<void> set_primitive(Thread& thread, Ref array, int32_t index, Value value, Kind given) {
  Kind kind = TRY(primitive_element_kind(thread, array));
  size_t offset = TRY(element_offset(thread, array, index));
  store_value(array, offset, kind, TRY(widened(thread, value, given, kind)));
  return {};
}

Thrown throw_negative_size(Thread& thread, int32_t length) {
  return throw_new(thread, "java/lang/NegativeArraySizeException", concat(length));
}

Result<Class*> array_class(Thread& thread, Class& component, size_t dimensions) {
  size_t existing = component.is_array() ? component.name.find_first_not_of('[') : 0;
  if (component.kind == Kind::Void || existing + dimensions > kMaxDimensions)
    return throw_new(thread, kIllegalArgument);
  Class* type = &component;
  for (size_t i = 0; i < dimensions; ++i) type = TRY(array_class_of(thread, *type));
  return type;
}

Result<Ref> new_nested_array(Thread& thread, Ref component_mirror, Ref dimensions) {
  if (!component_mirror || !dimensions) return throw_null_pointer(thread);
  if (dimensions.length() == 0 || dimensions.length() > kMaxDimensions) {
    return throw_new(thread, kIllegalArgument);
  }
  std::vector<int32_t> lengths(dimensions.elements<int32_t>(), dimensions.elements<int32_t>() + dimensions.length());
  for (int32_t length : lengths) {
    if (length < 0) return throw_negative_size(thread, length);
  }
  Class* type = TRY(array_class(thread, class_of_mirror(component_mirror), lengths.size()));
  return new_multi_array(thread, *type, lengths);
}

// The library passes the codes of the newarray instruction, and values as jvalues whose upper bytes are undefined.
Value value_of(jvalue value, Kind kind) {
  switch (kind) {
    case Kind::Boolean: return Value::of(value.z);
    case Kind::Byte: return Value::of(value.b);
    case Kind::Char: return Value::of(value.c);
    case Kind::Short: return Value::of(value.s);
    default: return is_wide(kind) ? Value::of(value.j) : Value::of(value.i);
  }
}

}  // namespace

Result<int32_t> reflective_array_length(Thread& thread, Ref array) {
  TRY(element_kind(thread, array));
  return array.length();
}

Result<Ref> reflective_array_get(Thread& thread, Ref array, int32_t index) {
  Kind kind = TRY(element_kind(thread, array));
  return box(thread, kind, load_value(array, TRY(element_offset(thread, array, index)), kind));
}

Result<void> reflective_array_set(Thread& thread, Ref array, int32_t index, Ref value) {
  if (TRY(element_kind(thread, array)) != Kind::Reference) {
    if (!value) return throw_new(thread, kIllegalArgument);
    Unboxed unboxed = unbox(value);
    return set_primitive(thread, array, index, unboxed.value, unboxed.kind);
  }
  size_t offset = TRY(element_offset(thread, array, index));
  if (value && !is_instance(value, *class_of(array).component)) {
    return throw_new(thread, kIllegalArgument, "array element type mismatch");
  }
  array.set(offset, value);
  return {};
}

Result<Value> reflective_primitive_get(Thread& thread, Method& getter, Arguments arguments) {
  return get_primitive(thread, arguments[0].as<Ref>(), arguments[1].as<int32_t>(), getter.result);
}

Result<Value> reflective_primitive_set(Thread& thread, Method& setter, Arguments arguments) {
  Kind given = kind_of(setter.descriptor().substr(std::string_view("(Ljava/lang/Object;I").size()));
  TRY(set_primitive(thread, arguments[0].as<Ref>(), arguments[1].as<int32_t>(), arguments[2], given));
  return Value{};
}

Result<Ref> reflective_new_array(Thread& thread, Ref component_mirror, int32_t length) {
  if (!component_mirror) return throw_null_pointer(thread);
  if (length < 0) return throw_negative_size(thread, length);
  Class& component = class_of_mirror(component_mirror);
  Class* type = component.array_class.acquire();
  if (type == nullptr) type = TRY(array_class(thread, component, 1));
  return new_array(thread, *type, length);
}

JVM_ENTRY jint JVM_GetArrayLength(JNIEnv* env, jobject array) {
  return enter<jint>(env, reflective_array_length, array);
}
JVM_ENTRY jobject JVM_GetArrayElement(JNIEnv* env, jobject array, jint index) {
  return enter(env, reflective_array_get, array, index);
}
JVM_ENTRY void JVM_SetArrayElement(JNIEnv* env, jobject array, jint index, jobject value) {
  enter<void>(env, reflective_array_set, array, index, value);
}
JVM_ENTRY jvalue JVM_GetPrimitiveArrayElement(JNIEnv* env, jobject array, jint index, jint type_code) {
  return std::bit_cast<jvalue>(enter<Value>(env, get_primitive, array, index, newarray_kind(type_code)));
}
JVM_ENTRY void JVM_SetPrimitiveArrayElement(JNIEnv* env, jobject array, jint index, jvalue value, uint8_t type_code) {
  Kind kind = newarray_kind(type_code);
  enter<void>(env, set_primitive, array, index, value_of(value, kind), kind);
}
JVM_ENTRY jobject JVM_NewArray(JNIEnv* env, jclass component, jint length) {
  return enter(env, reflective_new_array, component, length);
}
JVM_ENTRY jobject JVM_NewMultiArray(JNIEnv* env, jclass component, jintArray dimensions) {
  return enter(env, new_nested_array, component, dimensions);
}

}  // namespace ijen

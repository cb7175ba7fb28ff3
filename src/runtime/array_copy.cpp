#include "base/text.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/leaf_routines.h"

// System.arraycopy. Its messages are HotSpot's.
namespace ijen {
namespace {

Thrown throw_store_error(Thread& thread, std::string_view message) {
  return throw_new(thread, "java/lang/ArrayStoreException", concat("arraycopy: ", message));
}

std::string_view element_name(const Class& array_type) {
  return array_type.component->is_primitive() ? array_type.component->name : "object array";
}

[[gnu::cold]] Thrown throw_wrong_types(Thread& thread, const Class& from, const Class& to) {
  if (!from.is_array()) return throw_store_error(thread, concat("source type ", from.java_name(), " is not an array"));
  if (!to.is_array()) return throw_store_error(thread, concat("destination type ", to.java_name(), " is not an array"));
  return throw_store_error(
      thread, concat("type mismatch: can not copy ", element_name(from), "[] into ", element_name(to), "[]"));
}

[[gnu::cold]] Thrown throw_wrong_element(Thread& thread, const Class& from, const Class& to) {
  if (!to.is_subtype_of(from)) {
    return throw_store_error(
        thread, concat("type mismatch: can not copy ", from.java_name(), "[] into ", to.java_name(), "[]"));
  }
  return throw_store_error(thread,
                           concat("element type mismatch: can not cast one of the elements of ", from.java_name(),
                                  "[] to the type of the destination array, ", to.java_name()));
}

[[gnu::cold]] Thrown throw_wrong_range(Thread& thread, Ref from, int64_t from_index, Ref to, int64_t to_index,
                                       int32_t length) {
  auto outside = [](const char* what, int64_t index, Ref array) {
    return concat(what, " index ", index, " out of bounds for ", element_name(class_of(array)), '[', array.length(),
                  ']');
  };
  std::string message = from_index < 0                        ? outside("source", from_index, from)
                        : to_index < 0                        ? outside("destination", to_index, to)
                        : length < 0                          ? concat("length ", length, " is negative")
                        : from_index + length > from.length() ? outside("last source", from_index + length, from)
                                                              : outside("last destination", to_index + length, to);
  return throw_new(thread, "java/lang/ArrayIndexOutOfBoundsException", concat("arraycopy: ", message));
}

// Returns how many elements came before the first that is not a `component`.
int32_t copy_checked(const Ref* from, Ref* to, int32_t length, const Class& component) {
  const Class* accepted = &component;
  for (int32_t i = 0; i < length; ++i) {
    Ref element = from[i];
    if (element && &class_of(element) != accepted) {
      accepted = &class_of(element);
      if (!accepted->is_subtype_of(component)) return i;
    }
    to[i] = element;
  }
  return length;
}

bool is_in_range(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t length) {
  return (from_index | to_index | length) >= 0 && length <= from.length() - from_index &&
         length <= to.length() - to_index;
}

template <class T>
void move_elements(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count) {
  std::memmove(to.elements<T>() + to_index, from.elements<T>() + from_index, count * sizeof(T));
  if (std::is_same_v<T, Ref>) record_stores(to.elements<T>() + to_index, count);
}

}  // namespace

leaf::CopyRoutine leaf::plain_copy_routine(Kind element, bool needs_barrier) {
  constexpr CopyRoutine kBySize[] = {move_elements<uint8_t>, move_elements<uint16_t>, move_elements<uint32_t>,
                                     move_elements<uint64_t>};
  return needs_barrier ? move_elements<Ref> : kBySize[size_shift(element)];
}

int32_t copy_array_if_simple(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t length) {
  if (!from || !to) return 0;
  const Class &from_type = class_of(from), &to_type = class_of(to);
  if (!to_type.is_array() || (&from_type != &to_type && !from_type.is_subtype_of(to_type))) return 0;
  if (!is_in_range(from, from_index, to, to_index, length)) return 0;
  int shift = from_type.element_shift;
  uint8_t* target = to.elements<uint8_t>() + (static_cast<size_t>(to_index) << shift);
  std::memmove(target, from.elements<uint8_t>() + (static_cast<size_t>(from_index) << shift),
               static_cast<size_t>(length) << shift);
  if (to_type.shape_kind == ShapeKind::ReferenceArray) record_stores(target, length);
  return 1;
}

Result<void> copy_array(Thread& thread, Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t length) {
  if (copy_array_if_simple(from, from_index, to, to_index, length) != 0) return {};
  if (!from || !to) return throw_null_pointer(thread);
  const Class &from_type = class_of(from), &to_type = class_of(to);
  bool holds_references =
      from_type.shape_kind == ShapeKind::ReferenceArray && to_type.shape_kind == ShapeKind::ReferenceArray;
  if (!holds_references && (&from_type != &to_type || !from_type.is_array())) {
    return throw_wrong_types(thread, from_type, to_type);
  }
  if (!is_in_range(from, from_index, to, to_index, length)) {
    return throw_wrong_range(thread, from, from_index, to, to_index, length);
  }
  Ref* target = to.elements<Ref>() + to_index;
  int32_t copied = copy_checked(from.elements<Ref>() + from_index, target, length, *to_type.component);
  record_stores(target, copied);
  if (copied != length) return throw_wrong_element(thread, *from_type.component, *to_type.component);
  return {};
}

}  // namespace ijen

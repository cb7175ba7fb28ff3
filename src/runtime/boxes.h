#pragma once

#include "runtime/class.h"
#include "runtime/thread.h"

// Integer and its kin, and primitive values in the heap.
namespace ijen {

// A new object each time, as reflection gives. A Reference is returned as it is, and Void gives null.
Result<Ref> box(Thread& thread, Kind kind, Value value);

std::string_view box_class_name(Kind kind);  // "java/lang/Integer"

// The primitive kind that instances of `type` wrap, or Reference if it is not a box.
Kind boxed_kind(const Class& type);

// The box of a primitive kind, if it has been initialized. Never collects.
Class* initialized_box_class(Kind kind);

class CodeWriter;
void write_boxing(CodeWriter& code, Kind kind);  // A call of valueOf.

Method& value_of_method(const Class& box_class);
Field& value_field(const Class& box_class);

struct Unboxed {
  Kind kind;  // Reference if the object is null or not a box.
  Value value;
};
Unboxed unbox(Ref object);

// Applies an identity or widening conversion (JLS 5.1.2) in place. False if there is none.
bool widen(Value& value, Kind from, Kind to);

// A field or an array element at `offset`. Storing a reference runs the barrier.
Value load_value(Ref object, size_t offset, Kind kind);
void store_value(Ref object, size_t offset, Kind kind, Value value);

}  // namespace ijen

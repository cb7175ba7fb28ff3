#pragma once

#include "runtime/method.h"
#include "runtime/thread.h"

// The reflective operations that programs run in loops, as reflection_builtins() lists them.
namespace ijen {

Result<int32_t> reflective_array_length(Thread& thread, Ref array);
Result<Ref> reflective_array_get(Thread& thread, Ref array, int32_t index);
Result<void> reflective_array_set(Thread& thread, Ref array, int32_t index, Ref value);
Result<Value> reflective_primitive_get(Thread& thread, Method& getter, Arguments arguments);
Result<Value> reflective_primitive_set(Thread& thread, Method& setter, Arguments arguments);
Result<Ref> reflective_new_array(Thread& thread, Ref component_mirror, int32_t length);

Result<Ref> reflective_invoke(Thread& thread, Ref method, Handle receiver, Handle arguments);
Result<Ref> reflective_construct(Thread& thread, Ref constructor, Handle arguments);
// The same with the result not yet boxed, and on a new instance of a subclass.
Result<Value> reflective_call(Thread& thread, Ref method, Handle receiver, Handle arguments);
Result<Ref> reflective_construct_as(Thread& thread, Class& type, Ref constructor, Handle arguments);
bool arguments_fit(Ref parameter_types, Ref arguments);

}  // namespace ijen

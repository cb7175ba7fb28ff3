#pragma once

#include <string>
#include <string_view>

#include "runtime/thread.h"

namespace ijen {

// `class_name` is the internal name of a boot class. Without a message, the constructor without arguments runs.
Thrown throw_new(Thread& thread, std::string_view class_name);
Thrown throw_new(Thread& thread, std::string_view class_name, std::string_view message);
// An empty message stands for none.
Thrown throw_with_cause(Thread& thread, std::string_view class_name, std::string_view message, Handle cause);
Thrown throw_object(Thread& thread, Ref throwable);
// These two run no Java code, and the second works on a full heap.
Thrown throw_stack_overflow(Thread& thread);
Thrown throw_out_of_memory(Thread& thread, std::string_view message);
Thrown throw_null_pointer(Thread& thread);
Thrown throw_index_out_of_bounds(Thread& thread, int32_t index, int32_t length);
Thrown throw_class_cast(Thread& thread, Class& actual, Class& wanted);

Ref take_exception(Thread& thread);                                    // Clears it.
bool exception_is(const Thread& thread, std::string_view class_name);  // That boot class or a subclass.
// What printStackTrace would print, found without running Java code or collecting.
std::string describe_exception(Ref throwable);
// Boot calls this once Java code can run, to initialize and allocate what the throwers above need.
Result<void> prepare_vm_exceptions(Thread& thread);

}  // namespace ijen

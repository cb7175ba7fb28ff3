#pragma once

#include "classfile/bytecodes.h"
#include "runtime/method.h"

namespace ijen {

// JVMS 5.4.3.2 to 5.4.3.4 without checks: null if there is none.
Field* find_field(Class& type, std::string_view name, std::string_view descriptor);
Method* find_method(Class& type, std::string_view name, std::string_view descriptor);

// The same with the errors, access checks and loader constraints of the instruction `use` in `caller`. A null caller
// may access anything. A method's holder is linked, but nothing is initialized. For invokespecial the result is the
// selected method, and for a signature-polymorphic method it is the native declaration.
Result<Field*> resolve_field(Thread& thread, Class* caller, Class& type, std::string_view name,
                             std::string_view descriptor, Bytecode use);
Result<Method*> resolve_method(Thread& thread, Class* caller, Class& type, std::string_view name,
                               std::string_view descriptor, Bytecode use);
bool is_signature_polymorphic(const Method& method);

// An inherited method as a member of `interface`. Calling it selects as calling `inherited` does, but only for
// receivers that implement this interface, as invokeinterface must check. It has no body.
// A private method of the interface may have such a view too.
Method& view_through(Class& interface, Method& inherited);
Method* private_method_behind(const Method& resolved);  // Null unless it is a view of one.

// JVMS 5.4.6: the method that a virtual or interface call runs, or null if the call must throw. Never collects.
Method* select_method(Class& receiver, Method& resolved);
// Throws what such a call must, with HotSpot's message.
Thrown throw_selection_error(Thread& thread, Class& receiver, Method& resolved);

}  // namespace ijen

#pragma once

#include <cstdint>

#include "runtime/method.h"

// [DESIGN] Reflective call sites
// Method.invoke is shared by a whole program, so its own feedback says nothing. Instead each call of it, of
// Constructor.newInstance, or of a Field's getters and setters, links to a frameless method that notes the member in
// the caller's feedback slot and goes on to the library. A slot names members through classes, never through the
// reflection objects: those are copied freely, and holding one would keep its class loaded.
//   Method, Constructor:  the class of the generated accessor, and the address of the member's Method
//   Field:                the declaring class, and the field's index there
// Past the first eight members, and for those that have no generated accessor yet, it counts shapes instead:
//   any of them:          the class of the reflection object, and the bits of the MemberShape
namespace ijen {

struct StackFrame;

enum class ReflectiveOperation : uint8_t { None, Invoke, Construct, Get, Set };
ReflectiveOperation reflective_operation(const Method& method);

// A class that the library or the VM has generated to call one member.
bool is_generated_accessor(const Class& type);

// Whether this slot of a call is the argument array for an accessor of any kind, which all of them only read.
bool is_accessor_array(const Method& resolved, int slot);

// The library's members between Method.invoke or Constructor.newInstance and a generated accessor.
struct AccessorPath {
  Field* accessor;
  Field* delegate;    // In the accessor, if that is a delegating one.
  Method* frames[3];  // The outermost first; each ends by calling the next, and the last calls the delegate.
  int frame_count;
};
// Null until the library has loaded its delegating accessor.
const AccessorPath* accessor_path(Method& invoke_or_new_instance);

// `reflected` is the receiver of a call of `operation`, which `callee` has just been entered for. Never collects.
void record_reflected_member(StackFrame* callee, Method& operation, Ref reflected);

}  // namespace ijen

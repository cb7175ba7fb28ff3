#pragma once

#include "runtime/method.h"
#include "runtime/thread.h"

namespace ijen {

// Each of these gives a method that takes the call's own arguments and is called directly.
Result<Method*> link_dynamic_site(Thread& thread, Class& caller, PoolIndex index);
Result<Method*> link_polymorphic_call(Thread& thread, Class& caller, Method& declaration, std::string_view descriptor);

// A MethodType, MethodHandle or Dynamic constant; the last is boxed if it is a primitive.
Result<Ref> make_method_type(Thread& thread, Class& caller, std::string_view descriptor);
Result<Ref> make_method_handle(Thread& thread, Class& caller, PoolIndex index);
Result<Ref> make_dynamic_constant(Thread& thread, Class& caller, PoolIndex index);

// The frameless method for MethodHandle.invokeBasic or a linkTo method with this descriptor. Null for any other
// signature-polymorphic declaration, which the library must link. linkToNative alone has a frame, as a native method.
Method* intrinsic_linker(const Method& declaration, std::string_view descriptor);
inline bool is_link_to_native(const Method& method) {
  return method.kind == MethodKind::Native && method.made_name != nullptr;
}

// What a call of Method.invoke or its kin links to; see reflective_sites.h.
Method& reflective_linker(Method& operation);

// Generated code that does the work of select_linked_target for the common cases. A frameless method moves to its
// entry after its first call, which is when the library's classes are certain to be loaded and the offsets known.
struct QuickLinkers {
  const uint8_t *invoke_basic, *link_to_static, *link_to_special, *link_to_dispatched, *linked_site;
  std::atomic<uint32_t> form_offset, entry_offset, method_offset, target_offset;
};
extern QuickLinkers quick_linkers;

// These never collect.
Method& method_of_resolved_name(Ref resolved_name);
Method& method_of_member_name(Ref member_name);
Method& method_of_handle(Ref method_handle);  // form.vmentry
// The work of a frameless method (see MethodKind), with all argument slots in thread.arguments. It may add one there.
// `frame` is that of the stub that calls this.
Method* select_linked_target(Thread& thread, Method& linker, StackFrame* frame);

}  // namespace ijen

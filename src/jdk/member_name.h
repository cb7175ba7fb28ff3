#pragma once

#include "runtime/method.h"
#include "runtime/thread.h"

namespace ijen {

// Makes a java.lang.invoke.MemberName stand for `method`. Its name and type are left to be expanded on demand.
Result<void> init_member_name(Thread& thread, Handle member_name, Method& method);
// The modifiers and annotations of a method, as a MemberName's flags have them.
int32_t member_flags_of(const Method& method);
// A java.lang.invoke.ResolvedMethodName.
Result<Ref> new_resolved_name(Thread& thread, Method& method);

}  // namespace ijen

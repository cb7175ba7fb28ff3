#pragma once

#include "runtime/method.h"
#include "runtime/thread.h"

namespace ijen {

// Makes a java.lang.invoke.MemberName stand for `method`. Its name and type are left to be expanded on demand.
Result<void> init_member_name(Thread& thread, Handle member_name, Method& method);

}  // namespace ijen

#pragma once

#include "runtime/thread.h"

// Questions about who is calling.
namespace ijen {

// Reflection.getCallerClass, called with that method's frame on top.
Result<Ref> caller_class(Thread& thread);
// AccessController.getStackAccessControlContext.
Result<Ref> stack_access_control_context(Thread& thread);

}  // namespace ijen

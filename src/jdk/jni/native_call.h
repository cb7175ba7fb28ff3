#pragma once

#include "runtime/method.h"

namespace ijen {

// Makes `function` the JNI function of a native method, and returns the handler that calls it.
NativeHandler prepare_native_call(Method& method, void* function);
// The function that was last given for the method, or null.
void* bound_function(const Method& method);

}  // namespace ijen

#pragma once

#include <string>

#include "runtime/method.h"
#include "runtime/thread.h"

namespace ijen {

// Opens the JDK's libjava. Returns a message for the user if it cannot, else "".
std::string load_java_library();
void* find_in_java_library(const char* symbol);

// The first handler of every native method: finds its builtin or JNI function, installs that, and runs it.
Result<Value> link_native(Thread& thread, Method& method, Arguments arguments);
// For a builtin that wraps the function that a library has for its method.
Result<Value> call_jni_function(Thread& thread, Method& method, Arguments arguments);

}  // namespace ijen

#pragma once

#include "runtime/method.h"
#include "runtime/thread.h"

namespace ijen {

// Gives MethodHandle.linkToNative, for one descriptor, the entry that finds a call's stub.
Result<void> prepare_link_to_native(Thread& thread, Method& linker);

}  // namespace ijen

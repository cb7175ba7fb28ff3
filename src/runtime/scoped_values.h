#pragma once

#include "runtime/thread.h"

// The library keeps a thread's bindings in a field, and restores it in a finally block. Only when the stack or the heap
// has run out may that block fail too, so the VM then clears the field, and the library asks for a search of the stack.
namespace ijen {

void forget_scoped_values(Thread& thread);
Ref find_scoped_value_bindings(Thread& thread);  // Never collects.

}  // namespace ijen

#pragma once

#include "runtime/blocking.h"

// What the VM and java.lang.VirtualThread tell each other. The library schedules; the VM only says when a thread has
// unmounted at a monitor, and when it is worth running again.
namespace ijen {

bool is_virtual_thread(Ref java_thread);  // One that runs on a continuation.
Ref continuation_of(Ref virtual_thread);
ThreadStatus status_of_virtual(Ref virtual_thread);  // A mounted thread that is running has its carrier's instead.

// For the current thread, as it unmounts or stays unmounted.
void mark_blocking(Ref virtual_thread);
void mark_waiting(Ref virtual_thread, int64_t milliseconds);
// For the owner of the monitor that the thread waits on.
void mark_notified(Ref virtual_thread);

// Hands a blocked thread to the library's unblocker thread, which takes all that are due, chained together.
void unblock(Ref virtual_thread);
Ref take_threads_to_unblock(Thread& thread);
void visit_threads_to_unblock(SlotVisitor visitor);

}  // namespace ijen

#pragma once

#include <vector>

#include "runtime/thread.h"

// What threads hold and wait for. These need the world stopped, unless they are about the current thread.
namespace ijen::management {

int64_t id_of(Ref java_thread);  // Thread.getId.
inline int64_t id_of(const Thread& thread) { return id_of(thread.java_thread); }
std::vector<Thread*> live_threads();                           // By ascending id.
int64_t time_of(const Thread& thread, bool with_system_time);  // In nanoseconds on a processor, or -1.

// The monitor that the thread blocks or waits on, or the blocker that it is parked for; else null.
Ref awaited_object(const Thread& thread);
// The java.lang.Thread that holds what `waiter` waits for, or null.
Ref awaited_owner(const Thread& waiter);
// The locks of java.util.concurrent that some thread owns. Collects first.
void for_each_owned_synchronizer(Thread& thread, FunctionRef<void(Ref synchronizer, Ref owner)> visit);
// Each thread of a cycle waits for the next.
std::vector<std::vector<Thread*>> find_deadlocks(bool on_monitors_only);

}  // namespace ijen::management

#pragma once

#include "runtime/thread.h"

// [DESIGN] Locks
// The header says only that an object is locked; the owner is the thread whose lock stack holds it. Generated code
// handles three cases: it swaps kUnlocked for kThinLocked and pushes; it pushes or pops a nested entry when the object
// is already on top; and it swaps kThinLocked back and pops. Everything else comes here. A thread that must wait sets
// kInflated and finds the monitor in a side table, so the owner's swap fails and it comes here too.
namespace ijen {

void monitor_enter(Thread& thread, Handle object);
Result<void> monitor_exit(Thread& thread, Ref object);  // The object need not be on top of the lock stack.
// Releases the newest locks until `depth` entries remain. Never collects.
void release_locks(Thread& thread, size_t depth);
inline size_t lock_depth(const Thread& thread) { return thread.lock_top - thread.lock_base; }
bool holds_lock(const Thread& thread, Ref object);

Result<void> monitor_wait(Thread& thread, Handle object, int64_t milliseconds);
Result<void> monitor_notify(Thread& thread, Ref object);
Result<void> monitor_notify_all(Thread& thread, Ref object);

// For the collector, with the world stopped: first drop idle monitors, then treat the rest as roots, then re-key.
void deflate_idle_monitors();
void visit_monitor_roots(SlotVisitor visitor);
void rehash_monitors();

}  // namespace ijen

#pragma once

#include "runtime/thread.h"

// [DESIGN] Locks
// The header says only that an object is locked; the owner is the thread whose lock stack holds it. Generated code
// handles three cases: it swaps kUnlocked for kThinLocked and pushes; it pushes or pops a nested entry when the object
// is already on top; and it swaps kThinLocked back and pops. Everything else comes here. A thread that must block
// sets kInflated and queues itself in a side table (monitor_queues.h), so the owner's swap fails and it
// comes here to wake that thread. The header stays the lock even then: there is no monitor object to allocate or
// deflate, and while the woken thread gets going the others are back on the inline path.
namespace ijen {

void monitor_enter(Thread& thread, Handle object);      // Collects only if another thread holds the lock.
Result<void> monitor_exit(Thread& thread, Ref object);  // The object need not be on top of the lock stack.
// For the runtime call of generated code, which may instead unmount a virtual thread until it has the lock.
void monitor_enter_or_unmount(Thread& thread, Handle object);
// Releases the newest locks until `depth` entries remain. Never collects.
void release_locks(Thread& thread, size_t depth);
inline size_t lock_depth(const Thread& thread) { return thread.lock_top - thread.lock_base; }
bool holds_lock(const Thread& thread, Ref object);

// JNI's locks outlive the frame that took them, so they are kept apart from the lock stack.
void monitor_enter_from_native(Thread& thread, Handle object);
Result<void> monitor_exit_from_native(Thread& thread, Ref object);

// This too may unmount, so only the native method calls it.
Result<void> monitor_wait(Thread& thread, Handle object, int64_t milliseconds);
Result<void> monitor_notify(Thread& thread, Ref object);
Result<void> monitor_notify_all(Thread& thread, Ref object);

// For a stopped thread: the object that it blocks on or waits on, or null. An object that a thread waits on stays on
// its lock stack although it does not own it meanwhile.
Ref awaited_monitor(const Thread& thread);

// For Thread, as it starts, ends and is collected.
void create_lock_stack(Thread& thread);
void destroy_lock_stack(Thread& thread);
void release_all_locks(Thread& thread);
void visit_locks(Thread& thread, SlotVisitor visitor);

// For continuations. The first is for a thread that is about to be mounted again: if it fails, the thread is blocked
// once more. The second frees the waiter, and says whether it was notified.
bool take_awaited_monitor(Thread& thread, MonitorWaiter& waiter);
bool dismiss_waiter(MonitorWaiter& waiter);
void push_lock(Thread& thread, LockEntry entry);
// A virtual thread's JNI locks are frozen as entries on top of its lock stack, which have this for `nested`.
constexpr uint32_t kTakenByJni = 2;
void stack_native_locks(Thread& thread);
void unstack_native_locks(Thread& thread);
// A carrier's locks are not its virtual thread's, so a null entry hides them meanwhile. Uncovering also releases what
// JNI has left locked.
void cover_locks(Thread& thread);
void uncover_locks(Thread& thread);

}  // namespace ijen

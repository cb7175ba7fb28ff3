#pragma once

#include "runtime/thread.h"

// Sleeping, parking and interrupts, and the state that Thread.getState reports.
namespace ijen {

// The values of Thread.threadStatus, which are JVMTI's state bits.
enum class ThreadStatus : int32_t {
  New = 0,
  Terminated = 0x2,
  Runnable = 0x5,
  Sleeping = 0xE1,
  Waiting = 0x191,
  TimedWaiting = 0x1A1,
  Parked = 0x291,
  TimedParked = 0x2A1,
  Blocked = 0x401,
};
ThreadStatus status_of(Ref java_thread);
void set_status(Ref java_thread, ThreadStatus status);  // Ignores null.

bool is_interrupted(const Thread& thread);
// Throws what Thread.stop sent, or else clears the interrupt and throws InterruptedException if there is one.
Result<void> check_interrupt(Thread& thread, const char* message = nullptr);
// Call after setting the Java object's flag or a stop_exception.
void wake_for_interrupt(Thread& target);

// For a signal handler: the running thread touched a mapped file past its end. It throws InternalError at its next
// poll, as if Thread.stop had sent one.
void note_memory_fault(Thread& thread);

Result<void> sleep(Thread& thread, int64_t nanoseconds);
Result<void> park(Thread& thread, Deadline deadline);

}  // namespace ijen

#include "runtime/blocking.h"

#include <sched.h>

#include <optional>

#include "runtime/contention.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/thread_fields.h"
#include "runtime/world.h"

namespace ijen {
namespace {

constinit PlatformThreadField status_field{"threadStatus"};
constinit KnownField park_blocker_field{"java/lang/Thread", "parkBlocker"};
constinit KnownField interrupted_field{"java/lang/Thread", "interrupted"};

bool awaits_unfair_lock(const Thread& thread) {
  Ref blocker = park_blocker_field.get(thread.java_thread);
  return blocker && class_of(blocker).name == "java/util/concurrent/locks/ReentrantLock$NonfairSync";
}

std::atomic_ref<bool> interrupt_flag(const Thread& thread) {
  return std::atomic_ref(*thread.java_thread.field<bool>(interrupted_field.offset()));
}

}  // namespace

ThreadStatus status_of(Ref java_thread) { return status_field.get<ThreadStatus>(java_thread); }

void set_status(Ref java_thread, ThreadStatus status) {
  if (java_thread) status_field.set(java_thread, status);
}

bool is_interrupted(const Thread& thread) {
  return thread.stop_exception || (thread.java_thread && interrupt_flag(thread).load());
}

Result<void> check_interrupt(Thread& thread, const char* message) {
  if (!is_interrupted(thread)) return {};
  TRY(thread.deliver_stop());
  interrupt_flag(thread).store(false);
  constexpr std::string_view kName = "java/lang/InterruptedException";
  return message != nullptr ? throw_new(thread, kName, message) : throw_new(thread, kName);
}

void wake_for_interrupt(Thread& target) {
  target.park_permit.give();
  target.wakeup.give();
}

// A signal handler cannot allocate, so a mirror, which is no Throwable and never moves, stands for the error.
void note_memory_fault(Thread& thread) {
  if (!thread.stop_exception) thread.stop_exception = core.throwable->mirror;
  thread.stack_limit.store(Thread::kPollRequested);
}

Result<void> Thread::deliver_stop() {
  if (!stop_exception) return {};
  Ref throwable = stop_exception;
  stop_exception = {};
  World::lower_limit(*this);
  if (throwable != core.throwable->mirror) return throw_object(*this, throwable);
  return throw_new(*this, "java/lang/InternalError", "a fault occurred in an unsafe memory access operation");
}

Result<void> sleep(Thread& thread, int64_t nanoseconds) {
  if (nanoseconds < 0) return throw_new(thread, "java/lang/IllegalArgumentException", "timeout value is negative");
  if (nanoseconds == 0) {
    SafeRegion region(thread);
    sched_yield();
  } else {
    Deadline deadline = Deadline::after_nanoseconds(nanoseconds);
    ++thread.waited_count;
    set_status(thread.java_thread, ThreadStatus::Sleeping);
    for (bool woken = true; woken && !is_interrupted(thread);) {
      SafeRegion region(thread);
      woken = thread.wakeup.take(deadline);
    }
    set_status(thread.java_thread, ThreadStatus::Runnable);
  }
  thread.poll();  // It may have been suspended meanwhile.
  return check_interrupt(thread, "sleep interrupted");
}

Result<void> park(Thread& thread, Deadline deadline) {
  if (!thread.park_permit.try_take() && !is_interrupted(thread)) {
    ++thread.waited_count;
    bool timed = deadline.nanoseconds != Deadline::kNever;
    set_status(thread.java_thread, timed ? ThreadStatus::TimedParked : ThreadStatus::Parked);
    {
      std::optional<Contention> contention;
      if (!timed && awaits_unfair_lock(thread)) contention.emplace();
      SafeRegion region(thread);
      thread.park_permit.take_soon(deadline);
      if (contention) contention->give_way();
    }
    set_status(thread.java_thread, ThreadStatus::Runnable);
  }
  thread.poll();
  return thread.deliver_stop();
}

}  // namespace ijen

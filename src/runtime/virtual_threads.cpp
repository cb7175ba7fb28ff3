#include "runtime/virtual_threads.h"

#include "runtime/known.h"

namespace ijen {
namespace {

constexpr std::string_view kVirtualThread = "java/lang/VirtualThread";
constinit KnownField continuation_field{kVirtualThread, "cont"};
constinit KnownField state_field{kVirtualThread, "state"};
constinit KnownField timeout_field{kVirtualThread, "timeout"};
constinit KnownField notified_field{kVirtualThread, "notified"};
constinit KnownField is_listed_field{kVirtualThread, "onWaitingList"};
constinit KnownField next_field{kVirtualThread, "next"};

// The values of VirtualThread.state where threads unmount at monitors.
enum class State : int32_t {
  New = 0,
  Parked = 4,
  Pinned = 5,
  TimedParked = 7,
  TimedPinned = 8,
  Blocking = 12,
  Blocked = 13,
  Waiting = 15,
  Wait = 16,
  TimedWaiting = 17,
  TimedWait = 18,
  Terminated = 99,
};
constexpr int32_t kSuspended = 0x100;  // While another thread reads its stack.

constinit Mutex list_lock;
constinit Ref threads_to_unblock;
constinit Permit list_has_threads;

template <class T>
std::atomic_ref<T> shared(KnownField& field, Ref virtual_thread) {
  return std::atomic_ref(*virtual_thread.field<T>(field.offset()));
}

}  // namespace

bool is_virtual_thread(Ref java_thread) { return class_of(java_thread).name == kVirtualThread; }

Ref continuation_of(Ref virtual_thread) { return continuation_field.get(virtual_thread); }

ThreadStatus status_of_virtual(Ref virtual_thread) {
  switch (static_cast<State>(state_field.get<int32_t>(virtual_thread) & ~kSuspended)) {
    case State::New: return ThreadStatus::New;
    case State::Parked:
    case State::Pinned: return ThreadStatus::Parked;
    case State::TimedParked:
    case State::TimedPinned: return ThreadStatus::TimedParked;
    case State::Blocking:
    case State::Blocked: return ThreadStatus::Blocked;
    case State::Wait: return ThreadStatus::Waiting;
    case State::TimedWait: return ThreadStatus::TimedWaiting;
    case State::Terminated: return ThreadStatus::Terminated;
    default: return ThreadStatus::Runnable;
  }
}

void mark_blocking(Ref virtual_thread) {
  shared<State>(state_field, virtual_thread).store(State::Blocking, std::memory_order_release);
}

void mark_waiting(Ref virtual_thread, int64_t milliseconds) {
  notified_field.set(virtual_thread, false);
  timeout_field.set(virtual_thread, milliseconds);
  State state = milliseconds == 0 ? State::Waiting : State::TimedWaiting;
  shared<State>(state_field, virtual_thread).store(state, std::memory_order_release);
}

// A thread that is still on its way out sets its state and then reads the flag, so one of the two sees the other.
void mark_notified(Ref virtual_thread) {
  shared<bool>(notified_field, virtual_thread).store(true);
  State state = shared<State>(state_field, virtual_thread).load();
  if (state == State::Wait || state == State::TimedWait) {
    shared<State>(state_field, virtual_thread).compare_exchange_strong(state, State::Blocked);
  }
}

// The unblocker lowers the flag before it acts, so a thread that is listed already needs nothing more.
void unblock(Ref virtual_thread) {
  if (shared<bool>(is_listed_field, virtual_thread).exchange(true)) return;
  {
    MutexLock lock(list_lock);
    next_field.set(virtual_thread, std::exchange(threads_to_unblock, virtual_thread));
  }
  list_has_threads.give();
}

Ref take_threads_to_unblock(Thread& thread) {
  while (true) {
    {
      MutexLock lock(list_lock);
      if (threads_to_unblock) return std::exchange(threads_to_unblock, Ref());
    }
    SafeRegion region(thread);
    list_has_threads.take_soon();
  }
}

void visit_threads_to_unblock(SlotVisitor visitor) { visitor(threads_to_unblock); }

}  // namespace ijen

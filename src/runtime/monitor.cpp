#include "runtime/monitor.h"

#include <cstdlib>
#include <cstring>

#include "base/check.h"
#include "base/native_memory.h"
#include "heap/identity_hash.h"
#include "runtime/blocking.h"
#include "runtime/contention.h"
#include "runtime/continuation.h"
#include "runtime/exceptions.h"
#include "runtime/monitor_queues.h"
#include "runtime/virtual_threads.h"

// Why no thread is left asleep: while a queue to enter an object has threads, either the header is kInflated, so that
// the owner will wake one, or a woken thread is on its way and will set kInflated whether it gets the lock or not.
// Unmounted threads have a queue of their own, since one that is woken may have to wait for the very carriers that are
// blocked behind it.
namespace ijen {

struct NativeLock {
  Ref object;
  NativeLock* next;
};

namespace {

using State = MonitorWaiter::State;

using End = MonitorQueues::End;

// An OS thread's waiter.
struct BlockedThread : MonitorWaiter {
  BlockedThread(Thread& blocked, Ref awaited) : MonitorWaiter(&blocked, awaited) { blocked.waiter = this; }
  ~BlockedThread() { thread->waiter = nullptr; }
  BlockedThread(const BlockedThread&) = delete;
  BlockedThread& operator=(const BlockedThread&) = delete;
};

State entering_queue(const MonitorWaiter& waiter) {
  return waiter.thread != nullptr ? State::Entering : State::EnteringUnmounted;
}

std::atomic_ref<uint32_t> header_of(Ref object) { return std::atomic_ref(*object.field<uint32_t>(0)); }

// Loops because another thread may set the hash bits at any time.
bool change_lock_bits(Ref object, uint32_t from, uint32_t to) {
  uint32_t word = object.header_word();
  while ((word & header::kLockMask) == from) {
    if (header_of(object).compare_exchange_weak(word, (word & ~header::kLockMask) | to)) return true;
  }
  return false;
}

// Looks less and less often, since each look takes the header's cache line from the owner. A thread spins for longer
// after spinning has paid off.
bool spin_for_lock(Thread& thread, Ref object, uint32_t locked) {
  constexpr uint32_t kLeastSpins = 32, kMostSpins = 512;
  uint32_t limit = thread.lock_spins < kLeastSpins ? kLeastSpins : thread.lock_spins;
  Contention contention;
  for (uint32_t pauses = 4; pauses <= limit; pauses *= 2) {
    for (uint32_t i = 0; i < pauses; ++i) spin_pause();
    contention.give_way();
    if (change_lock_bits(object, header::kUnlocked, locked)) {
      thread.lock_spins = limit < kMostSpins ? limit * 2 : limit;
      return true;
    }
  }
  thread.lock_spins = limit / 2;
  return false;
}

// False if the lock was free after all, and is now taken.
bool queue_to_enter(MonitorWaiter& waiter, uint32_t locked, End end) {
  Ref object = waiter.object;
  MonitorQueues& queues = MonitorQueues::of(waiter.hash);
  MutexLock lock(queues.mutex);
  while ((object.header_word() & header::kLockMask) != header::kInflated) {
    if (change_lock_bits(object, header::kUnlocked, locked)) return false;
    change_lock_bits(object, header::kThinLocked, header::kInflated);
  }
  queues.add(waiter, entering_queue(waiter), end);
  return true;
}

// For a waiter that is awake. False if it is queued instead.
bool take_or_queue(Thread& thread, MonitorWaiter& waiter, End end) {
  uint32_t locked = waiter.others_entering ? header::kInflated : header::kThinLocked;
  return change_lock_bits(waiter.object, header::kUnlocked, locked) || spin_for_lock(thread, waiter.object, locked) ||
         !queue_to_enter(waiter, locked, end);
}

// The waiter is awake, or has been put in the queue to enter by a notification.
void acquire_contended(BlockedThread& waiter) {
  Thread& thread = *waiter.thread;
  for (End end = End::Back;; end = End::Front) {
    while (waiter.state.load(std::memory_order_acquire) != State::Awake) {
      SafeRegion region(thread);
      thread.wakeup.take();
    }
    if (take_or_queue(thread, waiter, end)) break;
    if (end == End::Back) ++thread.blocked_count;
    set_status(thread.java_thread, ThreadStatus::Blocked);
  }
  set_status(thread.java_thread, ThreadStatus::Runnable);
}

// The waiter may be gone as soon as this returns.
void dequeue(MonitorQueues& queues, MonitorWaiter& waiter) {
  waiter.others_entering = queues.remove(waiter);
  waiter.state.store(State::Awake, std::memory_order_release);
}

[[gnu::noinline]] void release_inflated(Ref object) {
  Thread* woken = nullptr;
  Ref unblocked;
  {
    uint32_t hash = identity_hash(object);
    MonitorQueues& queues = MonitorQueues::of(hash);
    MutexLock lock(queues.mutex);
    header_of(object).fetch_and(~header::kLockMask);
    if (MonitorWaiter* waiter = queues.first(object, hash, State::Entering)) {
      woken = waiter->thread;
      dequeue(queues, *waiter);
    }
    if (MonitorWaiter* waiter = queues.first(object, hash, State::EnteringUnmounted)) {
      unblocked = waiter->virtual_thread;
      dequeue(queues, *waiter);
    }
  }
  if (woken != nullptr) woken->wakeup.give();
  if (unblocked) unblock(unblocked);
}

void release(Ref object) {
  if (!change_lock_bits(object, header::kThinLocked, header::kUnlocked)) release_inflated(object);
}

// The search ends at a null: the one below the base, or a cover.
LockEntry* newest_entry(const Thread& thread, Ref object) {
  for (LockEntry* entry = thread.lock_top - 1; entry->object; --entry) {
    if (entry->object == object) return entry;
  }
  return nullptr;
}

// No other thread's entries, under a cover, can be of an object that this thread holds.
void set_oldest_entry_nested(Thread& thread, Ref object, uint32_t nested) {
  LockEntry* entry = thread.lock_base;
  while (entry->object != object) ++entry;
  entry->nested = nested;
}

bool holds_from_native(const Thread& thread, Ref object) {
  for (NativeLock* lock = thread.native_locks; lock != nullptr && lock->object; lock = lock->next) {
    if (lock->object == object) return true;
  }
  return false;
}

// Returns whether the thread held the lock already.
bool acquire(Thread& thread, Handle object) {
  if (change_lock_bits(object.get(), header::kUnlocked, header::kThinLocked)) return false;
  if (holds_lock(thread, object.get())) return true;
  BlockedThread waiter(thread, object.get());
  acquire_contended(waiter);
  return false;
}

// Null if the thread is pinned.
MonitorWaiter* freeze_waiter(Thread& thread, Handle object, Suspension suspension) {
  MonitorWaiter& waiter = new_virtual_waiter(thread.current_thread, object.get());
  if (freeze_at_monitor(thread, suspension, waiter)) return &waiter;
  delete_virtual_waiter(waiter);
  return nullptr;
}

// False if the thread is pinned. The lock's entry is frozen with the others, to be right when they are thawed.
bool unmount_to_enter(Thread& thread, Handle object) {
  bool keeps_registers = caller_of(thread.exit_frame).kind() == FrameKind::Optimized;
  push_lock(thread, {object.get(), 0});
  MonitorWaiter* waiter =
      freeze_waiter(thread, object, keeps_registers ? Suspension::EnterKeepingRegisters : Suspension::Enter);
  if (waiter == nullptr) {
    --thread.lock_top;
  } else if (queue_to_enter(*waiter, header::kThinLocked, End::Back)) {
    mark_blocking(thread.current_thread);
    leave_continuation(thread);
  } else {
    stay_in_continuation(thread);
  }
  return waiter != nullptr;
}

void start_waiting(MonitorWaiter& waiter) {
  MonitorQueues& queues = MonitorQueues::of(waiter.hash);
  MutexLock lock(queues.mutex);
  queues.add(waiter, State::Waiting, End::Back);
}

// False if the thread is pinned.
bool unmount_to_wait(Thread& thread, Handle object, int64_t milliseconds) {
  MonitorWaiter* waiter = freeze_waiter(thread, object, Suspension::Wait);
  if (waiter == nullptr) return false;
  mark_waiting(thread.current_thread, milliseconds);
  start_waiting(*waiter);
  release(object.get());
  leave_continuation(thread);
  return true;
}

void resize_lock_stack(Thread& thread, size_t capacity) {
  size_t depth = lock_depth(thread);
  void* old = thread.lock_base != nullptr ? thread.lock_base - 1 : nullptr;
  auto* entries = static_cast<LockEntry*>(std::realloc(old, (capacity + 1) * sizeof(LockEntry)));
  if (entries == nullptr) out_of_native_memory();
  entries[0] = {};
  thread.lock_base = entries + 1;
  thread.lock_top = thread.lock_base + depth;
  thread.lock_end = thread.lock_base + capacity;
}

Thrown throw_not_owner(Thread& thread) {
  return throw_new(thread, "java/lang/IllegalMonitorStateException", "current thread is not owner");
}

// A notified thread could not get the lock yet, so it is moved to the other queue and not woken.
Result<void> notify(Thread& thread, Ref object, bool all) {
  if (!holds_lock(thread, object)) return throw_not_owner(thread);
  if ((object.header_word() & header::kHashMask) == 0) return {};  // Nobody has ever queued for it.
  uint32_t hash = identity_hash(object);
  MonitorQueues& queues = MonitorQueues::of(hash);
  if (queues.is_empty()) return {};
  MutexLock lock(queues.mutex);
  while (MonitorWaiter* waiter = queues.first(object, hash, State::Waiting)) {
    queues.remove(*waiter);
    waiter->is_notified = true;
    queues.add(*waiter, entering_queue(*waiter), End::Back);
    if (waiter->thread != nullptr) {
      ++waiter->thread->blocked_count;
      set_status(waiter->thread->java_thread, ThreadStatus::Blocked);
    } else {
      mark_notified(waiter->virtual_thread);
    }
    change_lock_bits(object, header::kThinLocked, header::kInflated);
    if (!all) break;
  }
  return {};
}

// Does nothing if a notification came first.
void stop_waiting(MonitorWaiter& waiter) {
  if (waiter.state.load() != State::Waiting) return;
  MonitorQueues& queues = MonitorQueues::of(waiter.hash);
  MutexLock lock(queues.mutex);
  if (waiter.state.load() != State::Waiting) return;
  queues.remove(waiter);
  waiter.state.store(State::Awake, std::memory_order_relaxed);
}

void release_native_locks(Thread& thread) {
  while (thread.native_locks != nullptr && thread.native_locks->object) {
    IJEN_CHECK(monitor_exit_from_native(thread, thread.native_locks->object).ok());
  }
}

}  // namespace

bool holds_lock(const Thread& thread, Ref object) {
  return newest_entry(thread, object) != nullptr || holds_from_native(thread, object);
}

void push_lock(Thread& thread, LockEntry entry) {
  *thread.lock_top++ = entry;
  if (thread.lock_end - thread.lock_top < 2) resize_lock_stack(thread, 2 * lock_depth(thread));
}

void monitor_enter(Thread& thread, Handle object) {
  bool nested = acquire(thread, object);
  push_lock(thread, {object.get(), nested});
}

void monitor_enter_or_unmount(Thread& thread, Handle object) {
  if (!can_unmount_at_monitor(thread) || holds_lock(thread, object.get())) return monitor_enter(thread, object);
  if (spin_for_lock(thread, object.get(), header::kThinLocked)) return push_lock(thread, {object.get(), 0});
  if (!unmount_to_enter(thread, object)) monitor_enter(thread, object);
}

bool take_awaited_monitor(Thread& thread, MonitorWaiter& waiter) {
  stop_waiting(waiter);
  bool is_awake = waiter.state.load(std::memory_order_acquire) == State::Awake;
  if (is_awake && take_or_queue(thread, waiter, End::Front)) return true;
  mark_blocking(waiter.virtual_thread);
  return false;
}

bool dismiss_waiter(MonitorWaiter& waiter) {
  bool is_notified = waiter.is_notified;
  delete_virtual_waiter(waiter);
  return is_notified;
}

void stack_native_locks(Thread& thread) {
  while (thread.native_locks != nullptr && thread.native_locks->object) {
    push_lock(thread, {thread.native_locks->object, kTakenByJni});
    delete std::exchange(thread.native_locks, thread.native_locks->next);
  }
}

void unstack_native_locks(Thread& thread) {
  while (thread.lock_top[-1].nested == kTakenByJni) {
    thread.native_locks = new NativeLock{(--thread.lock_top)->object, thread.native_locks};
  }
}

void cover_locks(Thread& thread) {
  push_lock(thread, {Ref(), 1});
  thread.native_locks = new NativeLock{Ref(), thread.native_locks};
}

void uncover_locks(Thread& thread) {
  release_native_locks(thread);
  if (lock_depth(thread) == 0) return;
  --thread.lock_top;
  delete std::exchange(thread.native_locks, thread.native_locks->next);
}

Result<void> monitor_exit(Thread& thread, Ref object) {
  LockEntry* entry = newest_entry(thread, object);
  if (entry == nullptr) return throw_not_owner(thread);
  bool nested = entry->nested != 0;
  for (--thread.lock_top; entry != thread.lock_top; ++entry) entry[0] = entry[1];
  if (!nested) release(object);
  return {};
}

void release_locks(Thread& thread, size_t depth) {
  while (lock_depth(thread) > depth) {
    LockEntry entry = *--thread.lock_top;
    if (entry.nested == 0) release(entry.object);
  }
}

void monitor_enter_from_native(Thread& thread, Handle object) {
  acquire(thread, object);
  if (newest_entry(thread, object.get()) != nullptr) set_oldest_entry_nested(thread, object.get(), 1);
  thread.native_locks = new NativeLock{object.get(), thread.native_locks};
}

Result<void> monitor_exit_from_native(Thread& thread, Ref object) {
  if (!holds_from_native(thread, object)) return throw_not_owner(thread);
  NativeLock** link = &thread.native_locks;
  while ((*link)->object != object) link = &(*link)->next;
  NativeLock* lock = *link;
  *link = lock->next;
  delete lock;
  if (holds_from_native(thread, object)) return {};
  if (newest_entry(thread, object) != nullptr) {
    set_oldest_entry_nested(thread, object, 0);
  } else {
    release(object);
  }
  return {};
}

Result<void> monitor_wait(Thread& thread, Handle object, int64_t milliseconds) {
  if (milliseconds < 0) return throw_new(thread, "java/lang/IllegalArgumentException", "timeout value is negative");
  if (!holds_lock(thread, object.get())) return throw_not_owner(thread);
  TRY(check_interrupt(thread));
  if (can_unmount_at_monitor(thread) && unmount_to_wait(thread, object, milliseconds)) return {};
  Deadline deadline = milliseconds == 0 ? Deadline{} : Deadline::after_milliseconds(milliseconds);
  ++thread.waited_count;

  bool notified = false;
  {
    BlockedThread waiter(thread, object.get());
    start_waiting(waiter);
    set_status(thread.java_thread, milliseconds == 0 ? ThreadStatus::Waiting : ThreadStatus::TimedWaiting);
    release(waiter.object);
    for (bool woken = true; woken && waiter.state.load() == State::Waiting && !is_interrupted(thread);) {
      SafeRegion region(thread);
      woken = thread.wakeup.take_soon(deadline);
    }
    stop_waiting(waiter);
    acquire_contended(waiter);
    notified = waiter.is_notified;
  }
  // JLS 17.2.4: a notification must not be lost to an interrupt, so the interrupt stays pending.
  return notified ? thread.deliver_stop() : check_interrupt(thread);
}

Result<void> monitor_notify(Thread& thread, Ref object) { return notify(thread, object, false); }
Result<void> monitor_notify_all(Thread& thread, Ref object) { return notify(thread, object, true); }

Ref awaited_monitor(const Thread& thread) { return thread.waiter != nullptr ? thread.waiter->object : Ref(); }

void create_lock_stack(Thread& thread) {
  constexpr size_t kFirstCapacity = 31;
  resize_lock_stack(thread, kFirstCapacity);
}

void destroy_lock_stack(Thread& thread) { std::free(thread.lock_base - 1); }

void release_all_locks(Thread& thread) {
  release_locks(thread, 0);
  release_native_locks(thread);
}

void visit_locks(Thread& thread, SlotVisitor visitor) {
  for (LockEntry* entry = thread.lock_base; entry != thread.lock_top; ++entry) visitor(entry->object);
  for (NativeLock* lock = thread.native_locks; lock != nullptr; lock = lock->next) visitor(lock->object);
  if (thread.waiter != nullptr) visitor(thread.waiter->object);
}

}  // namespace ijen

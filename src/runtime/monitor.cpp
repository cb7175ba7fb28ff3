#include "runtime/monitor.h"

#include <cstdlib>
#include <cstring>

#include "base/check.h"
#include "runtime/blocking.h"
#include "runtime/exceptions.h"

// Why no thread is left asleep: while threads are queued to enter an object, either its header is kInflated, so that
// the owner will wake one, or a woken thread is on its way and will set kInflated whether it gets the lock or not.
namespace ijen {

// Lives on the stack of a thread that blocks or waits.
struct MonitorWaiter {
  enum class State : uint8_t { Awake, Waiting, Entering };

  MonitorWaiter(Thread& owner, Ref awaited) : thread(owner), object(awaited) { thread.waiter = this; }
  ~MonitorWaiter() { thread.waiter = nullptr; }
  MonitorWaiter(const MonitorWaiter&) = delete;
  MonitorWaiter& operator=(const MonitorWaiter&) = delete;

  Thread& thread;
  Ref object;
  std::atomic<State> state{State::Awake};  // Changed under the bucket's lock, and says which queue holds it.
  bool others_entering = false;            // As it was woken.
  MonitorWaiter* next = nullptr;
  MonitorWaiter* previous = nullptr;
};

struct NativeLock {
  Ref object;
  NativeLock* next;
};

namespace {

using State = MonitorWaiter::State;

class Queue {
 public:
  // Without the bucket's lock, this is right about threads that were added under a monitor that the caller holds.
  MonitorWaiter* first() const { return first_.load(std::memory_order_relaxed); }

  void push_back(MonitorWaiter& waiter) { link(waiter, last_, nullptr); }
  void push_front(MonitorWaiter& waiter) { link(waiter, nullptr, first()); }
  void remove(MonitorWaiter& waiter) { join(waiter.previous, waiter.next); }

 private:
  void link(MonitorWaiter& waiter, MonitorWaiter* previous, MonitorWaiter* next) {
    join(previous, &waiter);
    join(&waiter, next);
  }
  void join(MonitorWaiter* previous, MonitorWaiter* next) {
    if (previous != nullptr) {
      previous->next = next;
    } else {
      first_.store(next, std::memory_order_relaxed);
    }
    (next != nullptr ? next->previous : last_) = previous;
  }

  std::atomic<MonitorWaiter*> first_{nullptr};
  MonitorWaiter* last_ = nullptr;
};

MonitorWaiter* find_waiter(MonitorWaiter* from, Ref object) {
  while (from != nullptr && from->object != object) from = from->next;
  return from;
}

// Only running threads take the lock, and they do not poll while they hold it, so the collector needs none.
struct alignas(64) Bucket {
  Mutex mutex;
  Queue entering, waiting;
};

constexpr int kBucketBits = 7;
constinit Bucket buckets[1 << kBucketBits];

Bucket& bucket_of(Ref object) { return buckets[object.bits() * 0x9E3779B1U >> (32 - kBucketBits)]; }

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
  for (uint32_t pauses = 4; pauses <= limit; pauses *= 2) {
    for (uint32_t i = 0; i < pauses; ++i) spin_pause();
    if (change_lock_bits(object, header::kUnlocked, locked)) {
      thread.lock_spins = limit < kMostSpins ? limit * 2 : limit;
      return true;
    }
  }
  thread.lock_spins = limit / 2;
  return false;
}

// False if the lock was free after all, and is now taken.
bool queue_to_enter(MonitorWaiter& waiter, uint32_t locked, bool queued_before) {
  Ref object = waiter.object;
  Bucket& bucket = bucket_of(object);
  MutexLock lock(bucket.mutex);
  while ((object.header_word() & header::kLockMask) != header::kInflated) {
    if (change_lock_bits(object, header::kUnlocked, locked)) return false;
    change_lock_bits(object, header::kThinLocked, header::kInflated);
  }
  waiter.state.store(State::Entering, std::memory_order_relaxed);
  queued_before ? bucket.entering.push_front(waiter) : bucket.entering.push_back(waiter);
  return true;
}

// The waiter is awake, or has been put in the queue to enter by a notification.
void acquire_contended(MonitorWaiter& waiter) {
  Thread& thread = waiter.thread;
  for (bool queued_before = false;; queued_before = true) {
    while (waiter.state.load(std::memory_order_acquire) != State::Awake) {
      SafeRegion region(thread);
      thread.wakeup.take();
    }
    uint32_t locked = waiter.others_entering ? header::kInflated : header::kThinLocked;
    if (change_lock_bits(waiter.object, header::kUnlocked, locked) || spin_for_lock(thread, waiter.object, locked) ||
        !queue_to_enter(waiter, locked, queued_before)) {
      break;
    }
    if (!queued_before) ++thread.blocked_count;
    set_status(thread.java_thread, ThreadStatus::Blocked);
  }
  set_status(thread.java_thread, ThreadStatus::Runnable);
}

void release(Ref object) {
  if (change_lock_bits(object, header::kThinLocked, header::kUnlocked)) return;
  Thread* woken = nullptr;
  {
    Bucket& bucket = bucket_of(object);
    MutexLock lock(bucket.mutex);
    header_of(object).fetch_and(~header::kLockMask);
    MonitorWaiter* waiter = find_waiter(bucket.entering.first(), object);
    if (waiter == nullptr) return;
    woken = &waiter->thread;
    waiter->others_entering = find_waiter(waiter->next, object) != nullptr;
    bucket.entering.remove(*waiter);
    waiter->state.store(State::Awake, std::memory_order_release);
  }
  woken->wakeup.give();
}

LockEntry* newest_entry(const Thread& thread, Ref object) {
  for (LockEntry* entry = thread.lock_top; entry-- != thread.lock_base;) {
    if (entry->object == object) return entry;
  }
  return nullptr;
}

void set_oldest_entry_nested(Thread& thread, Ref object, uint32_t nested) {
  LockEntry* entry = thread.lock_base;
  while (entry->object != object) ++entry;
  entry->nested = nested;
}

bool holds_from_native(const Thread& thread, Ref object) {
  for (NativeLock* lock = thread.native_locks; lock != nullptr; lock = lock->next) {
    if (lock->object == object) return true;
  }
  return false;
}

// Returns whether the thread held the lock already.
bool acquire(Thread& thread, Handle object) {
  if (change_lock_bits(object.get(), header::kUnlocked, header::kThinLocked)) return false;
  if (holds_lock(thread, object.get())) return true;
  MonitorWaiter waiter(thread, object.get());
  acquire_contended(waiter);
  return false;
}

void resize_lock_stack(Thread& thread, size_t capacity) {
  size_t depth = lock_depth(thread);
  void* old = thread.lock_base != nullptr ? thread.lock_base - 1 : nullptr;
  auto* entries = static_cast<LockEntry*>(std::realloc(old, (capacity + 1) * sizeof(LockEntry)));
  IJEN_CHECK(entries != nullptr);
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
  Bucket& bucket = bucket_of(object);
  if (bucket.waiting.first() == nullptr) return {};
  MutexLock lock(bucket.mutex);
  for (MonitorWaiter* waiter = find_waiter(bucket.waiting.first(), object); waiter != nullptr;) {
    MonitorWaiter* next = all ? find_waiter(waiter->next, object) : nullptr;
    bucket.waiting.remove(*waiter);
    bucket.entering.push_back(*waiter);
    waiter->state.store(State::Entering, std::memory_order_relaxed);
    ++waiter->thread.blocked_count;
    set_status(waiter->thread.java_thread, ThreadStatus::Blocked);
    change_lock_bits(object, header::kThinLocked, header::kInflated);
    waiter = next;
  }
  return {};
}

// Returns false if a notification came first.
bool stop_waiting(MonitorWaiter& waiter) {
  if (waiter.state.load() != State::Waiting) return false;
  Bucket& bucket = bucket_of(waiter.object);
  MutexLock lock(bucket.mutex);
  if (waiter.state.load() != State::Waiting) return false;
  bucket.waiting.remove(waiter);
  waiter.state.store(State::Awake, std::memory_order_relaxed);
  return true;
}

void rehash(Queue Bucket::*queue) {
  Queue all;
  auto drain = [](Queue& from, auto destination) {
    while (MonitorWaiter* waiter = from.first()) {
      from.remove(*waiter);
      destination(*waiter).push_back(*waiter);
    }
  };
  for (Bucket& bucket : buckets) drain(bucket.*queue, [&](MonitorWaiter&) -> Queue& { return all; });
  drain(all, [&](MonitorWaiter& waiter) -> Queue& { return bucket_of(waiter.object).*queue; });
}

}  // namespace

bool holds_lock(const Thread& thread, Ref object) {
  return newest_entry(thread, object) != nullptr || holds_from_native(thread, object);
}

void monitor_enter(Thread& thread, Handle object) {
  bool nested = acquire(thread, object);
  *thread.lock_top++ = {object.get(), nested};
  if (thread.lock_end - thread.lock_top < 2) resize_lock_stack(thread, 2 * lock_depth(thread));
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
  NativeLock** link = &thread.native_locks;
  while (*link != nullptr && (*link)->object != object) link = &(*link)->next;
  NativeLock* lock = *link;
  if (lock == nullptr) return throw_not_owner(thread);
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
  Deadline deadline = milliseconds == 0 ? Deadline{} : Deadline::after_milliseconds(milliseconds);
  ++thread.waited_count;

  bool notified = false;
  {
    MonitorWaiter waiter(thread, object.get());
    {
      Bucket& bucket = bucket_of(waiter.object);
      MutexLock lock(bucket.mutex);
      waiter.state.store(State::Waiting, std::memory_order_relaxed);
      bucket.waiting.push_back(waiter);
    }
    set_status(thread.java_thread, milliseconds == 0 ? ThreadStatus::Waiting : ThreadStatus::TimedWaiting);
    release(waiter.object);
    for (bool woken = true; woken && waiter.state.load() == State::Waiting && !is_interrupted(thread);) {
      SafeRegion region(thread);
      woken = thread.wakeup.take_soon(deadline);
    }
    notified = !stop_waiting(waiter);
    acquire_contended(waiter);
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
  while (thread.native_locks != nullptr) IJEN_CHECK(monitor_exit_from_native(thread, thread.native_locks->object).ok());
}

void visit_locks(Thread& thread, SlotVisitor visitor) {
  for (LockEntry* entry = thread.lock_base; entry != thread.lock_top; ++entry) visitor(entry->object);
  for (NativeLock* lock = thread.native_locks; lock != nullptr; lock = lock->next) visitor(lock->object);
  if (thread.waiter != nullptr) visitor(thread.waiter->object);
}

void rehash_monitors() {
  rehash(&Bucket::entering);
  rehash(&Bucket::waiting);
}

}  // namespace ijen

#include "runtime/safepoint.h"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/check.h"
#include "runtime/observer.h"
#include "runtime/world.h"

namespace ijen {
namespace {

// Held throughout a safepoint, and to change the list.
constinit VmMutex world_lock;
Thread* first_thread = nullptr;
std::atomic<Thread*> stopping_thread{nullptr};

std::atomic<uint32_t> stopped{0};
std::atomic<uint32_t> held_threads{0};  // Those that wait for `stopped` to fall.
constinit Permit someone_became_safe;

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

bool is_stopper(const Thread* thread) { return thread != nullptr && stopping_thread.load() == thread; }

uintptr_t limit_for(const Thread& thread) {
  return thread.suspended.load() != 0 || thread.stop_exception ? Thread::kPollRequested : thread.real_stack_limit;
}

void wait_until_safe(const Thread& thread) {
  constexpr int kSpins = 200;
  constexpr int64_t kNapNanoseconds = 200'000;
  for (int spins = 0; !thread.in_safe_region(); ++spins) {
    if (spins < kSpins) {
      spin_pause();
    } else {
      someone_became_safe.take(Deadline::after_nanoseconds(kNapNanoseconds));
    }
  }
}

// The thread that has stopped the world holds the lock already.
void with_thread_list(Thread& thread, FunctionRef<void()> action) {
  if (is_stopper(&thread)) return action();
  VmLock lock(thread, world_lock);
  action();
}

}  // namespace

// Registering is instant only while the process has one thread, as a launcher has when it loads the VM. A sandbox may
// forbid the call.
const bool Thread::stopper_fences_for_all_ = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);

void World::add(Thread* adder, Thread& added, FunctionRef<void(Thread&)> prepare) {
  auto link = [&] {
    prepare(added);
    if (stopped.load() != 0) added.stack_limit.store(Thread::kPollRequested);
    added.next_ = first_thread;
    if (first_thread != nullptr) first_thread->previous_ = &added;
    first_thread = &added;
  };
  with_thread_list(adder != nullptr ? *adder : added, link);
}

void World::remove(Thread& remover, Thread& removed) {
  with_thread_list(remover, [&] {
    (removed.previous_ != nullptr ? removed.previous_->next_ : first_thread) = removed.next_;
    if (removed.next_ != nullptr) removed.next_->previous_ = removed.previous_;
    // After stop_world_forever the lock stays taken, but this Thread's memory may serve another thread.
    if (is_stopper(&removed)) stopping_thread.store(nullptr);
  });
}

void World::for_each(FunctionRef<void(Thread&)> visit) {
  for (Thread* thread = first_thread; thread != nullptr; thread = thread->next_) visit(*thread);
}

void World::stop(Thread& stopper) {
  world_lock.lock(stopper);
  // Threads held by the last safepoint get going first, or a run of safepoints would starve them.
  while (held_threads.load() != 0) sched_yield();
  stopping_thread.store(&stopper);
  stopped.store(1);
  for_each([&](Thread& thread) {
    if (&thread != &stopper) thread.stack_limit.store(Thread::kPollRequested, std::memory_order_relaxed);
  });
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (Thread::stopper_fences_for_all_) IJEN_CHECK(membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED));
  for_each([&](Thread& thread) {
    if (&thread != &stopper) wait_until_safe(thread);
  });
}

void World::resume() {
  for_each([](Thread& thread) { thread.stack_limit.store(limit_for(thread), std::memory_order_release); });
  stopping_thread.store(nullptr);
  stopped.store(0);
  if (held_threads.load() != 0) futex_wake_all(stopped);
  world_lock.unlock();
}

void World::lower_limit(Thread& thread) {
  thread.stack_limit.store(limit_for(thread));
  // A safepoint that is just ending can leave the limit raised here, until the next poll lowers it.
  if (stopped.load() != 0) thread.stack_limit.store(Thread::kPollRequested);
}

void Thread::announce_safe() { someone_became_safe.give(); }

void Thread::wait_for_world() {
  if (is_stopper(this)) return;
  while (stopped.load() != 0) {
    held_threads.fetch_add(1);
    is_safe_.store(1);
    announce_safe();
    while (stopped.load() != 0) futex_wait(stopped, 1);
    is_safe_.store(0);
    held_threads.fetch_sub(1);
  }
  World::lower_limit(*this);
}

void Thread::answer_poll() {
  wait_for_world();
  while (suspended.load() != 0 && !is_stopper(this)) {
    SafeRegion region(*this);
    futex_wait(suspended, 1);
  }
}

void with_world_stopped(Thread& thread, FunctionRef<void()> action) {
  if (is_stopper(&thread)) return action();
  World::stop(thread);
  action();
  World::resume();
}

void stop_world_forever(Thread& thread) {
  if (!is_stopper(&thread)) World::stop(thread);
  if (observer != nullptr) observer->ended(thread);
}

void for_each_thread(FunctionRef<void(Thread&)> visit) { World::for_each(visit); }

void VmMutex::lock_contended(Thread& thread) {
  SafeRegion region(thread);
  mutex_.lock();
}

void VmMutex::wait(Thread& thread, Deadline deadline) {
  waiters_.fetch_add(1);
  uint32_t seen = notifications_.load();
  mutex_.unlock();
  {
    SafeRegion region(thread);
    futex_wait(notifications_, seen, deadline);
  }
  waiters_.fetch_sub(1);
  lock(thread);
}

void VmMutex::notify_all() {
  notifications_.fetch_add(1);
  if (waiters_.load() != 0) futex_wake_all(notifications_);
}

}  // namespace ijen

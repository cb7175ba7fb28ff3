#pragma once

#include "base/function_ref.h"
#include "runtime/thread.h"

// [DESIGN] Safepoints
// A thread is either running, and then polls often, or in a safe region. To stop the world a thread raises every other
// stack limit and waits until each thread is safe; one that fails a poll makes itself safe. Leaving a safe region is a
// store followed by a poll, and the requester makes every processor fence (membarrier) before it looks, so either the
// leaver sees the request or the requester sees it running. Calls to and from native code thus pay for no fence.
// Entering is a plain store too: the requester may miss that wake-up, so it sleeps only briefly.
namespace ijen {

// Runs `action` on the calling thread while every other thread is stopped at a poll or is in a safe region. Another
// thread's action, a collection included, may run first. An action may call this again.
void with_world_stopped(Thread& thread, FunctionRef<void()> action);

// Only inside such an action.
void for_each_thread(FunctionRef<void(Thread&)> visit);

// For the end of the process: every other thread blocks for good when it next polls or leaves a safe region.
void stop_world_forever(Thread& thread);

// Starts a VM-internal OS thread, which has a Thread but no java.lang.Thread and does not keep the VM alive.
// The caller is attached and running, and this may wait for a safepoint. `body` starts out running too.
// False if the OS refuses.
bool start_service_thread(const char* name, void (*body)(Thread&));

// A lock that may be held across safepoints: waiting for it is a safe region. A lock that never is can be a std::mutex.
class VmMutex {
 public:
  void lock(Thread& thread) {
    if (!mutex_.try_lock()) lock_contended(thread);
  }
  void unlock() { mutex_.unlock(); }
  void wait(Thread& thread, Deadline deadline = {});  // May wake for no reason.
  void notify_all();                                  // With or without the lock.

 private:
  void lock_contended(Thread& thread);

  Mutex mutex_;
  std::atomic<uint32_t> notifications_{0};
  std::atomic<uint32_t> waiters_{0};
};

class VmLock {
 public:
  VmLock(Thread& thread, VmMutex& mutex) : mutex_(mutex) { mutex.lock(thread); }
  ~VmLock() { mutex_.unlock(); }
  VmLock(const VmLock&) = delete;
  VmLock& operator=(const VmLock&) = delete;

 private:
  VmMutex& mutex_;
};

}  // namespace ijen

#pragma once

#include "base/function_ref.h"
#include "runtime/thread.h"

namespace ijen {

// Runs `action` on the calling thread while every other thread is stopped at a poll or is in a safe region. Another
// thread's action, a collection included, may run first. An action may call this again.
void with_world_stopped(Thread& thread, FunctionRef<void()> action);

// Only inside such an action.
void for_each_thread(FunctionRef<void(Thread&)> visit);

// Starts a VM-internal OS thread, which has a Thread but no java.lang.Thread and does not keep the VM alive.
void start_service_thread(const char* name, void (*body)(Thread&));

// A lock that may be held across safepoints: waiting for it is a safe region. A lock that never is can be a std::mutex.
class VmMutex {
 public:
  void lock(Thread& thread);
  void unlock();
  void wait(Thread& thread);  // May wake for no reason.
  void notify_all();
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

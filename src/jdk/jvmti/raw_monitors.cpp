// Agents' own locks. Their callers are in native code, or are not attached at all, so they may simply block.
#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "jdk/jvmti/environment.h"

namespace ijen::jvmti {
namespace {

class RawMonitor {
 public:
  jvmtiError enter() {
    if (!is_mine()) mutex_.lock();
    owner_ = pthread_self();
    ++entries_;
    return JVMTI_ERROR_NONE;
  }

  jvmtiError exit() {
    if (--entries_ != 0) return JVMTI_ERROR_NONE;
    owner_ = 0;
    mutex_.unlock();
    return JVMTI_ERROR_NONE;
  }

  jvmtiError wait(jlong milliseconds) {
    int entries = std::exchange(entries_, 0);
    owner_ = 0;
    std::unique_lock lock(mutex_, std::adopt_lock);
    constexpr jlong kForever = jlong{1} << 40;  // More would overflow the clock.
    notified_.wait_for(lock, std::chrono::milliseconds(milliseconds > 0 ? std::min(milliseconds, kForever) : kForever));
    static_cast<void>(lock.release());
    owner_ = pthread_self();
    entries_ = entries;
    return JVMTI_ERROR_NONE;
  }

  template <bool kAll>
  jvmtiError notify() {
    kAll ? notified_.notify_all() : notified_.notify_one();
    return JVMTI_ERROR_NONE;
  }

  bool is_mine() const { return owner_ == pthread_self(); }
  bool is_free() const { return owner_ == 0; }

 private:
  std::mutex mutex_;
  std::condition_variable notified_;
  std::atomic<pthread_t> owner_{0};
  int entries_ = 0;
};

RawMonitor* monitor_of(jrawMonitorID id) { return reinterpret_cast<RawMonitor*>(id); }

template <auto kOperation, class... Types>
jvmtiError as_owner(jvmtiEnv* /*env*/, jrawMonitorID id, Types... arguments) {
  if (id == nullptr) return JVMTI_ERROR_INVALID_MONITOR;
  return monitor_of(id)->is_mine() ? (monitor_of(id)->*kOperation)(arguments...) : JVMTI_ERROR_NOT_MONITOR_OWNER;
}

jvmtiError destroy(jvmtiEnv* /*env*/, jrawMonitorID id) {
  RawMonitor* monitor = monitor_of(id);
  if (monitor == nullptr) return JVMTI_ERROR_INVALID_MONITOR;
  while (monitor->is_mine()) monitor->exit();
  if (!monitor->is_free()) return JVMTI_ERROR_NOT_MONITOR_OWNER;
  delete monitor;
  return JVMTI_ERROR_NONE;
}

}  // namespace

void add_monitor_functions(Functions& table) {
  table.CreateRawMonitor = [](jvmtiEnv*, const char* name, jrawMonitorID* place) {
    if (name == nullptr || place == nullptr) return JVMTI_ERROR_NULL_POINTER;
    return give(place, reinterpret_cast<jrawMonitorID>(new RawMonitor));
  };
  table.DestroyRawMonitor = destroy;
  table.RawMonitorEnter = [](jvmtiEnv*, jrawMonitorID id) {
    return id != nullptr ? monitor_of(id)->enter() : JVMTI_ERROR_INVALID_MONITOR;
  };
  table.RawMonitorExit = as_owner<&RawMonitor::exit>;
  table.RawMonitorWait = as_owner<&RawMonitor::wait>;
  table.RawMonitorNotify = as_owner<&RawMonitor::notify<false>>;
  table.RawMonitorNotifyAll = as_owner<&RawMonitor::notify<true>>;
}

}  // namespace ijen::jvmti

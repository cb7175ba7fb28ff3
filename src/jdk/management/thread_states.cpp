#include "jdk/management/thread_states.h"

#include <algorithm>
#include <ctime>
#include <unordered_set>

#include "heap/heap.h"
#include "jdk/java_threads.h"
#include "runtime/collection.h"
#include "runtime/monitor.h"
#include "runtime/safepoint.h"
#include "runtime/stack_view.h"
#include "runtime/thread_fields.h"

namespace ijen::management {
namespace {

constexpr int32_t kParked = 0x200, kBlocked = 0x400;  // Bits of Thread.threadStatus.

constexpr std::string_view kSynchronizer = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
constinit KnownField thread_id{"java/lang/Thread", "tid"};
constinit PlatformThreadField thread_status{"threadStatus"};
constinit KnownField park_blocker{"java/lang/Thread", "parkBlocker"};
constinit KnownClass synchronizer_class{kSynchronizer};
constinit KnownField synchronizer_owner{kSynchronizer, "exclusiveOwnerThread"};

bool is_synchronizer(Ref object) {
  Class* type = synchronizer_class.if_loaded();
  return type != nullptr && is_instance(object, *type);
}

}  // namespace

int64_t id_of(Ref java_thread) { return thread_id.get<int64_t>(java_thread); }

std::vector<Thread*> live_threads() {
  std::vector<Thread*> threads;
  for_each_thread([&](Thread& each) {
    if (each.java_thread && vm_thread_of(each.java_thread) == &each) threads.push_back(&each);
  });
  std::sort(threads.begin(), threads.end(), [](Thread* a, Thread* b) { return id_of(*a) < id_of(*b); });
  return threads;
}

int64_t time_of(const Thread& thread, bool with_system_time) {
  if (thread.os_id == 0) return 0;
  // Linux names a thread's clocks after its id. The low bits choose all of its time, or its time in user mode.
  auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread.os_id) << 3 | (with_system_time ? 6 : 5));
  timespec time;
  return clock_gettime(clock, &time) == 0 ? time.tv_sec * 1'000'000'000 + time.tv_nsec : -1;
}

Ref awaited_object(const Thread& thread) {
  bool is_parked = (thread_status.get<int32_t>(thread.java_thread) & kParked) != 0;
  return is_parked ? park_blocker.get(thread.java_thread) : awaited_monitor(thread);
}

Ref awaited_owner(const Thread& waiter) {
  Ref object = awaited_object(waiter), owner;
  if (!awaited_monitor(waiter)) return is_synchronizer(object) ? synchronizer_owner.get(object) : owner;
  for_each_thread([&](Thread& each) {
    if (awaited_monitor(each) != object && holds_lock(each, object)) owner = each.current_thread;
    if (carried_entry(each) == nullptr) return;
    for (OwnedMonitor monitor : StackView::of_platform_thread(each).monitors()) {
      if (monitor.object == object) owner = each.java_thread;
    }
  });
  return owner;
}

// Only a synchronizer knows its owner, and only the old generation can be searched for them.
void for_each_owned_synchronizer(Thread& thread, FunctionRef<void(Ref, Ref)> visit) {
  collect_garbage(thread);
  for_each_old_object([&](Ref object) {
    if (Ref owner = is_synchronizer(object) ? synchronizer_owner.get(object) : Ref()) visit(object, owner);
  });
}

std::vector<std::vector<Thread*>> find_deadlocks(bool on_monitors_only) {
  int32_t stuck = on_monitors_only ? kBlocked : kBlocked | kParked;
  auto blocker_of = [&](const Thread& waiter) -> Thread* {
    Ref owner = (thread_status.get<int32_t>(waiter.java_thread) & stuck) != 0 ? awaited_owner(waiter) : Ref();
    return owner ? vm_thread_of(owner) : nullptr;
  };
  std::vector<std::vector<Thread*>> cycles;
  std::unordered_set<Thread*> seen;
  for (Thread* next : live_threads()) {
    std::vector<Thread*> path;
    for (; next != nullptr && seen.insert(next).second; next = blocker_of(*next)) path.push_back(next);
    if (auto start = std::ranges::find(path, next); start != path.end()) cycles.emplace_back(start, path.end());
  }
  return cycles;
}

}  // namespace ijen::management

#include <algorithm>
#include <vector>

#include "jdk/java_threads.h"
#include "jdk/management/beans.h"
#include "jdk/management/thread_states.h"
#include "jdk/reflection.h"
#include "runtime/allocation.h"
#include "runtime/blocking.h"
#include "runtime/calls.h"
#include "runtime/collection.h"
#include "runtime/monitor.h"
#include "runtime/safepoint.h"
#include "runtime/stack_trace.h"
#include "runtime/stack_view.h"
#include "runtime/thread_fields.h"
#include "runtime/unloading.h"

namespace ijen::management {
namespace {

// Bits of Thread.threadStatus, and two that ThreadInfo adds.
constexpr int32_t kRunnable = 0x4, kSuspended = 0x10'0000, kInNative = 0x40'0000;

constinit KnownClass thread_class{"java/lang/Thread"};
constinit PlatformThreadField thread_status{"threadStatus"};
constinit KnownClass info_class{"java/lang/management/ThreadInfo"};
constinit KnownMethod info_constructor{
    "java/lang/management/ThreadInfo", "<init>",
    "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;[Ljava/lang/Object;"
    "[I[Ljava/lang/Object;)V"};

// The functions from here to the end of Snapshot need the world stopped, unless they are about the current thread.

// Null for each id that is not a live thread's.
std::vector<Thread*> threads_with(std::span<const int64_t> ids) {
  std::vector<Thread*> live = live_threads(), found;
  for (int64_t id : ids) {
    auto place = std::partition_point(live.begin(), live.end(), [&](Thread* each) { return id_of(*each) < id; });
    found.push_back(place != live.end() && id_of(**place) == id ? *place : nullptr);
  }
  return found;
}

std::span<int64_t> longs_of(Handle array) { return {array->elements<int64_t>(), static_cast<size_t>(array->length())}; }

struct Detail {
  int32_t depth;
  bool with_monitors = false, with_synchronizers = false;
};

// One thread at one moment. Its references are local references of the thread that took it.
struct Snapshot {
  Snapshot() = default;
  Snapshot(Thread& thread, const Thread& subject, Detail detail)
      : java_thread(new_local_reference(thread, subject.java_thread)),
        lock(new_local_reference(thread, awaited_object(subject))),
        lock_owner(new_local_reference(thread, awaited_owner(subject))),
        status(thread_status.get<int32_t>(subject.java_thread)),
        blocked_count(static_cast<int64_t>(subject.blocked_count)),
        waited_count(static_cast<int64_t>(subject.waited_count)),
        frames(StackView::of_platform_thread(subject).frames(detail.depth < 0 ? SIZE_MAX : detail.depth)) {
    for (JavaFrame frame : frames) pins.add(*frame.method->holder);
    std::vector<JavaFrame> top = StackView::of_platform_thread(subject).frames(1);
    // These beans know only platform threads. To them a carrier waits for its virtual thread, as for a lock that it
    // owns.
    if (subject.current_thread != subject.java_thread) {
      lock = lock_owner = new_local_reference(thread, subject.current_thread);
      status = static_cast<int32_t>(ThreadStatus::Waiting);
    }
    if (subject.suspended != 0) status |= kSuspended;
    if ((status & kRunnable) != 0 && &subject != &thread && !top.empty() && top[0].method->kind == MethodKind::Native &&
        top[0].method->native_code != nullptr) {
      status |= kInNative;
    }
    if (!detail.with_monitors) return;
    for (auto [object, depth] : StackView::of_platform_thread(subject).monitors()) {
      if (depth >= static_cast<int32_t>(frames.size())) break;
      monitors.push_back(new_local_reference(thread, object));
      monitor_depths.push_back(depth);
    }
  }

  jobject java_thread = nullptr, lock = nullptr, lock_owner = nullptr;
  int32_t status = 0;
  int64_t blocked_count = 0, waited_count = 0;
  std::vector<JavaFrame> frames;
  std::vector<jobject> monitors, synchronizers;
  std::vector<int32_t> monitor_depths;
  ClassPins pins;
};

std::vector<Snapshot> take_snapshots(Thread& thread, Handle ids, Detail detail) {
  std::vector<Snapshot> snapshots;
  with_world_stopped(thread, [&] {
    for (Thread* subject : ids ? threads_with(longs_of(ids)) : live_threads()) {
      snapshots.push_back(subject != nullptr ? Snapshot(thread, *subject, detail) : Snapshot());
    }
    if (!detail.with_synchronizers) return;
    for_each_owned_synchronizer(thread, [&](Ref object, Ref owner) {
      for (Snapshot& snapshot : snapshots) {
        if (ref_of(snapshot.java_thread) != owner) continue;
        snapshot.synchronizers.push_back(new_local_reference(thread, object));
      }
    });
  });
  return snapshots;
}

Result<Ref> array_of(Thread& thread, Class& component, const std::vector<jobject>& objects) {
  Ref array = TRY(new_object_array(thread, component, static_cast<int32_t>(objects.size())));
  for (size_t i = 0; i < objects.size(); ++i) array.set_element(i, ref_of(objects[i]));
  return array;
}

Result<Ref> new_thread_info(Thread& thread, const Snapshot& snapshot) {
  if (snapshot.java_thread == nullptr) return Ref();
  constexpr int64_t kNotMeasured = -1;
  Root trace(thread, TRY(new_stack_trace(thread, snapshot.frames)));
  Root monitors(thread, TRY(array_of(thread, *core.object, snapshot.monitors)));
  Root synchronizers(thread, TRY(array_of(thread, *core.object, snapshot.synchronizers)));
  Root depths(thread, TRY(new_primitive_array(thread, Kind::Int, monitors->length())));
  std::copy(snapshot.monitor_depths.begin(), snapshot.monitor_depths.end(), depths->elements<int32_t>());
  Root info(thread, TRY(new_instance(thread, *TRY(info_class.initialized(thread)))));
  TRY(call_method(thread, info_constructor, info, handle_of(snapshot.java_thread), snapshot.status,
                  handle_of(snapshot.lock), handle_of(snapshot.lock_owner), snapshot.blocked_count, kNotMeasured,
                  snapshot.waited_count, kNotMeasured, trace, monitors, depths, synchronizers));
  return info.get();
}

Result<void> fill_infos(Thread& thread, const std::vector<Snapshot>& snapshots, Handle infos) {
  for (size_t i = 0; i < snapshots.size(); ++i) TRY(set_result(infos, i, new_thread_info(thread, snapshots[i])));
  return {};
}

using Measure = FunctionRef<int64_t(const Thread&)>;

int64_t measure_one(Thread& thread, int64_t id, Measure measure) {
  if (id == 0 || id == id_of(thread)) return measure(thread);
  int64_t result = -1;
  with_world_stopped(thread, [&] {
    if (Thread* subject = threads_with({&id, 1}).front()) result = measure(*subject);
  });
  return result;
}

void measure_each(Thread& thread, Handle ids, Handle results, Measure measure) {
  with_world_stopped(thread, [&] {
    int64_t* result = results->elements<int64_t>();
    for (Thread* subject : threads_with(longs_of(ids))) *result++ = subject != nullptr ? measure(*subject) : -1;
  });
}

constexpr auto kAllocated = [](const Thread& subject) { return static_cast<int64_t>(bytes_allocated_by(subject)); };

}  // namespace

int64_t allocated_bytes(Thread& thread, jlong id) { return measure_one(thread, id, kAllocated); }

void allocated_bytes_of_each(Thread& thread, Handle ids, Handle results) {
  measure_each(thread, ids, results, kAllocated);
}

int64_t total_allocated_bytes(Thread& thread) {
  uint64_t total = 0;
  with_world_stopped(thread, [&] { total = bytes_allocated_in_all(); });
  return static_cast<int64_t>(total);
}

int64_t processor_time(Thread& thread, jlong id, jboolean with_system_time) {
  return measure_one(thread, id, [&](const Thread& subject) { return time_of(subject, with_system_time != 0); });
}

void processor_time_of_each(Thread& thread, Handle ids, Handle results, jboolean with_system_time) {
  measure_each(thread, ids, results, [&](const Thread& subject) { return time_of(subject, with_system_time != 0); });
}

int64_t optimizer_time(Thread& thread) {
  int64_t total = 0;
  with_world_stopped(thread, [&] {
    for_each_thread([&](Thread& each) {
      if (each.service_name != nullptr && each.service_name == std::string_view("Optimizer"))
        total += time_of(each, true);
    });
  });
  return total;
}

Result<void> fill_thread_infos(Thread& thread, Handle ids, jint depth, Handle infos) {
  return fill_infos(thread, take_snapshots(thread, ids, {depth}), infos);
}

Result<Ref> dump_threads(Thread& thread, Handle ids, jboolean with_monitors, jboolean with_synchronizers, jint depth) {
  std::vector<Snapshot> snapshots = take_snapshots(thread, ids, {depth, with_monitors != 0, with_synchronizers != 0});
  Class* type = TRY(info_class.load(thread));
  Root infos(thread, TRY(new_object_array(thread, *type, static_cast<int32_t>(snapshots.size()))));
  TRY(fill_infos(thread, snapshots, infos));
  return infos.get();
}

Result<Ref> deadlocked_threads(Thread& thread, jboolean on_monitors_only) {
  std::vector<jobject> deadlocked;
  with_world_stopped(thread, [&] {
    for (const std::vector<Thread*>& cycle : find_deadlocks(on_monitors_only != 0)) {
      for (const Thread* each : cycle) deadlocked.push_back(new_local_reference(thread, each->java_thread));
    }
  });
  if (deadlocked.empty()) return Ref();
  return array_of(thread, *TRY(thread_class.load(thread)), deadlocked);
}

}  // namespace ijen::management

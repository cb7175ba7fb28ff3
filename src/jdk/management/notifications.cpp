// Tells the listeners of the collectors' beans about each collection, on a thread of its own.
#include <deque>

#include "heap/log.h"
#include "jdk/java_threads.h"
#include "jdk/management/beans.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"
#include "runtime/exceptions.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

namespace ijen::management {
namespace {

constexpr size_t kLongestBacklog = 1000;  // A listener that falls further behind misses some.

constinit KnownMethod name_of{"sun/management/MemoryManagerImpl", "getName", "()Ljava/lang/String;"};
constinit KnownMethod last_info{kExtendedCollector, "getLastGcInfo", "()Lcom/sun/management/GcInfo;"};
constinit KnownMethod notify{kExtendedCollector, "createGCNotification",
                             "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V"};

struct Collection {
  Extent extent;
  Cause cause;
  CollectorStatistics statistics;
};

// Only running threads and the stopper of the world touch these, and only one thread takes from the backlog.
struct Notifier {
  Ref* beans[2] = {ClassLoader::boot().arena.new_root(Ref()), ClassLoader::boot().arena.new_root(Ref())};
  std::deque<Collection> backlog;
  Permit has_work;
  void (*earlier_listener)(Extent, Cause) = nullptr;

  Ref& bean(Extent extent) { return *beans[extent == Extent::Young ? 0 : 1]; }
};
Notifier* notifier = nullptr;

void record(Extent extent, Cause cause) {
  if (notifier->earlier_listener != nullptr) notifier->earlier_listener(extent, cause);
  if (!notifier->bean(extent) || notifier->backlog.size() == kLongestBacklog) return;
  notifier->backlog.push_back({extent, cause, collector_statistics(extent)});
  notifier->has_work.give();
}

Result<void> send(Thread& thread, const Collection& collection) {
  Root bean(thread, notifier->bean(collection.extent));
  if (!bean) return {};
  replayed_collection = &collection.statistics;
  Result<Value> made = call_method(thread, last_info, bean);
  replayed_collection = nullptr;
  Root info(thread, TRY(made).as<Ref>());
  Root name(thread, TRY(call_method(thread, name_of, bean)).as<Ref>());
  Root action(thread,
              TRY(new_string(thread, collection.extent == Extent::Young ? "end of minor GC" : "end of major GC")));
  Root cause(thread, TRY(new_string(thread, cause_name(collection.cause))));
  TRY(call_method(thread, notify, bean, wall_clock_nanoseconds() / 1'000'000, name, action, cause, info));
  return {};
}

void serve(Thread& thread) {
  for (;;) {
    while (!notifier->backlog.empty()) {
      Collection collection = notifier->backlog.front();
      notifier->backlog.pop_front();
      if (!send(thread, collection).ok()) take_exception(thread);
    }
    SafeRegion region(thread);
    notifier->has_work.take();
  }
}

}  // namespace

Result<void> set_collection_notification(Thread& thread, Handle collector, jboolean is_enabled) {
  bool is_first = false;
  with_world_stopped(thread, [&] {
    is_first = notifier == nullptr;
    if (is_first) notifier = new Notifier{.earlier_listener = std::exchange(pause_listener, record)};
    notifier->bean(extent_of_collector(collector.get())) = is_enabled != 0 ? collector.get() : Ref();
  });
  if (is_first) return start_system_thread(thread, "Notification Thread", serve);
  return {};
}

}  // namespace ijen::management

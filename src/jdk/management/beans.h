#pragma once

#include "heap/statistics.h"
#include "jdk/native_interface.h"

// What stands behind the beans of java.lang.management. interface.cpp arranges these in the table that the JDK's
// libmanagement calls.
namespace ijen::management {

// All of them for null, else those of one manager or pool.
Result<Ref> memory_pools(Thread& thread, Handle manager);
Result<Ref> memory_managers(Thread& thread, Handle pool);
Result<Ref> pool_usage(Thread& thread, Ref pool);
Result<Ref> pool_peak_usage(Thread& thread, Ref pool);
Result<Ref> pool_usage_after_collection(Thread& thread, Ref pool);
void reset_pool_peak(Ref pool);
Result<Ref> memory_usage(Thread& thread, jboolean of_heap);
Extent extent_of_collector(Ref collector);
const CollectorStatistics& statistics_of_collector(Ref collector);

constexpr std::string_view kExtendedCollector = "com/sun/management/internal/GarbageCollectorExtImpl";
Result<void> set_collection_notification(Thread& thread, Handle collector, jboolean is_enabled);
// While a notification is made, this stands for the last collection, since others may have followed it.
inline constinit thread_local const CollectorStatistics* replayed_collection = nullptr;

// The library fills the two arrays' places in; the rest is ours to write.
struct LastCollection {
  jlong index, start_time, end_time;
  jobjectArray usage_before, usage_after;
  jint attribute_capacity;
  jvalue* attributes;
  jint attribute_count;
};
Result<void> describe_last_collection(Thread& thread, Ref collector, LastCollection* result);

// A thread's id is Thread.getId, or zero for the current thread. A thread that is not alive gives -1 or null.
int64_t allocated_bytes(Thread& thread, jlong id);
void allocated_bytes_of_each(Thread& thread, Handle ids, Handle results);
int64_t total_allocated_bytes(Thread& thread);
int64_t processor_time(Thread& thread, jlong id, jboolean with_system_time);
void processor_time_of_each(Thread& thread, Handle ids, Handle results, jboolean with_system_time);
int64_t optimizer_time(Thread& thread);  // On a processor, in nanoseconds.
// A negative depth is no limit.
Result<void> fill_thread_infos(Thread& thread, Handle ids, jint depth, Handle infos);
// Null `ids` means every thread.
Result<Ref> dump_threads(Thread& thread, Handle ids, jboolean with_monitors, jboolean with_synchronizers, jint depth);
// Null if there are none.
Result<Ref> deadlocked_threads(Thread& thread, jboolean on_monitors_only);

}  // namespace ijen::management

#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/jdk_version.h"
#include "base/options.h"
#include "base/text.h"
#include "jdk/entry.h"
#include "jdk/java_threads.h"
#include "jdk/management/beans.h"
#include "jdk/reflection.h"
#include "runtime/allocation.h"
#include "runtime/class_loader.h"
#include "runtime/exceptions.h"
#include "runtime/heap_dump.h"
#include "runtime/known.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

// The table of functions that libmanagement and libmanagement_ext ask for when they are loaded.
namespace ijen::management {
namespace {

Thrown refuse(Thread& thread, std::string_view what) {
  return throw_new(thread, "java/lang/UnsupportedOperationException", concat(what, " is not supported by Ijen"));
}

jint version(JNIEnv* /*env*/) { return jdk_version.has_management_version_4() ? 0x2004'0000 : 0x2003'0000; }

jint optional_support(JNIEnv* /*env*/, uint32_t* features) {
  constexpr uint32_t kOwnTime = 1 << 3, kOthersTime = 1 << 4, kMonitors = 1 << 5, kSynchronizers = 1 << 6;
  constexpr uint32_t kCompilationTime = 1 << 1, kAllocatedBytes = 1 << 7;
  *features = kCompilationTime | kOwnTime | kOthersTime | kMonitors | kSynchronizers | kAllocatedBytes;
  return 0;
}

enum class Figure : jint {
  LoadedClasses = 1,
  UnloadedClasses,
  StartedThreads,
  LiveThreads,
  PeakThreads,
  DaemonThreads,
  StartTime,
  CompilationTime,
  CollectionTime,
  Collections,
  Uptime,
  VmOptions = 104,
  ProcessId = 201,
  CollectionAttributes = 401,
};

// The settings that libraries ask HotSpot about and that mean the same here.
struct VmOption {
  std::string_view name;
  bool is_boolean;
  size_t value;
};

std::array<VmOption, 6> vm_options() {
  return {{{"UseCompressedOops", true, 1},
           {"CompactStrings", true, 1},
           {"ObjectAlignmentInBytes", false, 8},
           {"InitialHeapSize", false, heap_usage().initial},
           {"MaxHeapSize", false, heap_usage().maximum},
           {"MaxDirectMemorySize", false, options.max_direct_memory}}};
}

Result<int64_t> figure(Thread& thread, Ref subject, Figure which) {
  constexpr int64_t kMillisecond = 1'000'000;
  static const int64_t start_time = wall_clock_nanoseconds() - (monotonic_nanoseconds() - heap_start_time());
  switch (which) {
    case Figure::LoadedClasses: return loaded_class_count();
    case Figure::UnloadedClasses: return unloaded_class_count();
    case Figure::StartedThreads: return thread_counts(thread).started;
    case Figure::LiveThreads: return thread_counts(thread).live;
    case Figure::PeakThreads: return thread_counts(thread).peak;
    case Figure::DaemonThreads: return thread_counts(thread).daemon;
    case Figure::StartTime: return start_time / kMillisecond;
    case Figure::CompilationTime: return optimizer_time(thread) / kMillisecond;
    case Figure::CollectionTime: return statistics_of_collector(subject).total_nanoseconds / kMillisecond;
    case Figure::Collections: return statistics_of_collector(subject).count;
    case Figure::Uptime: return (monotonic_nanoseconds() - heap_start_time()) / kMillisecond;
    case Figure::VmOptions: return vm_options().size();
    case Figure::ProcessId: return getpid();
    case Figure::CollectionAttributes: return 1;
  }
  return refuse(thread, concat("Management attribute ", static_cast<jint>(which)));
}

// The numbers start at 21. Thread times and allocation are always measured, so the library alone heeds their switches.
bool& switch_of(jint which) {
  static bool contention_times = false, processor_times = true, allocation = true;
  bool* switches[] = {&options.log_gc, &options.log_classes, &contention_times, &processor_times, &allocation};
  return *switches[which - 21];
}

jboolean get_switch(JNIEnv* /*env*/, jint which) { return switch_of(which) ? JNI_TRUE : JNI_FALSE; }
jboolean set_switch(JNIEnv* /*env*/, jint which, jboolean on) {
  return std::exchange(switch_of(which), on != 0) ? JNI_TRUE : JNI_FALSE;
}

Result<bool> reset_statistic(Thread& thread, jvalue subject, jint which) {
  constexpr jint kPeakThreads = 801, kPoolPeak = 805;
  if (which == kPeakThreads) {
    reset_peak_thread_count(thread);
  } else if (which == kPoolPeak) {
    reset_pool_peak(ref_of(subject.l));
  } else {
    return refuse(thread, concat("Resetting management statistic ", which));
  }
  return true;
}

struct CollectionAttribute {
  const char* name;
  char type;
  const char* description;
};

jint describe_collection_attributes(JNIEnv* /*env*/, jobject /*collector*/, CollectionAttribute* attributes) {
  attributes[0] = {"GcThreadCount", 'I', "Number of GC threads"};
  return 1;
}

Result<Ref> vm_option_names(Thread& thread) {
  Root names(thread, TRY(new_object_array(thread, *core.string, vm_options().size())));
  size_t index = 0;
  for (const VmOption& option : vm_options()) TRY(set_result(names, index++, new_string(thread, option.name)));
  return names.get();
}

struct VmOptionRecord {
  jobject name;
  jvalue value;
  jint type, origin;
  uint32_t flags;
  void* reserved[2];
};

// Null `names` asks for all. Returns how many were found; the record of an unknown one has no name.
Result<int32_t> describe_vm_options(Thread& thread, Handle names, VmOptionRecord* records, jint capacity) {
  constexpr jint kBoolean = 1, kLong = 3, kOtherOrigin = 99;
  constexpr uint32_t kExternal = 2;
  Root wanted(thread, names ? names.get() : TRY(vm_option_names(thread)));
  int32_t found = 0;
  for (int32_t i = 0; i < std::min(wanted->length(), capacity); ++i) {
    records[i] = {};
    Ref name = wanted->element(i);
    if (!name) return throw_null_pointer(thread);
    for (const VmOption& option : vm_options()) {
      if (option.name != to_utf8(name)) continue;
      records[i] = {new_local_reference(thread, name),
                    {.j = static_cast<jlong>(option.value)},
                    option.is_boolean ? kBoolean : kLong,
                    kOtherOrigin,
                    kExternal};
      ++found;
    }
  }
  return found;
}

// Only live objects are dumped, even if the caller would have accepted garbage too.
Result<int32_t> dump_heap_to(Thread& thread, Ref path) {
  if (!path) return throw_null_pointer(thread);
  int error = dump_heap(thread, to_utf8(path));
  if (error != 0) return throw_new(thread, "java/io/IOException", std::strerror(error));
  return 0;
}

Result<Ref> monitor_deadlocks(Thread& thread) { return deadlocked_threads(thread, JNI_TRUE); }

// The native form of `R function(Thread&, parameters...)`, in which each reference is a jobject.
template <class T>
using Native = std::conditional_t<std::is_same_v<T, Ref> || std::is_same_v<T, Handle>, jobject, T>;

template <class R, auto kFunction, class Returned, class... Types>
void* adapt(Returned (* /*function*/)(Thread&, Types...)) {
  R(*entry)
  (JNIEnv*, Native<Types>...) = [](JNIEnv* env, Native<Types>... arguments) {
    return enter<R>(env, kFunction, arguments...);
  };
  return reinterpret_cast<void*>(entry);
}

template <auto kFunction, class R = jobject>
void* entry() {
  return adapt<R, kFunction>(kFunction);
}

jlong refuse_caller(JNIEnv* env, std::string_view what) {
  return in_vm<jlong>(env, [&](Thread& thread) -> Result<jlong> { return refuse(thread, what); });
}

#define IJEN_REFUSE(what) reinterpret_cast<void*>(+[](JNIEnv* env) { return refuse_caller(env, what); })

std::vector<void*> make_table() {
  std::vector<void*> functions{
      nullptr,
      nullptr,
      reinterpret_cast<void*>(version),
      reinterpret_cast<void*>(optional_support),
      entry<fill_thread_infos, void>(),
      entry<memory_pools>(),
      entry<memory_managers>(),
      entry<pool_usage>(),
      entry<pool_peak_usage>(),
      entry<allocated_bytes, jlong>(),
      entry<allocated_bytes_of_each, void>(),
      entry<memory_usage>(),
      entry<figure, jlong>(),
      reinterpret_cast<void*>(get_switch),
      reinterpret_cast<void*>(set_switch),
      IJEN_REFUSE("GetLongAttributes"),
      entry<monitor_deadlocks>(),
      IJEN_REFUSE("GetThreadCpuTime"),
      entry<vm_option_names>(),
      entry<describe_vm_options, jint>(),
      IJEN_REFUSE("HotspotThreadMBean.getInternalThreadCpuTimes"),
      entry<reset_statistic, jboolean>(),
      IJEN_REFUSE("A memory pool's sensor"),
      IJEN_REFUSE("A memory pool's threshold"),
      entry<pool_usage_after_collection>(),
      reinterpret_cast<void*>(describe_collection_attributes),
      entry<describe_last_collection, void>(),
      entry<processor_time, jlong>(),
      entry<processor_time_of_each, void>(),
      entry<dump_heap_to, jint>(),
      entry<deadlocked_threads>(),
      IJEN_REFUSE("HotSpotDiagnosticMXBean.setVMOption"),
      entry<total_allocated_bytes, jlong>(),
      entry<dump_threads>(),
      entry<set_collection_notification, void>(),
      IJEN_REFUSE("GetDiagnosticCommands"),
      IJEN_REFUSE("GetDiagnosticCommandInfo"),
      IJEN_REFUSE("GetDiagnosticCommandArgumentsInfo"),
      IJEN_REFUSE("ExecuteDiagnosticCommand"),
      IJEN_REFUSE("Notification of diagnostic commands"),
  };
  constexpr int kTotalAllocatedSlot = 9;
  if (jdk_version.has_management_version_4()) {
    functions.insert(functions.begin() + kTotalAllocatedSlot, entry<total_allocated_bytes, jlong>());
  }
  return functions;
}

}  // namespace

JVM_ENTRY const void* JVM_GetManagement(jint wanted_version) {
  static const std::vector<void*> table = make_table();
  return wanted_version == version(nullptr) ? table.data() : nullptr;
}

}  // namespace ijen::management

// Clocks, array copies, and the small natives of the JDK's internals that no library implements.
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "jdk/builtins.h"
#include "jdk/entry.h"
#include "jdk/jni/direct_buffers.h"
#include "runtime/allocation.h"
#include "runtime/calls.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;

int64_t current_milliseconds() { return wall_clock_nanoseconds() / 1'000'000; }
int64_t current_time_millis(Thread& /*thread*/) { return current_milliseconds(); }
int64_t nano_time(Thread& /*thread*/) { return monotonic_nanoseconds(); }
int32_t identity_hash_code(Thread& /*thread*/, Ref object) { return object ? identity_hash(object) : 0; }

// A Value holds a floating-point number as its bits.
Result<Value> same_bits(Thread& /*thread*/, Method& /*method*/, Arguments arguments) { return arguments[0]; }
Result<Value> do_nothing(Thread& /*thread*/, Method& /*method*/, Arguments /*arguments*/) { return Value{}; }

// The Vector API then uses its own Java implementation.
int32_t no_vector_lanes(Thread& /*thread*/, Ref /*element_type*/) { return -1; }
Result<Ref> no_vector_features(Thread& thread) { return new_string(thread, ""); }

bool is_in_scoped_access(const Thread& thread) {
  bool found = false;
  walk_java_frames(thread, [&](JavaFrame frame) {
    found = frame.method->has_hint(hint::kScoped);
    return !found;
  });
  return found;
}

// The scope is already marked as closing, so an access that starts from now on fails its check. It is enough to see
// each thread outside every access once.
bool close_scope(Thread& thread, Ref /*self*/, Ref /*scope*/) {
  std::vector<Thread*> accessing;
  for (bool first = true; first || !accessing.empty(); first = false) {
    if (!first) sched_yield();
    with_world_stopped(thread, [&] {
      std::vector<Thread*> still;
      for_each_thread([&](Thread& other) {
        bool suspect = first ? &other != &thread : std::count(accessing.begin(), accessing.end(), &other) != 0;
        if (suspect && is_in_scoped_access(other)) still.push_back(&other);
      });
      accessing.swap(still);
    });
  }
  return true;
}

// The library's performance counters live in private memory, for as long as the process; tools do not see them.
const int64_t start_time = monotonic_nanoseconds();

Result<Ref> new_counter(Thread& thread, Ref name, const void* value, size_t value_bytes, int32_t capacity) {
  if (!name) return throw_null_pointer(thread);
  void* memory = std::calloc(capacity, 1);
  if (memory == nullptr) return throw_out_of_memory(thread, "no memory for a performance counter");
  std::memcpy(memory, value, std::min<size_t>(value_bytes, capacity));
  return new_direct_buffer(thread, memory, capacity);
}

Result<Ref> create_long(Thread& thread, Ref /*self*/, Ref name, int32_t /*variability*/, int32_t /*units*/,
                        int64_t value) {
  return new_counter(thread, name, &value, sizeof value, sizeof value);
}

Result<Ref> create_byte_array(Thread& thread, Ref /*self*/, Ref name, int32_t /*variability*/, int32_t /*units*/,
                              Ref value, int32_t max_length) {
  if (!value) return throw_null_pointer(thread);
  if (max_length <= 0) max_length = value.length();
  return new_counter(thread, name, value.elements<char>(), value.length(), max_length);
}

int64_t high_resolution_counter(Thread& /*thread*/, Ref /*self*/) { return monotonic_nanoseconds() - start_time; }
int64_t high_resolution_frequency(Thread& /*thread*/, Ref /*self*/) { return kNanosPerSecond; }

constexpr std::string_view kPerf = "jdk/internal/perf/Perf";
constexpr Builtin kBuiltins[] = {
    {"java/lang/System", "arraycopy", "", builtin<copy_array>},
    {"java/lang/System", "identityHashCode", "", builtin<identity_hash_code>},
    {"java/lang/System", "nanoTime", "", builtin<nano_time>},
    {"java/lang/System", "currentTimeMillis", "", builtin<current_time_millis>},
    {"java/lang/Float", "floatToRawIntBits", "", same_bits},
    {"java/lang/Float", "intBitsToFloat", "", same_bits},
    {"java/lang/Double", "doubleToRawLongBits", "", same_bits},
    {"java/lang/Double", "longBitsToDouble", "", same_bits},
    {"jdk/internal/misc/ScopedMemoryAccess", "registerNatives", "", do_nothing},
    {"jdk/internal/misc/ScopedMemoryAccess", "closeScope0", "", builtin<close_scope>},
    {"jdk/internal/vm/vector/VectorSupport", "registerNatives", "", do_nothing},
    {"jdk/internal/vm/vector/VectorSupport", "getMaxLaneCount", "", builtin<no_vector_lanes>},
    {"jdk/internal/vm/vector/VectorSupport", "getCPUFeatures", "", builtin<no_vector_features>},
    {kPerf, "registerNatives", "", do_nothing},
    {kPerf, "createLong", "", builtin<create_long>},
    {kPerf, "createByteArray", "", builtin<create_byte_array>},
    {kPerf, "highResCounter", "", builtin<high_resolution_counter>},
    {kPerf, "highResFrequency", "", builtin<high_resolution_frequency>},
};

}  // namespace

std::span<const Builtin> system_builtins() { return kBuiltins; }

JVM_ENTRY void JVM_ArrayCopy(JNIEnv* env, jclass /*holder*/, jobject from, jint from_index, jobject to, jint to_index,
                             jint length) {
  enter<void>(env, copy_array, from, from_index, to, to_index, length);
}

JVM_ENTRY jint JVM_IHashCode(JNIEnv* env, jobject object) { return enter<jint>(env, identity_hash_code, object); }

JVM_ENTRY jlong JVM_CurrentTimeMillis(JNIEnv* /*env*/, jclass /*holder*/) { return current_milliseconds(); }
JVM_ENTRY jlong JVM_NanoTime(JNIEnv* /*env*/, jclass /*holder*/) { return monotonic_nanoseconds(); }

// -1 asks the caller to come back with a closer base.
JVM_ENTRY jlong JVM_GetNanoTimeAdjustment(JNIEnv* /*env*/, jclass /*holder*/, jlong base_seconds) {
  constexpr int64_t kRange = int64_t{1} << 32;
  int64_t now = wall_clock_nanoseconds();
  int64_t seconds = now / kNanosPerSecond;
  if (base_seconds <= seconds - kRange || base_seconds >= seconds + kRange) return -1;
  return now - base_seconds * kNanosPerSecond;
}

JVM_ENTRY jint JVM_ActiveProcessorCount() { return available_processors(); }
JVM_ENTRY jboolean JVM_SupportsCX8() { return JNI_TRUE; }

}  // namespace ijen

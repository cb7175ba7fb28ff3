#include <algorithm>

#include "base/options.h"
#include "heap/references.h"
#include "heap/statistics.h"
#include "jdk/builtins.h"
#include "jdk/entry.h"
#include "runtime/collection.h"
#include "runtime/known.h"
#include "runtime/strings.h"

// What java.lang.Runtime, java.lang.ref and String.intern ask of the heap.
namespace ijen {
namespace {

constinit KnownField reference_referent{"java/lang/ref/Reference", "referent"};

// The library calls these entries from a native method, without passing its JNIEnv.
template <class R, class Body>
R in_vm_of_caller(const Body& body) {
  return in_vm<R>(&Thread::current()->jni->env, body);
}

size_t total_memory(const HeapUsage& usage) { return std::min(usage.committed(), usage.maximum); }

bool refers_to(Thread& /*thread*/, Ref reference, Ref object) { return reference_referent.get(reference) == object; }
void clear_reference(Thread& /*thread*/, Ref reference) { reference_referent.set(reference, Ref()); }
Result<Ref> intern(Thread& thread, Handle string) { return intern_string(thread, string); }

// ThreadLocal, WeakHashMap and parsers call these too often for JNI.
constexpr Builtin kBuiltins[] = {
    {"java/lang/ref/Reference", "refersTo0", "", builtin<refers_to>},
    {"java/lang/ref/PhantomReference", "refersTo0", "", builtin<refers_to>},
    {"java/lang/ref/Reference", "clear0", "", builtin<clear_reference>},
    {"java/lang/ref/PhantomReference", "clear0", "", builtin<clear_reference>},
    {"java/lang/String", "intern", "", builtin<intern>},
};

}  // namespace

std::span<const Builtin> memory_builtins() { return kBuiltins; }

JVM_ENTRY void JVM_GC() {
  if (!options.disable_explicit_gc) in_vm_of_caller<void>(collect_garbage);
}

JVM_ENTRY jlong JVM_TotalMemory() {
  return in_vm_of_caller<jlong>([](Thread&) { return total_memory(heap_usage()); });
}

JVM_ENTRY jlong JVM_FreeMemory() {
  return in_vm_of_caller<jlong>([](Thread&) {
    HeapUsage usage = heap_usage();
    return total_memory(usage) - std::min(usage.used(), total_memory(usage));
  });
}

JVM_ENTRY jlong JVM_MaxMemory() {
  return in_vm_of_caller<jlong>([](Thread&) { return heap_usage().maximum; });
}

// Milliseconds since every object was last examined.
JVM_ENTRY jlong JVM_MaxObjectInspectionAge() {
  return in_vm_of_caller<jlong>([](Thread&) {
    return (monotonic_nanoseconds() - heap_start_time() - collector_statistics(Extent::Full).last_end) / 1'000'000;
  });
}

JVM_ENTRY jobject JVM_GetAndClearReferencePendingList(JNIEnv* env) {
  return in_vm<jobject>(env, [](Thread&) { return std::exchange(pending_references, Ref()); });
}

JVM_ENTRY jboolean JVM_HasReferencePendingList(JNIEnv* env) {
  return in_vm<jboolean>(env, [](Thread&) { return static_cast<bool>(pending_references); });
}

JVM_ENTRY void JVM_WaitForReferencePendingList(JNIEnv* env) { in_vm<void>(env, wait_for_pending_references); }

JVM_ENTRY jboolean JVM_ReferenceRefersTo(JNIEnv* env, jobject reference, jobject object) {
  return enter<jboolean>(env, refers_to, reference, object);
}

JVM_ENTRY jboolean JVM_PhantomReferenceRefersTo(JNIEnv* env, jobject reference, jobject object) {
  return enter<jboolean>(env, refers_to, reference, object);
}

JVM_ENTRY void JVM_ReferenceClear(JNIEnv* env, jobject reference) { enter<void>(env, clear_reference, reference); }

JVM_ENTRY jboolean JVM_IsFinalizationEnabled(JNIEnv* /*env*/) { return options.finalization; }
// Only a flight recording would count these.
JVM_ENTRY void JVM_ReportFinalizationComplete(JNIEnv* /*env*/, jobject /*object*/) {}

JVM_ENTRY jstring JVM_InternString(JNIEnv* env, jstring string) { return enter<jstring>(env, intern, string); }

}  // namespace ijen

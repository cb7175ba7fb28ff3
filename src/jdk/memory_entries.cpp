#include <algorithm>

#include "base/options.h"
#include "heap/references.h"
#include "heap/statistics.h"
#include "jdk/native_interface.h"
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

jboolean refers_to(JNIEnv* env, jobject reference, jobject object) {
  return in_vm<jboolean>(env, [&](Thread&) { return reference_referent.get(ref_of(reference)) == ref_of(object); });
}

}  // namespace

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
  return refers_to(env, reference, object);
}

JVM_ENTRY jboolean JVM_PhantomReferenceRefersTo(JNIEnv* env, jobject reference, jobject object) {
  return refers_to(env, reference, object);
}

JVM_ENTRY void JVM_ReferenceClear(JNIEnv* env, jobject reference) {
  in_vm<void>(env, [&](Thread&) { reference_referent.set(ref_of(reference), Ref()); });
}

JVM_ENTRY jstring JVM_InternString(JNIEnv* env, jstring string) {
  return in_vm<jstring>(env, [&](Thread& thread) { return intern_string(thread, handle_of(string)); });
}

}  // namespace ijen

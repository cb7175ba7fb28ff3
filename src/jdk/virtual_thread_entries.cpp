// What virtual threads and scoped values ask of the VM.
#include "jdk/entry.h"
#include "jdk/java_threads.h"
#include "runtime/exceptions.h"
#include "runtime/safepoint.h"
#include "runtime/stack_trace.h"
#include "runtime/unloading.h"

namespace ijen {
namespace {

Result<Ref> refuse(Thread& thread) {
  return throw_new(thread, "java/lang/UnsupportedOperationException", "this needs continuations");
}

Result<Ref> stack_trace_of(Thread& thread, Handle java_thread) {
  std::vector<JavaFrame> frames;
  ClassPins pins;
  with_world_stopped(thread, [&] {
    if (Thread* target = vm_thread_of(java_thread.get())) frames = thread_frames(*target);
    std::erase_if(frames, [](JavaFrame frame) { return !is_visible_frame(*frame.method); });
    for (JavaFrame frame : frames) pins.add(*frame.method->holder);
  });
  return new_stack_trace(thread, frames);
}

}  // namespace

JVM_ENTRY jboolean JVM_IsContinuationsSupported() { return JNI_FALSE; }
JVM_ENTRY void JVM_RegisterContinuationMethods(JNIEnv* /*env*/, jclass /*holder*/) {}
JVM_ENTRY jobject JVM_CurrentCarrierThread(JNIEnv* env, jclass /*holder*/) {
  return in_vm<jobject>(env, [](Thread& thread) { return thread.java_thread; });
}
JVM_ENTRY jobject JVM_GetStackTrace(JNIEnv* env, jobject self) { return enter(env, stack_trace_of, self); }
JVM_ENTRY void JVM_EnsureMaterializedForStackWalk_func(JNIEnv* /*env*/, jobject /*holder*/, jobject /*value*/) {}
JVM_ENTRY jobject JVM_ScopedValueCache(JNIEnv* /*env*/, jclass /*holder*/) { return nullptr; }
JVM_ENTRY void JVM_SetScopedValueCache(JNIEnv* /*env*/, jclass /*holder*/, jobject /*cache*/) {}
JVM_ENTRY jobject JVM_FindScopedValueBindings(JNIEnv* /*env*/, jclass /*holder*/) { return nullptr; }

#define IJEN_REFUSES(name) \
  JVM_ENTRY jobject JVM_##name(JNIEnv* env) { return enter(env, refuse); }
IJEN_REFUSES(CreateThreadSnapshot)
IJEN_REFUSES(SetCurrentThread)
IJEN_REFUSES(SetStackWalkContinuation)
IJEN_REFUSES(TakeVirtualThreadListToUnblock)
IJEN_REFUSES(VirtualThreadDisableSuspend)
IJEN_REFUSES(VirtualThreadEnd)
IJEN_REFUSES(VirtualThreadHideFrames)
IJEN_REFUSES(VirtualThreadMount)
IJEN_REFUSES(VirtualThreadPinnedEvent)
IJEN_REFUSES(VirtualThreadStart)
IJEN_REFUSES(VirtualThreadUnmount)

}  // namespace ijen

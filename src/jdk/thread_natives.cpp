// The natives of java.lang.Thread, and the locks that the JDK's C code asks the VM for.
#include <sched.h>

#include <algorithm>

#include "base/jdk_version.h"
#include "jdk/builtins.h"
#include "jdk/entry.h"
#include "jdk/java_threads.h"
#include "runtime/blocking.h"
#include "runtime/exceptions.h"
#include "runtime/monitor.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

Ref current_thread(Thread& thread) { return thread.current_thread; }

Result<bool> thread_holds_lock(Thread& thread, Ref object) {
  if (!object) return throw_null_pointer(thread);
  return holds_lock(thread, object);
}

// Only Windows has such an event.
void clear_interrupt_event(Thread& /*thread*/) {}

void set_suspended(Thread& thread, Handle java_thread, uint32_t suspended) {
  with_world_stopped(thread, [&] {
    Thread* target = vm_thread_of(java_thread.get());
    if (target != nullptr && target->suspended.exchange(suspended) != 0) futex_wake_one(target->suspended);
  });
  thread.poll();
}

constexpr Builtin kBuiltins[] = {
    {"java/lang/Thread", "currentThread", "", builtin<current_thread>},
    {"java/lang/Thread", "holdsLock", "", builtin<thread_holds_lock>},
    {"java/lang/Thread", "clearInterruptEvent", "", builtin<clear_interrupt_event>},
};

}  // namespace

std::span<const Builtin> thread_builtins() { return kBuiltins; }

JVM_ENTRY jobject JVM_CurrentThread(JNIEnv* env, jclass /*holder*/) { return in_vm<jobject>(env, current_thread); }

JVM_ENTRY jboolean JVM_HoldsLock(JNIEnv* env, jclass /*holder*/, jobject object) {
  return enter<jboolean>(env, thread_holds_lock, object);
}

JVM_ENTRY void JVM_StartThread(JNIEnv* env, jobject self) { enter<void>(env, start_java_thread, self); }

JVM_ENTRY void JVM_StopThread(JNIEnv* env, jobject self, jobject throwable) {
  in_vm<void>(env, [&](Thread& thread) {
    stop_java_thread(thread, handle_of(self), handle_of(throwable));
    return thread.deliver_stop();
  });
}

JVM_ENTRY void JVM_SuspendThread(JNIEnv* env, jobject self) { enter<void>(env, set_suspended, self, 1); }

JVM_ENTRY void JVM_ResumeThread(JNIEnv* env, jobject self) { enter<void>(env, set_suspended, self, 0); }

// Linux lets an ordinary process lower a thread's priority but never raise it again, so priorities stay in Java.
JVM_ENTRY void JVM_SetThreadPriority(JNIEnv* /*env*/, jobject /*self*/, jint /*priority*/) {}

JVM_ENTRY void JVM_Yield(JNIEnv* /*env*/, jclass /*holder*/) { sched_yield(); }

JVM_ENTRY void JVM_SleepNanos(JNIEnv* env, jclass /*holder*/, jlong nanoseconds) {
  in_vm<void>(env, [&](Thread& thread) { return sleep(thread, nanoseconds); });
}

JVM_ENTRY void JVM_Sleep(JNIEnv* env, jclass holder, jlong time) {
  constexpr jlong kMillisecond = 1'000'000;
  if (!jdk_version.sleeps_in_nanoseconds()) time = std::clamp<jlong>(time, -1, INT64_MAX / kMillisecond) * kMillisecond;
  JVM_SleepNanos(env, holder, time);
}

// The library takes ids by adding to the number at this address. It gives the main thread one of the first three.
JVM_ENTRY jlong JVM_GetNextThreadIdOffset(JNIEnv* /*env*/, jclass /*holder*/) {
  static int64_t next_id = 4;
  return reinterpret_cast<jlong>(&next_id);
}

JVM_ENTRY void JVM_Interrupt(JNIEnv* env, jobject self) {
  in_vm<void>(env, [&](Thread& /*thread*/) {
    if (Thread* target = vm_thread_of(ref_of(self))) wake_for_interrupt(*target);
  });
}

JVM_ENTRY jobjectArray JVM_GetAllThreads(JNIEnv* env, jclass /*holder*/) {
  return in_vm<jobjectArray>(env, all_java_threads);
}

JVM_ENTRY void JVM_SetNativeThreadName(JNIEnv* env, jobject self, jstring name) {
  in_vm<void>(env, [&](Thread& thread) {
    if (ref_of(self) == thread.java_thread) name_os_thread(to_utf8(ref_of(name)).c_str());
  });
}

JVM_ENTRY void* JVM_RawMonitorCreate() { return new Mutex; }
JVM_ENTRY void JVM_RawMonitorDestroy(void* monitor) { delete static_cast<Mutex*>(monitor); }
JVM_ENTRY void JVM_RawMonitorExit(void* monitor) { static_cast<Mutex*>(monitor)->unlock(); }

JVM_ENTRY jint JVM_RawMonitorEnter(void* monitor) {
  static_cast<Mutex*>(monitor)->lock();
  return 0;
}

}  // namespace ijen

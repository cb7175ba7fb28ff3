#pragma once

#include <jni.h>

#include "jdk/jni/references.h"
#include "runtime/class.h"
#include "runtime/thread.h"

// What every JNI and JVM_* function needs. A jobject is the address of a Ref that the collector updates.
namespace ijen {

// The JNIEnv that native code holds points at this.
struct JniThread {
  JNIEnv env;
  Thread* thread;
  ReferenceTable locals;
};

inline Thread& thread_of(JNIEnv* env) { return *reinterpret_cast<JniThread*>(env)->thread; }
inline Handle handle_of(jobject object) {
  return object != nullptr ? Handle(reinterpret_cast<Ref*>(object)) : Handle();
}
inline Ref ref_of(jobject object) { return handle_of(object).get(); }
inline Class& class_of_mirror(jobject mirror) { return class_of_mirror(ref_of(mirror)); }
inline jobject new_local_reference(Thread& thread, Ref object) { return thread.jni->locals.add(object); }

// Gives a thread its JNIEnv and local references, and takes them away. Every thread that runs Java code needs them.
void attach_jni(Thread& thread);
void detach_jni(Thread& thread);

// Runs `body(Thread&)` in the VM for a caller in native code, and converts what it returns to R: a Ref becomes a local
// reference, and a failed Result becomes zero, with the exception left pending.
//   JVM_ENTRY jstring JVM_InternString(JNIEnv* env, jstring s) {
//     return in_vm<jstring>(env, [&](Thread& thread) { return intern_string(thread, handle_of(s)); });
//   }
template <class R, class Body>
R in_vm(JNIEnv* env, const Body& body) {
  struct Entry {
    Thread& thread;
    explicit Entry(Thread& entering) : thread(entering) { thread.leave_safe_region(); }
    ~Entry() { thread.enter_safe_region(); }
  } entry(thread_of(env));
  [[maybe_unused]] auto convert = [&]<class T>(T value) {
    if constexpr (std::is_same_v<T, Ref> && !std::is_void_v<R>) {
      return static_cast<R>(new_local_reference(entry.thread, value));
    } else {
      return static_cast<R>(value);
    }
  };
  if constexpr (std::is_void_v<R>) {
    static_cast<void>(body(entry.thread));
  } else if constexpr (requires { body(entry.thread).ok(); }) {
    auto result = body(entry.thread);
    return result.ok() ? convert(result.value()) : R{};
  } else {
    return convert(body(entry.thread));
  }
}

}  // namespace ijen

#define JVM_ENTRY extern "C" __attribute__((visibility("default")))

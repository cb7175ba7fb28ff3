// What agents may ask about threads.
#include <algorithm>

#include "jdk/java_threads.h"
#include "jdk/jvmti/environment.h"
#include "runtime/blocking.h"
#include "runtime/safepoint.h"
#include "runtime/stack_trace.h"

namespace ijen::jvmti {
namespace {

// Runs `body` on a thread that is the caller or is stopped. Null stands for the caller.
jvmtiError with_thread(jthread java_thread, FunctionRef<jvmtiError(Thread&)> body) {
  return in_started_vm([&](Thread& thread) {
    if (java_thread == nullptr || ref_of(java_thread) == thread.java_thread) return body(thread);
    if (!is_thread_object(ref_of(java_thread))) return JVMTI_ERROR_INVALID_THREAD;
    jvmtiError error = JVMTI_ERROR_THREAD_NOT_ALIVE;
    with_world_stopped(thread, [&] {
      if (Thread* subject = vm_thread_of(ref_of(java_thread))) error = body(*subject);
    });
    return error;
  });
}

jvmtiError set_storage(jvmtiEnv* env, jthread java_thread, const void* data) {
  return with_thread(java_thread, [&](Thread& subject) {
    MutexLock lock(state_mutex);
    return give(&Environment::of(env).threads[&subject].storage, data);
  });
}

jvmtiError get_storage(jvmtiEnv* env, jthread java_thread, void** place) {
  return with_thread(java_thread, [&](Thread& subject) {
    MutexLock lock(state_mutex);
    return give(place, const_cast<void*>(Environment::of(env).threads[&subject].storage));
  });
}

jvmtiError all_threads(jvmtiEnv* /*env*/, jint* count, jthread** place) {
  return in_started_vm([&](Thread& thread) {
    std::vector<jthread> threads;
    with_world_stopped(thread, [&] {
      for_each_thread([&](Thread& each) {
        if (each.java_thread) threads.push_back(new_local_reference(thread, each.java_thread));
      });
    });
    return give_all(count, place, threads);
  });
}

jvmtiError thread_state(jvmtiEnv* /*env*/, jthread java_thread, jint* place) {
  return in_started_vm([&](Thread& thread) {
    Ref subject = java_thread != nullptr ? ref_of(java_thread) : thread.java_thread;
    return is_thread_object(subject) ? give(place, static_cast<jint>(status_of(subject))) : JVMTI_ERROR_INVALID_THREAD;
  });
}

// A negative `start` counts from the oldest frame.
jvmtiError stack_trace(jvmtiEnv* /*env*/, jthread java_thread, jint start, jint capacity, jvmtiFrameInfo* place,
                       jint* count) {
  if (place == nullptr) return JVMTI_ERROR_NULL_POINTER;
  return with_thread(java_thread, [&](Thread& subject) {
    std::vector<JavaFrame> frames = thread_frames(subject);
    int64_t first = start < 0 ? std::ssize(frames) + start : start;
    if (capacity < 0 || first < 0 || (start > 0 && first >= std::ssize(frames))) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
    auto given = static_cast<jint>(std::min<int64_t>(capacity, std::ssize(frames) - first));
    for (auto [method, bci] : std::span(frames).subspan(first, given)) {
      *place++ = {reinterpret_cast<jmethodID>(method), method->kind == MethodKind::Bytecode ? bci : -1};
    }
    return give(count, given);
  });
}

}  // namespace

void add_thread_functions(Functions& table) {
  table.SetThreadLocalStorage = set_storage;
  table.GetThreadLocalStorage = get_storage;
  table.GetAllThreads = all_threads;
  table.GetThreadState = thread_state;
  table.GetStackTrace = stack_trace;
  table.GetCurrentThread = [](jvmtiEnv*, jthread* place) {
    return in_started_vm([&](Thread& thread) { return give(place, new_local_reference(thread, thread.java_thread)); });
  };
  table.GetFrameCount = [](jvmtiEnv*, jthread java_thread, jint* place) {
    return with_thread(java_thread, [&](Thread& subject) { return give(place, thread_frames(subject).size()); });
  };
}

}  // namespace ijen::jvmti

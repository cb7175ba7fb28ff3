// The events of the VM's, threads' and classes' lives, which are those that need no capability.
#include <algorithm>
#include <cstring>

#include "jdk/java_threads.h"
#include "jdk/jvmti/agents.h"
#include "jdk/jvmti/environment.h"
#include "runtime/class_hooks.h"

namespace ijen::jvmti {
namespace {

constexpr jvmtiEvent kGlobalEvents[] = {JVMTI_EVENT_VM_START, JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH,
                                        JVMTI_EVENT_THREAD_START};
constexpr jvmtiEvent kThreadEvents[] = {JVMTI_EVENT_THREAD_END, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
                                        JVMTI_EVENT_CLASS_LOAD, JVMTI_EVENT_CLASS_PREPARE};

// The callback gets the environment, the JNIEnv, then a local reference to what each of `subjects` holds.
template <class Callback, class... Roots>
void post(Thread& thread, jvmtiEvent event, Callback jvmtiEventCallbacks::*member, const Roots&... subjects) {
  for (Environment* each = Environment::first(); each != nullptr && phase != JVMTI_PHASE_DEAD; each = each->next) {
    Callback callback = each->callbacks.*member;
    if (callback == nullptr || !each->wants(event, thread)) continue;
    NativeCall call(thread);
    [&](auto... references) {
      SafeRegion region(thread);
      callback(&each->env, &thread.jni->env, static_cast<jclass>(references)...);
    }(new_local_reference(thread, subjects.get())...);
  }
}

void post_loaded(Thread& thread, Class& type) {
  post(thread, JVMTI_EVENT_CLASS_LOAD, &jvmtiEventCallbacks::ClassLoad, Root(thread, thread.java_thread),
       Handle(&type.mirror));
}

void post_linked(Thread& thread, Class& type) {
  post(thread, JVMTI_EVENT_CLASS_PREPARE, &jvmtiEventCallbacks::ClassPrepare, Root(thread, thread.java_thread),
       Handle(&type.mirror));
}

bool is_wanted(jvmtiEvent event) {
  if (phase != JVMTI_PHASE_START && phase != JVMTI_PHASE_LIVE) return false;
  for (const Environment* each = Environment::first(); each != nullptr; each = each->next) {
    if (each->events[event]) return true;
    if (std::ranges::any_of(each->threads, [&](const auto& entry) { return entry.second.events[event]; })) return true;
  }
  return false;
}

jvmtiError enable_for_thread(Environment& environment, jvmtiEvent event, jthread java_thread, bool is_enabled) {
  return in_started_vm([&](Thread& /*thread*/) {
    if (!is_thread_object(ref_of(java_thread))) return JVMTI_ERROR_INVALID_THREAD;
    Thread* subject = vm_thread_of(ref_of(java_thread));
    if (subject == nullptr) return JVMTI_ERROR_THREAD_NOT_ALIVE;
    MutexLock lock(state_mutex);
    environment.threads[subject].events[event] = is_enabled;
    return JVMTI_ERROR_NONE;
  });
}

jvmtiError set_notification(jvmtiEnv* env, jvmtiEventMode mode, jvmtiEvent event, jthread java_thread, ...) {
  if (event < JVMTI_MIN_EVENT_TYPE_VAL || event > JVMTI_MAX_EVENT_TYPE_VAL) return JVMTI_ERROR_INVALID_EVENT_TYPE;
  bool is_global = std::ranges::count(kGlobalEvents, event) != 0, is_enabled = mode == JVMTI_ENABLE;
  if (!is_global && std::ranges::count(kThreadEvents, event) == 0) {
    if (!is_enabled) return JVMTI_ERROR_NONE;
    return event == JVMTI_EVENT_DYNAMIC_CODE_GENERATED || event == JVMTI_EVENT_DATA_DUMP_REQUEST
               ? JVMTI_ERROR_NOT_AVAILABLE
               : JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  }
  jvmtiError error = JVMTI_ERROR_NONE;
  if (java_thread == nullptr) {
    MutexLock lock(state_mutex);
    Environment::of(env).events[event] = is_enabled;
  } else {
    error = is_global ? JVMTI_ERROR_ILLEGAL_ARGUMENT
                      : enable_for_thread(Environment::of(env), event, java_thread, is_enabled);
  }
  update_class_hooks();
  return error;
}

jvmtiError set_callbacks(jvmtiEnv* env, const jvmtiEventCallbacks* given, jint size) {
  if (size < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  jvmtiEventCallbacks callbacks{};
  if (given != nullptr) std::memcpy(&callbacks, given, std::min<size_t>(size, sizeof callbacks));
  Environment::of(env).callbacks = callbacks;
  return JVMTI_ERROR_NONE;
}

}  // namespace

void update_class_hooks() {
  MutexLock lock(state_mutex);
  class_hooks.loaded = is_wanted(JVMTI_EVENT_CLASS_LOAD) ? post_loaded : nullptr;
  class_hooks.linked = is_wanted(JVMTI_EVENT_CLASS_PREPARE) ? post_linked : nullptr;
  set_load_hook(is_wanted(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK));
}

void post_vm_death(Thread& thread) {
  post(thread, JVMTI_EVENT_VM_DEATH, &jvmtiEventCallbacks::VMDeath);
  phase = JVMTI_PHASE_DEAD;
  update_class_hooks();
}

void add_event_functions(Functions& table) {
  table.SetEventNotificationMode = set_notification;
  table.SetEventCallbacks = set_callbacks;
}

}  // namespace ijen::jvmti

namespace ijen {

using namespace jvmti;

void announce_vm_start(Thread& thread) {
  if (Environment::first() != nullptr) {
    phase = JVMTI_PHASE_START;
    update_class_hooks();
    post(thread, JVMTI_EVENT_VM_START, &jvmtiEventCallbacks::VMStart);
  }
  phase = JVMTI_PHASE_LIVE;
  post(thread, JVMTI_EVENT_VM_INIT, &jvmtiEventCallbacks::VMInit, Root(thread, thread.java_thread));
  announce_thread_start(thread);
}

void announce_thread_start(Thread& thread) {
  if (phase != JVMTI_PHASE_LIVE) return;
  post(thread, JVMTI_EVENT_THREAD_START, &jvmtiEventCallbacks::ThreadStart, Root(thread, thread.java_thread));
}

void announce_thread_end(Thread& thread) {
  if (Environment::first() == nullptr) return;
  post(thread, JVMTI_EVENT_THREAD_END, &jvmtiEventCallbacks::ThreadEnd, Root(thread, thread.java_thread));
  MutexLock lock(state_mutex);
  for (Environment* each = Environment::first(); each != nullptr; each = each->next) each->threads.erase(&thread);
}

}  // namespace ijen

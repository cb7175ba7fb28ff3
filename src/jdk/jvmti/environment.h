#pragma once

#include <jvmti.h>

#include <bitset>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "jdk/jni/functions.h"

// What the files that make up the JVMTI function table share. A function that Ijen lacks answers
// JVMTI_ERROR_NOT_AVAILABLE, and no capability that it would need is offered.
namespace ijen::jvmti {

using Functions = jvmtiInterface_1_;
using Events = std::bitset<JVMTI_MAX_EVENT_TYPE_VAL + 1>;

inline constinit std::atomic<jvmtiPhase> phase{JVMTI_PHASE_PRIMORDIAL};
// Guards what environments hold. Never held across a safepoint or a call of an agent.
inline constinit Mutex state_mutex;

// The jvmtiEnv that an agent holds points at this. A disposed one stays in the list, wanting nothing.
struct Environment {
  struct PerThread {
    const void* storage = nullptr;
    Events events;
  };

  static Environment* first();
  static Environment& of(jvmtiEnv* env) { return *reinterpret_cast<Environment*>(env); }

  jvmtiEnv env;
  std::atomic<Environment*> next{nullptr};
  jvmtiCapabilities capabilities{};
  jvmtiEventCallbacks callbacks{};
  Events events;  // Those enabled for all threads.
  const void* storage = nullptr;
  std::unordered_map<const Thread*, PerThread> threads;
  std::vector<std::string> native_prefixes;

  bool wants(jvmtiEvent event, const Thread& thread);
};

void add_class_functions(Functions& table);
void add_event_functions(Functions& table);
void add_monitor_functions(Functions& table);
void add_system_functions(Functions& table);
void add_thread_functions(Functions& table);
void add_transformation_functions(Functions& table);

// Installs the class hooks that some environment wants, and removes the others.
void update_class_hooks();
void set_load_hook(bool is_wanted);
void post_vm_death(Thread& thread);

// Surrounds calls of an agent by a running thread: they get local references of their own, and no exception crosses.
class NativeCall {
 public:
  explicit NativeCall(Thread& thread)
      : thread_(thread), pending_(thread, take_exception(thread)), outer_(thread.jni->locals.open_scope()) {}
  ~NativeCall() {
    thread_.jni->locals.close_scope(outer_);
    thread_.exception = pending_.get();
  }

 private:
  Thread& thread_;
  Root pending_;
  ReferenceTable::Scope outer_;
};

// Runs `jvmtiError body(Thread&)` in the VM, once Java code can run.
template <class Body>
jvmtiError in_started_vm(const Body& body) {
  if (phase != JVMTI_PHASE_LIVE && phase != JVMTI_PHASE_START) return JVMTI_ERROR_WRONG_PHASE;
  Thread* thread = Thread::current();
  if (thread == nullptr || thread->jni == nullptr) return JVMTI_ERROR_UNATTACHED_THREAD;
  return in_java<jvmtiError>(&thread->jni->env, body);
}

// Null unless `mirror` is a Class object.
Class* class_if_valid(jclass mirror);

// These hand an answer to the agent, who frees what they allocate with Deallocate.
template <class T>
jvmtiError give(T* place, std::type_identity_t<T> value) {
  if (place == nullptr) return JVMTI_ERROR_NULL_POINTER;
  *place = value;
  return JVMTI_ERROR_NONE;
}
jvmtiError give_text(char** place, std::string_view text);
jvmtiError give_bytes(jint* count_place, void* array_place, size_t count, std::span<const std::byte> bytes);
template <class T>
jvmtiError give_all(jint* count_place, T** array_place, const std::vector<T>& elements) {
  return give_bytes(count_place, array_place, elements.size(), std::as_bytes(std::span(elements)));
}

}  // namespace ijen::jvmti

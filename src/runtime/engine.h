#pragma once

#include "runtime/method.h"

namespace ijen {

struct BaselineCode;

// What the runtime needs from the layers above it. Boot fills it before any class is loaded.
struct Engine {
  // Set by start_baseline_tiers.
  uint64_t (*call_java)(Thread*, Method*);  // With every argument slot in Thread::arguments.
  const uint8_t *interpreter_entry, *native_entry, *abstract_entry, *linker_entry, *failed_call_entry;
  const uint8_t* forwarding_entry;  // Of a method that has been replaced.
  const uint8_t* restart_call;      // Enters the Method in the result register, with Thread::arguments.
  const uint8_t *resume_at_entry, *resume_at_bytecode, *resume_throw, *resume_throw_at_entry;
  const uint8_t* resume_after_call[2];                 // After an invoke of three bytes, and of five.
  BaselineCode* (*compile_baseline)(FeedbackVector&);  // Null if the code space is full.

  // Set by start_optimizer. Queues a method, for its entry (`osr_bci` is kEntryBci) or for a loop head, unless it is
  // queued already. Without background compilation it returns when the code is installed.
  void (*request_optimization)(Thread&, Method&, int osr_bci);

  // Set by the JDK layer: the first handler of every native method, which binds it and then runs it.
  NativeHandler link_native;
  void* (*native_function)(const Method&);  // The JNI function that a method is bound to, or null.
};
extern Engine engine;

// Object.<init>, which on entry registers the receiver if its class has a finalizer.
extern const Method* object_constructor;

// Gives a new method its entry, budget and native handler. Its kind must be set.
void prepare_method(Method& method);

}  // namespace ijen

#pragma once

#include "runtime/thread.h"

namespace ijen {

// The list of threads and the state of the current safepoint; safepoint.h explains the protocol.
class World {
 public:
  // `adder` is null if the calling OS thread is not attached. `prepare` runs while no collection can.
  static void add(Thread* adder, Thread& added, FunctionRef<void(Thread&)> prepare);
  static void remove(Thread& remover, Thread& removed);

  static void stop(Thread& stopper);
  static void resume();
  static void for_each(FunctionRef<void(Thread&)> visit);
  // For a running thread that has answered a request of its own.
  static void lower_limit(Thread& thread);

  // For generated code that enters and leaves safe regions as Thread does.
  static size_t safe_flag_offset() { return offsetof(Thread, is_safe_); }
  static bool stopper_fences_for_all() { return Thread::stopper_fences_for_all_; }
};

}  // namespace ijen

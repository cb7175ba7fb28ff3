#pragma once

#include <atomic>
#include <cstdint>

#include "base/result.h"
#include "heap/allocation_buffer.h"
#include "heap/slot_visitor.h"
#include "runtime/value.h"

namespace ijen {

class Class;
class Method;
class Root;
struct Continuation;
struct JniThread;
struct StackFrame;

// Every lock that a thread holds is on its lock stack, once for each time it was entered.
struct LockEntry {
  Ref object;
  uint32_t nested;  // 1 if an earlier entry holds the same object, so that leaving this one only pops it; else 0.
};

constexpr int kMaxArgumentSlots = 256;

// One for each OS thread that runs Java code or touches the heap. Generated code keeps it in a register and reaches
// the public fields by offset.
class Thread {
 public:
  static Thread* current();  // Null if the OS thread is not attached.

  // Code polls by comparing the stack pointer with this; a safepoint request raises it to the top of memory.
  std::atomic<uintptr_t> stack_limit{0};
  AllocationBuffer buffer;
  // The stack is never full on return from the runtime, and the entry below `lock_base` exists and holds null.
  LockEntry* lock_top = nullptr;  // The first free entry.
  LockEntry* lock_end = nullptr;
  LockEntry* lock_base = nullptr;
  // The frame of the stub through which generated code last entered C++; null while Java code runs or if there is none.
  StackFrame* exit_frame = nullptr;
  // These two are adjacent so that one test after a runtime call covers both.
  Ref exception;
  uint32_t diverted = 0;  // The runtime call does not return to its caller: see `continuation`.
  Ref java_thread;
  Continuation* continuation = nullptr;  // Made on first use, and freed with the thread by delete_continuation.
  // A call that method selection refused; see dispatch.h.
  Class* failed_receiver = nullptr;
  Method* failed_method = nullptr;

  Root* roots = nullptr;
  JniThread* jni = nullptr;
  uint64_t allocated_bytes = 0;  // Including the whole of the current buffer.

  // Argument slots that do not fit in registers travel here, each at its own index. The callee copies them before it
  // can reach a safepoint, so the collector never looks.
  Value arguments[kMaxArgumentSlots + 1];

  // Whether C++ or Java code that starts here would go below the real limit. Recursive VM code asks this.
  bool stack_exhausted(const void* stack_pointer = __builtin_frame_address(0)) const;
  // Stops here if a safepoint is requested.
  void poll();
  // Between these the thread must not touch the heap, and safepoints go ahead without it.
  void enter_safe_region();
  void leave_safe_region();

  // Roots, lock stack, exception, java_thread and frames.
  void visit_roots(SlotVisitor visitor);
};

// Surrounds native code and anything that may block.
class SafeRegion {
 public:
  explicit SafeRegion(Thread& thread) : thread_(thread) { thread.enter_safe_region(); }
  ~SafeRegion() { thread_.leave_safe_region(); }
  SafeRegion(const SafeRegion&) = delete;
  SafeRegion& operator=(const SafeRegion&) = delete;

 private:
  Thread& thread_;
};

// A local reference that the collector updates. Roots are destroyed in reverse order of construction.
class Root {
 public:
  explicit Root(Thread& thread, Ref value = {}) : value_(value), list_(thread.roots), next_(thread.roots) {
    list_ = this;
  }
  ~Root() { list_ = next_; }
  Root(const Root&) = delete;
  Root& operator=(const Root&) = delete;

  Root& operator=(Ref value) {
    value_ = value;
    return *this;
  }
  Ref get() const { return value_; }
  const Ref* operator->() const { return &value_; }
  explicit operator bool() const { return static_cast<bool>(value_); }

 private:
  friend class Thread;
  friend class Handle;

  Ref value_;
  Root*& list_;
  Root* next_;
};

// A reference parameter of a function that may collect: the address of a slot that the collector updates.
class Handle {
 public:
  Handle() = default;  // Null.
  Handle(const Root& root) : slot_(&root.value_) {}
  explicit Handle(const Ref* rooted_slot) : slot_(rooted_slot) {}

  Ref get() const { return *slot_; }
  const Ref* operator->() const { return slot_; }
  explicit operator bool() const { return static_cast<bool>(*slot_); }

 private:
  static constexpr Ref kNull{};
  const Ref* slot_ = &kNull;
};

}  // namespace ijen

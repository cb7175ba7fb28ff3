#pragma once

#include <atomic>
#include <cstdint>

#include "base/futex.h"
#include "base/result.h"
#include "heap/allocation_buffer.h"
#include "heap/slot_visitor.h"
#include "runtime/value.h"

namespace ijen {

class Class;
class Method;
class Root;
struct ContinuationEntry;
struct JniThread;
struct MonitorWaiter;
struct NativeLock;
struct Resumption;
struct StackFrame;

// Every lock that a thread holds is on its lock stack, once for each time it was entered.
struct LockEntry {
  Ref object;
  uint32_t nested;  // 1 if an earlier entry or JNI holds the object too, so that leaving only pops it; else 0.
};

constexpr int kMaxArgumentSlots = 256;
// Stack below the limit, for C++ and native code.
constexpr size_t kStackReserve = 100 * 1024;

// One for each OS thread that runs Java code or touches the heap. Generated code keeps it in a register and reaches
// the public fields by offset.
class Thread {
 public:
  static constexpr uintptr_t kPollRequested = INTPTR_MAX;

  static Thread* current() { return current_; }  // Null if the OS thread is not attached.
  // Gives the calling OS thread a Thread, which is running, that is, not in a safe region.
  static Thread& attach();
  // Runs `body` on a new OS thread, which must detach before it returns. False if the OS refuses. `stack_bytes` does
  // not count the reserve. `prepare` sees the new Thread first, on this thread, and must not collect.
  bool spawn(size_t stack_bytes, void (*body)(Thread&), FunctionRef<void(Thread&)> prepare);
  // The memory is reused for later threads and never freed, so that waking a thread that has just ended is harmless.
  void detach();

  // Code polls by comparing the stack pointer with this; a safepoint request raises it to the top of memory.
  std::atomic<uintptr_t> stack_limit{0};
  AllocationBuffer buffer;
  AllocationBuffer object_stack;  // Not zeroed; see optimizer/escape/allocate_on_stack.cpp.
  // The stack is never full on return from the runtime, and the entry below `lock_base` exists and holds null.
  LockEntry* lock_top = nullptr;  // The first free entry.
  LockEntry* lock_end = nullptr;
  LockEntry* lock_base = nullptr;
  // The frame of the stub through which generated code last entered C++; null while Java code runs or if there is none.
  StackFrame* exit_frame = nullptr;
  // These two are adjacent so that one test after a runtime call covers both.
  Ref exception;
  uint32_t diverted = 0;  // The runtime call does not return to its caller: see `resumption`.
  Ref java_thread;        // The platform thread.
  Ref current_thread;     // What Thread.currentThread gives: java_thread, or the virtual thread that it carries.
  Resumption* resumption = nullptr;  // Made on first use, and freed with the thread by delete_resumption.
  // A call that method selection refused; see dispatch.h.
  Class* failed_receiver = nullptr;
  Method* failed_method = nullptr;

  ContinuationEntry* continuation = nullptr;  // The innermost that is mounted.
  int64_t pins = INT64_MAX / 2;               // Its open critical sections. With none mounted, too many to close.
  Ref scoped_value_cache;
  uint64_t frames_unwound = 0;  // By the exception in flight; counted only for an observer.

  // For saved code; see lasting.h.
  int32_t saved_code_ticks = 0;
  uint8_t readiness_needed = 3;

  Root* roots = nullptr;
  JniThread* jni = nullptr;
  uint64_t allocated_bytes = 0;  // Including the whole of the current buffer.

  uintptr_t real_stack_limit = 0;
  uintptr_t stack_top = 0;
  uintptr_t pthread = 0;  // Zero until the OS thread runs.
  int os_id = 0;
  bool keeps_vm_alive = false;
  void (*service)(Thread&) = nullptr;  // What a thread that the VM started for itself does.
  const char* service_name = nullptr;

  Permit park_permit;
  Permit wakeup;                    // For monitors and sleep, which check why they woke.
  MonitorWaiter* waiter = nullptr;  // While it blocks on a monitor or waits on one.
  NativeLock* native_locks = nullptr;
  uint32_t lock_spins = 0;
  uint64_t blocked_count = 0;
  uint64_t waited_count = 0;
  // Thread.suspend and Thread.stop set these while the world is stopped. Every poll fails while one is set.
  std::atomic<uint32_t> suspended{0};
  Ref stop_exception;

  // Argument slots that do not fit in registers travel here, each at its own index. The callee copies them before it
  // can reach a safepoint, so the collector never looks.
  Value arguments[kMaxArgumentSlots + 1];

  // Whether C++ or Java code that starts here would go below the real limit. Recursive VM code asks this.
  bool stack_exhausted(const void* stack_pointer = __builtin_frame_address(0)) const {
    return reinterpret_cast<uintptr_t>(stack_pointer) < real_stack_limit;
  }
  // Stops here if a safepoint is requested.
  void poll() {
    if (poll_requested()) [[unlikely]] {
      answer_poll();
    }
  }
  // Throws what Thread.stop sent, if anything. For after a poll in Java code, where an exception is allowed.
  Result<void> deliver_stop();

  // Between these the thread must not touch the heap, and safepoints go ahead without it. Regions do not nest.
  void enter_safe_region() {
    is_safe_.store(1, std::memory_order_release);
    if (poll_requested()) [[unlikely]] {
      announce_safe();
    }
  }
  void leave_safe_region() {
    if (stopper_fences_for_all_) [[likely]] {
      is_safe_.store(0, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
    } else {
      is_safe_.exchange(0);
    }
    if (poll_requested()) [[unlikely]] {
      wait_for_world();
    }
  }
  bool in_safe_region() const { return is_safe_.load() != 0; }

  // Roots, lock stack, the fields above, and frames.
  void visit_roots(SlotVisitor visitor);

 private:
  friend class World;

  bool poll_requested() const { return stack_limit.load() == kPollRequested; }
  void answer_poll();
  void announce_safe();
  void wait_for_world();
  static Thread& create();
  void bind_to_os_thread();
  void destroy();

  static const bool stopper_fences_for_all_;
  static inline constinit thread_local Thread* current_ = nullptr;
  std::atomic<uint32_t> is_safe_{1};
  Thread* next_ = nullptr;
  Thread* previous_ = nullptr;
  void (*body_)(Thread&) = nullptr;
  void* signal_stack_ = nullptr;
};

void name_os_thread(const char* name);  // The calling one, for `top` and debuggers.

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
// GCC does not see that the destructor takes the address out of the list again.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wdangling-pointer"
#endif
  explicit Root(Thread& thread, Ref value = {}) : value_(value), list_(thread.roots), next_(thread.roots) {
    list_ = this;
  }
#pragma GCC diagnostic pop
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

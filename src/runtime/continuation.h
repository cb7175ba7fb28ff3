#pragma once

#include "runtime/unoptimized_frame.h"

// [DESIGN] Continuations
// A continuation runs on the stack of whichever thread mounts it, above the frame of Continuation.enterSpecial. To
// yield, it *freezes* its frames and locks into the heap (see stack_chunk.h) and returns from that frame. To go on, it
// reserves stack for all that is frozen but *thaws* only the newest frames, each where it would be if all were thawed.
// The oldest thawed frame returns to enterSpecial, which thaws the next into the gap. So a switch costs what the
// continuation has touched and not how deep it is, while a stack overflows at the same depth as on any other thread.
namespace ijen {

// The end of enterSpecial's frame, which is otherwise a native method's.
struct alignas(16) ContinuationEntry {
  static constexpr int kAboveBytes = UnoptimizedFrame::kHeaderBytes + 4 * sizeof(Value);

  ContinuationEntry* outer;
  int64_t outer_pins;
  NativeLock* outer_native_locks;
  uint32_t lock_depth;  // Where the continuation's part of the lock stack begins.
  // How much to thaw at once, as a logarithm. It rises when the thawed frames run out, and falls with each resumption.
  uint32_t appetite;

  static const ContinuationEntry& of(const StackFrame* base) {
    return reinterpret_cast<const ContinuationEntry*>(reinterpret_cast<const char*>(base) - kAboveBytes)[-1];
  }
  StackFrame* base() const {
    return reinterpret_cast<StackFrame*>(reinterpret_cast<uintptr_t>(this + 1) + kAboveBytes);
  }
  Handle continuation() const { return Handle(reinterpret_cast<Ref*>(&argument(0))); }
  Ref scope() const;
  bool has_started() const { return argument(1).as<bool>(); }
  bool is_virtual_thread() const { return argument(2).as<bool>(); }

 private:
  Value& argument(int slot) const { return UnoptimizedFrame::of(base()).slot(slot); }
};

// Why a continuation cannot yield, as the library numbers the reasons.
enum class Pin : int32_t { None = 0, CriticalSection = 2, Native = 3, Monitor = 4 };

// What a frozen continuation was doing, which decides how it goes on.
enum class Suspension : uint32_t { Yield, Enter, EnterKeepingRegisters, Wait };

// Places in the code of enterSpecial.
struct ContinuationCode {
  const uint8_t* after_frames;  // The return address of the oldest thawed frame.
  const uint8_t* leave;         // Returns from enterSpecial.
  // These three start in the frame of the stub that froze, and end its runtime call.
  const uint8_t *resume, *resume_with_registers, *resume_after_wait;
};
extern ContinuationCode continuation_code;

// The runtime's half of enterSpecial; none of these collects. The first gives one of the constants, or the bytes of
// stack to reserve before the second.
constexpr int64_t kStart = 0, kStillBlocked = -1, kNoRoom = -2;
int64_t mount_continuation(Thread& thread, ContinuationEntry& entry);
struct Thawed {
  StackFrame* frame;
  const uint8_t* pc;
};
Thawed thaw_continuation(Thread& thread);
// When the oldest thawed frame has ended: thaws the next, and gives the link to it, which is where the ended frame had
// its own. If there is none, unmounts the continuation and gives null.
StackFrame* thaw_more(Thread& thread);

// Continuation.doYield, with an exit frame. It gives the frame of enterSpecial to return from, or else a reason not to
// yield; with neither, it has thrown.
struct Yielded {
  StackFrame* entry_frame;
  Pin pin;
};
Yielded yield_continuation(Thread& thread);
// What would stop a yield of every continuation out to the one with this scope.
Pin find_pin(const Thread& thread, Ref scope);

// For a runtime call that would block on a monitor. If the first succeeds, the call must end with either of the others.
bool can_unmount_at_monitor(const Thread& thread);
bool freeze_at_monitor(Thread& thread, Suspension suspension, MonitorWaiter& waiter);
void leave_continuation(Thread& thread);
inline void stay_in_continuation(Thread& thread) { thaw_continuation(thread); }

}  // namespace ijen

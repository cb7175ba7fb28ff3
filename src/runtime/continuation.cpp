#include "runtime/continuation.h"

#include "base/jdk_version.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/monitor.h"
#include "runtime/resumption.h"
#include "runtime/stack_chunk.h"

namespace ijen {

ContinuationCode continuation_code;

namespace {

constinit KnownField continuation_scope{"jdk/internal/vm/Continuation", "scope"};

// A thread that yielded at the very end of its stack must get back in from a caller whose frames have grown.
constexpr size_t kThawOverdraft = kStackReserve / 4;

// The continuation that is mounted by `entry`, with the state that it has left in the thread or in the next entry.
Pin pin_without_frames(const ContinuationEntry& entry, int64_t pins, size_t lock_depth,
                       const NativeLock* native_locks) {
  if (pins != 0) return Pin::CriticalSection;
  if (entry.is_virtual_thread() && jdk_version.unmounts_with_monitors()) return Pin::None;
  return native_locks != entry.outer_native_locks || lock_depth != entry.lock_depth ? Pin::Monitor : Pin::None;
}

Result<Pin> freeze(Thread& thread, Suspension suspension, MonitorWaiter* waiter) {
  const ContinuationEntry& entry = *thread.continuation;
  Pin pin = pin_without_frames(entry, thread.pins, lock_depth(thread), thread.native_locks);
  if (pin != Pin::None) return pin;
  if (thread.native_locks != entry.outer_native_locks) stack_native_locks(thread);
  Result<bool> is_frozen = freeze_frames(thread, entry, suspension, waiter);
  if (is_frozen.ok() && is_frozen.value()) return Pin::None;
  unstack_native_locks(thread);
  if (!is_frozen.ok()) return Thrown{};
  return Pin::Native;
}

void unmount(Thread& thread) {
  const ContinuationEntry& entry = *thread.continuation;
  if (entry.is_virtual_thread() && (entry.lock_depth != 0 || thread.native_locks != nullptr)) [[unlikely]] {
    uncover_locks(thread);
  }
  thread.pins = entry.outer_pins;
  thread.continuation = entry.outer;
}

}  // namespace

Ref ContinuationEntry::scope() const { return continuation_scope.get(continuation().get()); }

int64_t mount_continuation(Thread& thread, ContinuationEntry& entry) {
  int64_t answer = kStart;
  if (entry.has_started()) {
    StackChunk chunk(entry.continuation().get());
    chunk.prefetch();
    answer = static_cast<int64_t>(align_up(chunk.frozen_bytes() + sizeof(StackFrame), 16));
    if (thread.stack_exhausted(reinterpret_cast<char*>(&entry) - answer + kThawOverdraft)) [[unlikely]] {
      return kNoRoom;
    }
    if (MonitorWaiter* waiter = chunk.waiter(); waiter != nullptr && !take_awaited_monitor(thread, *waiter)) {
      return kStillBlocked;
    }
  }
  if (entry.is_virtual_thread() && (lock_depth(thread) != 0 || thread.native_locks != nullptr)) [[unlikely]] {
    cover_locks(thread);
  }
  entry.outer = std::exchange(thread.continuation, &entry);
  entry.outer_pins = std::exchange(thread.pins, 0);
  entry.outer_native_locks = thread.native_locks;
  entry.lock_depth = lock_depth(thread);
  entry.appetite = 0;
  return answer;
}

Thawed thaw_continuation(Thread& thread) {
  StackChunk chunk(thread.continuation->continuation().get());
  Suspension suspension = chunk.suspension();
  const uint8_t* pc = continuation_code.resume;
  if (suspension != Suspension::Yield) {
    bool is_notified = dismiss_waiter(*chunk.waiter());
    if (suspension == Suspension::EnterKeepingRegisters) pc = continuation_code.resume_with_registers;
    if (suspension == Suspension::Wait && !is_notified) pc = continuation_code.resume_after_wait;
  }
  return {chunk.thaw_suspended(thread, *thread.continuation), pc};
}

StackFrame* thaw_more(Thread& thread) {
  StackChunk chunk(thread.continuation->continuation().get());
  if (chunk.frozen_bytes() != 0) return chunk.thaw_older(*thread.continuation);
  unmount(thread);
  return nullptr;
}

Yielded yield_continuation(Thread& thread) {
  Result<Pin> pin = freeze(thread, Suspension::Yield, nullptr);
  if (!pin.ok() || pin.value() != Pin::None) return {nullptr, pin.ok() ? pin.value() : Pin::None};
  StackFrame* entry_frame = thread.continuation->base();
  unmount(thread);
  return {entry_frame, Pin::None};
}

Pin find_pin(const Thread& thread, Ref scope) {
  Pin pin = Pin::None;
  int64_t pins = thread.pins;
  size_t depth = lock_depth(thread);
  const NativeLock* native_locks = thread.native_locks;
  StackFrame* callee = thread.exit_frame;
  for (const ContinuationEntry* entry = thread.continuation; entry != nullptr; entry = entry->outer) {
    pin = pin_without_frames(*entry, pins, depth, native_locks);
    for (; pin == Pin::None && callee != entry->base(); callee = callee->caller) {
      if (caller_of(callee).marker == kEntryMarker) pin = Pin::Native;
    }
    if (pin != Pin::None || entry->scope() == scope) break;
    pins = entry->outer_pins;
    depth = entry->lock_depth;
    native_locks = entry->outer_native_locks;
  }
  return pin;
}

bool can_unmount_at_monitor(const Thread& thread) {
  return thread.continuation != nullptr && thread.continuation->is_virtual_thread() && thread.pins == 0 &&
         jdk_version.unmounts_with_monitors();
}

bool freeze_at_monitor(Thread& thread, Suspension suspension, MonitorWaiter& waiter) {
  Result<Pin> pin = freeze(thread, suspension, &waiter);
  if (!pin.ok()) take_exception(thread);  // With no room for its frames, the thread blocks its carrier.
  return pin.ok() && pin.value() == Pin::None;
}

void leave_continuation(Thread& thread) {
  ContinuationEntry& entry = *thread.continuation;
  unmount(thread);
  divert(thread, continuation_code.leave, entry.base(), &entry);
}

}  // namespace ijen

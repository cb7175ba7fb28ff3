#pragma once

#include <vector>

#include "runtime/stack_chunk.h"

namespace ijen {

struct OwnedMonitor {
  Ref object;
  int32_t depth;  // Of the frame that took it, in StackView::frames.
};

// The stack of a Java thread. An OS thread's stack may hold two, a virtual thread's above its carrier's, and the older
// frames of a continuation may be frozen. A view is of the current thread, or is used while the world is stopped.
class StackView {
 public:
  // Of thread.current_thread. It ends early at a continuation with this scope, if there is one.
  explicit StackView(const Thread& thread, Ref scope = {}) : thread_(&thread), top_(thread.exit_frame), scope_(scope) {}
  static StackView of_platform_thread(const Thread& thread);
  static StackView of_unmounted(Handle continuation) { return StackView(continuation); }

  // Calls `bool visit(const Frame&)` for each physical frame, from the newest, until it returns false. It may collect.
  // The references in a frame can be read only if `copy` is given, as room for frozen frames.
  template <class Visit>
  void for_each_frame(const Visit& visit, std::vector<uint64_t>* copy = nullptr) const {
    if (thread_ == nullptr) {
      for_each_frozen(unmounted_, 0, visit, copy);
      return;
    }
    ijen::for_each_frame(top_, [&](const Frame& frame) {
      if (frame.marker != kContinuationMarker) [[likely]] {
        return visit(frame);
      }
      const ContinuationEntry& entry = ContinuationEntry::of(frame.base);
      return for_each_frozen(entry.continuation(), entry.lock_depth, visit, copy) && !ends_at(entry);
    });
  }
  // The same for each method, inlined and hidden ones too.
  void walk(FunctionRef<bool(JavaFrame)> visit) const;
  std::vector<JavaFrame> frames(size_t limit = SIZE_MAX) const;

  Ref awaited_monitor() const;                 // What it blocks on or waits on, or null.
  std::vector<OwnedMonitor> monitors() const;  // The newest first, each as often as it was entered.

 private:
  explicit StackView(Handle continuation) : unmounted_(continuation) {}

  template <class Visit>
  static bool for_each_frozen(Handle continuation, uint32_t first_lock, const Visit& visit,
                              std::vector<uint64_t>* copy) {
    FrozenFrames frozen(StackChunk(continuation.get()));
    for (Frame frame; frozen.next(StackChunk(continuation.get()), frame);) {
      if (copy != nullptr) frame = frozen.with_references(StackChunk(continuation.get()), frame, *copy);
      frame.first_lock = first_lock;
      if (!visit(frame)) return false;
    }
    return true;
  }
  bool ends_at(const ContinuationEntry& entry) const;

  const Thread* thread_ = nullptr;
  StackFrame* top_ = nullptr;
  Ref scope_;
  Handle unmounted_;
};

// The entry of the virtual thread that `thread` carries, or null.
const ContinuationEntry* carried_entry(const Thread& thread);

}  // namespace ijen

#include "runtime/stack_view.h"

#include "runtime/inlined_frames.h"
#include "runtime/monitor.h"
#include "runtime/monitor_queues.h"

namespace ijen {

const ContinuationEntry* carried_entry(const Thread& thread) {
  const ContinuationEntry* entry = thread.continuation;
  while (entry != nullptr && !entry->is_virtual_thread()) entry = entry->outer;
  return entry;
}

StackView StackView::of_platform_thread(const Thread& thread) {
  StackView view(thread);
  if (const ContinuationEntry* entry = carried_entry(thread)) view.top_ = entry->base();
  return view;
}

bool StackView::ends_at(const ContinuationEntry& entry) const {
  return entry.is_virtual_thread() || (scope_ && entry.scope() == scope_);
}

void StackView::walk(FunctionRef<bool(JavaFrame)> visit) const {
  auto show = [&](Method* method, int bci) { return visit({method, bci == kEntryBci ? 0 : bci}); };
  for_each_frame([&](const Frame& frame) {
    if (frame.kind() != FrameKind::Optimized) {
      JavaFrame position = position_of(frame);
      return show(position.method, position.bci);
    }
    for (const Scope* scope = frame.site().scope; scope != nullptr; scope = scope->caller) {
      if (!show(scope->method, scope->bci)) return false;
    }
    return true;
  });
}

void walk_java_frames(const Thread& thread, FunctionRef<bool(JavaFrame)> visit) { StackView(thread).walk(visit); }

std::vector<JavaFrame> StackView::frames(size_t limit) const {
  std::vector<JavaFrame> found;
  walk([&](JavaFrame frame) {
    if (found.size() == limit) return false;
    found.push_back(frame);
    return true;
  });
  return found;
}

Ref StackView::awaited_monitor() const {
  const MonitorWaiter* waiter = thread_ == nullptr            ? StackChunk(unmounted_.get()).waiter()
                                : top_ == thread_->exit_frame ? thread_->waiter
                                                              : nullptr;
  return waiter != nullptr ? waiter->object : Ref();
}

std::vector<OwnedMonitor> StackView::monitors() const {
  std::vector<LockEntry> entries;
  if (thread_ == nullptr) {
    entries = StackChunk(unmounted_.get()).locks();
    std::erase_if(entries, [](LockEntry entry) { return entry.nested == kTakenByJni; });
  } else if (top_ == thread_->exit_frame) {
    entries.assign(thread_->lock_base, thread_->lock_top);
  } else {
    entries.assign(thread_->lock_base, thread_->lock_base + ContinuationEntry::of(top_).lock_depth);
    if (!entries.empty()) entries.pop_back();  // The cover.
  }

  std::vector<OwnedMonitor> owned;
  Ref awaited = awaited_monitor();
  int32_t depth = 0;
  auto assign_down_to = [&](size_t remaining) {
    for (; entries.size() > remaining; entries.pop_back()) {
      if (entries.back().object != awaited) owned.push_back({entries.back().object, depth});
    }
    ++depth;
  };
  // Optimized code counts a lock from before it is taken, and an OS thread pushes it only afterwards.
  bool lacks_newest = awaited && thread_ != nullptr && !holds_lock(*thread_, awaited);
  for_each_frame([&](const Frame& frame) {
    if (frame.kind() != FrameKind::Optimized) {
      lacks_newest = false;
      assign_down_to(has_lock_depth(frame) ? frame.first_lock + UnoptimizedFrame::of(frame.base).lock_depth()
                                           : entries.size());
      return !entries.empty();
    }
    for (InlinedFrame inlined(frame); inlined; inlined.go_to_caller()) {
      size_t count = inlined.locks_taken();
      if (count != 0 && std::exchange(lacks_newest, false)) --count;
      assign_down_to(entries.size() - std::min(count, entries.size()));
    }
    return !entries.empty();
  });
  return owned;
}

}  // namespace ijen

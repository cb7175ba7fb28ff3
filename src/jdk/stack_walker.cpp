// The natives of StackWalker. Their parameters differ in each JDK, so they are builtins, bound by descriptor.
#include <algorithm>
#include <vector>

#include "base/jdk_version.h"
#include "base/text.h"
#include "jdk/builtins.h"
#include "jdk/member_name.h"
#include "jdk/reflection.h"
#include "runtime/allocation.h"
#include "runtime/calls.h"
#include "runtime/direct_accessors.h"
#include "runtime/exceptions.h"
#include "runtime/method_handles.h"
#include "runtime/stack_trace.h"
#include "runtime/stack_view.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

constexpr std::string_view kAbstractWalker = "java/lang/StackStreamFactory$AbstractStackWalker";
constexpr std::string_view kFrameInfo = "java/lang/StackFrameInfo", kClassFrameInfo = "java/lang/ClassFrameInfo";
constinit KnownMethod do_stack_walk{kAbstractWalker, "doStackWalk", "(JIIII)Ljava/lang/Object;"};
constinit KnownField info_member_name{kFrameInfo, "memberName"};
constinit KnownField info_bci{kFrameInfo, "bci"};
constinit KnownField info_name{kFrameInfo, "name"};
constinit KnownField info_type{kFrameInfo, "type"};
constinit KnownField info_subject{kClassFrameInfo, "classOrMemberName"};
constinit KnownField info_monitors{"java/lang/LiveStackFrameInfo", "monitors"};
constinit KnownField info_flags{kClassFrameInfo, "flags"};

// Bits of a walk's mode.
constexpr int64_t kClassesOnly = 0x2, kFindsCaller = 0x4, kShowsHidden = 0x20, kLiveFrames = 0x100;

Method& method_of_frame_info(Ref info) {
  if (jdk_version.has_class_frame_info()) return method_of_resolved_name(info_subject.get(info));
  return method_of_member_name(info_member_name.get(info));
}

Result<void> describe_frame_info(Thread& thread, Handle element, Ref info) {
  return describe_frame(thread, element, {&method_of_frame_info(info), info_bci.get<int32_t>(info)});
}

Result<void> expand_frame_info(Thread& thread, Handle info) {
  Method& method = method_of_frame_info(info.get());
  TRY(set_result(info, info_name, intern_string(thread, method.name())));
  if (info_type.get(info.get())) return {};
  return set_result(info, info_type, new_string(thread, method.descriptor()));
}

// A StackWalker's progress. It lives in the native frame that started the walk, and its address is the anchor by which
// the library asks for more; the library checks that this happens on the same thread, while that frame exists.
class StackWalk {
 public:
  StackWalk(const StackView& view, int64_t mode, int32_t skip) : mode_(mode) { restart(view, skip); }

  void restart(const StackView& view, int32_t skip) {
    bool shows_hidden = (mode_ & (kShowsHidden | kFindsCaller)) == kShowsHidden;
    bool in_walker = true;
    frames_.clear();
    depths_.clear();
    next_ = 0;
    frame_count_ = 0;
    view.walk([&](JavaFrame frame) {
      in_walker = in_walker && belongs_to_walker(*frame.method->holder);
      if (!in_walker && skip-- <= 0 && (shows_hidden || is_visible_frame(*frame.method))) {
        frames_.push_back(direct_accessors::as_in_library(frame, false));
        if ((mode_ & kLiveFrames) != 0) depths_.push_back(frame_count_);
      }
      ++frame_count_;
      return true;
    });
  }

  // This is the library's one use of live frames, and it reads only their monitors.
  bool traces_pinned_thread() const {
    return !frames_.empty() && frames_.front().method->holder->name == "java/lang/PinnedThreadPrinter";
  }

  // Fills at most `count` places of `buffer` from `start`, and returns the index after the last.
  Result<int32_t> fill(Thread& thread, Handle buffer, int32_t start, int32_t count) {
    if (!buffer) return throw_null_pointer(thread);
    if (start < 0 || count > buffer->length() - start) {
      return throw_new(thread, "java/lang/IllegalArgumentException", "not enough space in buffers");
    }
    int32_t index = start;
    for (; index < start + count && next_ < frames_.size(); ++index) {
      JavaFrame frame = frames_[next_++];
      Method& method = *frame.method;
      if (jdk_version.has_class_frame_info() || (mode_ & kClassesOnly) == 0) {
        Root info(thread, buffer->element(index));
        TRY(fill_info(thread, info, frame));
        if ((mode_ & kLiveFrames) != 0) TRY(fill_monitors(thread, info));
      } else if ((mode_ & kFindsCaller) != 0 && index == start && method.has_hint(hint::kCallerSensitive)) {
        return throw_new(
            thread, "java/lang/UnsupportedOperationException",
            concat("StackWalker::getCallerClass called from @CallerSensitive ", method.source_signature(), " method"));
      } else {
        buffer->set_element(index, method.holder->mirror);
      }
    }
    return index;
  }

 private:
  static bool belongs_to_walker(const Class& type) {
    return type.name == "java/lang/StackWalker" || type.name == kAbstractWalker ||
           (type.super != nullptr && type.super->name == kAbstractWalker);
  }

  Result<void> fill_info(Thread& thread, Handle info, JavaFrame frame) const {
    Method& method = *frame.method;
    if ((mode_ & kClassesOnly) == 0) info_bci.set<int32_t>(info.get(), frame.bci);
    if (!jdk_version.has_class_frame_info()) {
      Root member(thread, info_member_name.get(info.get()));
      return init_member_name(thread, member, method);
    }
    info_flags.set(info.get(), info_flags.get<int32_t>(info.get()) | member_flags_of(method));
    return set_result(info, info_subject,
                      (mode_ & kClassesOnly) != 0 ? method.holder->mirror : new_resolved_name(thread, method));
  }

  // More frames are asked for from deeper in the stack, so the frame is found by its distance from the oldest.
  Result<void> fill_monitors(Thread& thread, Handle info) const {
    StackView view(thread);
    int32_t depth = depths_[next_ - 1] + static_cast<int32_t>(view.frames().size()) - frame_count_;
    auto is_own = [&](OwnedMonitor monitor) { return monitor.depth == depth; };
    auto count = static_cast<int32_t>(std::ranges::count_if(view.monitors(), is_own));
    Ref monitors = TRY(new_array(thread, *core.object_array, count));
    for (OwnedMonitor monitor : view.monitors()) {
      if (is_own(monitor)) monitors.set_element(--count, monitor.object);
    }
    info_monitors.set(info.get(), monitors);
    return {};
  }

  int64_t mode_;
  std::vector<int32_t> depths_;  // For live frames: of each in the view, which had `frame_count_`.
  int32_t frame_count_ = 0;
  std::vector<JavaFrame> frames_;
  size_t next_ = 0;
};

Result<Ref> start_walk_21(Thread& thread, Handle walker, int64_t mode, int32_t skip, Ref scope, Handle continuation,
                          int32_t count, int32_t start, Handle buffer) {
  StackWalk walk(continuation ? StackView::of_unmounted(continuation) : StackView(thread, scope), mode, skip);
  if ((mode & kLiveFrames) != 0 && !walk.traces_pinned_thread()) {
    return throw_new(thread, "java/lang/UnsupportedOperationException", "Ijen does not support LiveStackFrame");
  }
  int32_t end = TRY(walk.fill(thread, buffer, start, count));
  auto anchor = reinterpret_cast<int64_t>(&walk);
  return TRY(call_method(thread, do_stack_walk, walker, anchor, skip, end - start, start, end)).as<Ref>();
}

Result<Ref> start_walk(Thread& thread, Handle walker, int64_t mode, int32_t skip, int32_t count, int32_t start,
                       Handle buffer) {
  return start_walk_21(thread, walker, mode, skip, Ref(), Handle(), count, start, buffer);
}

Result<Ref> start_walk_25(Thread& thread, Handle walker, int32_t mode, int32_t skip, Ref scope, Handle continuation,
                          int32_t size, int32_t start, Handle buffer) {
  return start_walk_21(thread, walker, mode, skip, scope, continuation, size - start, start, buffer);
}

Result<int32_t> continue_walk(Thread& thread, Handle /*walker*/, int64_t /*mode*/, int64_t anchor, int32_t count,
                              int32_t start, Handle buffer) {
  return reinterpret_cast<StackWalk*>(anchor)->fill(thread, buffer, start, count);
}

// This one gives the number of frames.
Result<int32_t> continue_walk_25(Thread& thread, Handle walker, int32_t mode, int64_t anchor, int32_t /*last_count*/,
                                 int32_t size, int32_t start, Handle buffer) {
  return TRY(continue_walk(thread, walker, mode, anchor, size - start, start, buffer)) - start;
}

void walk_parent(Thread& /*thread*/, Ref /*walker*/, int64_t anchor, Ref /*buffer*/, Handle continuation) {
  reinterpret_cast<StackWalk*>(anchor)->restart(StackView::of_unmounted(continuation), 0);
}

#define IJEN_CONTINUATION "Ljdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;"
constexpr Builtin kBuiltins[] = {
    {kAbstractWalker, "callStackWalk", "(JIII[Ljava/lang/Object;)Ljava/lang/Object;", builtin<start_walk>},
    {kAbstractWalker, "callStackWalk", "(JI" IJEN_CONTINUATION "II[Ljava/lang/Object;)Ljava/lang/Object;",
     builtin<start_walk_21>},
    {kAbstractWalker, "callStackWalk", "(II" IJEN_CONTINUATION "II[Ljava/lang/Object;)Ljava/lang/Object;",
     builtin<start_walk_25>},
    {kAbstractWalker, "fetchStackFrames", "(JJII[Ljava/lang/Object;)I", builtin<continue_walk>},
    {kAbstractWalker, "fetchStackFrames", "(IJIII[Ljava/lang/Object;)I", builtin<continue_walk_25>},
    {kAbstractWalker, "setContinuation", "(J[Ljava/lang/Object;Ljdk/internal/vm/Continuation;)V", builtin<walk_parent>},
    {kFrameInfo, "expandStackFrameInfo", {}, builtin<expand_frame_info>},
    {"java/lang/StackTraceElement", "initStackTraceElement", {}, builtin<describe_frame_info>},
};

}  // namespace

std::span<const Builtin> stack_walker_builtins() { return kBuiltins; }

}  // namespace ijen

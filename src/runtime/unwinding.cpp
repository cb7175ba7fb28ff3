#include "runtime/unwinding.h"

#include "runtime/constant_pool.h"
#include "runtime/continuation.h"
#include "runtime/engine.h"
#include "runtime/exceptions.h"
#include "runtime/monitor.h"
#include "runtime/observer.h"
#include "runtime/optimized_code.h"
#include "runtime/stack_trace.h"
#include "runtime/unoptimized_frame.h"

// [DESIGN] Unwinding
// One loop in C++ pops frames until one has a handler, and only then jumps back to generated code. A popped frame runs
// no code: its locks are the newest on the thread's lock stack, and they are released from there. Optimized code has
// landing pads only where exceptions have been seen; if a handler matches anywhere else, the frame is deoptimized.
// A site remembers what was decided for it, so a later throw crosses optimized frames in the stub, without this loop.
namespace ijen {
namespace {

constexpr int kNoHandler = -1;

void record(const Method& method, int bci, Surprise surprise) {
  if (FeedbackVector* vector = method.feedback.acquire()) vector->record(surprise, bci);
}

// JVMS 2.10: the first row that covers the instruction and whose class `catches` accepts.
template <class Catches>
int find_handler(const Method& method, int bci, const Catches& catches) {
  Code code = method.code();
  for (int i = 0, count = code.handler_count(); i < count; ++i) {
    Handler handler = code.handler(i);
    if (handler.from <= bci && bci < handler.to && (handler.type == 0 || catches(handler.type))) return handler.target;
  }
  return kNoHandler;
}

// If the class cannot be resolved, that error replaces the exception and the search goes on.
bool catches(Thread& thread, Class& holder, PoolIndex index) {
  Class* type = class_if_resolved(holder, index);
  if (type == nullptr) {
    Root exception(thread, take_exception(thread));
    Result<Class*> resolved = resolve_class(thread, holder, index);
    if (!resolved.ok()) return false;
    thread.exception = exception.get();
    type = resolved.value();
  }
  return is_instance(thread.exception, *type);
}

bool handle_in_unoptimized(Thread& thread, const Frame& frame) {
  JavaFrame at = position_of(frame);
  Method& method = *at.method;
  UnoptimizedFrame& header = UnoptimizedFrame::of(frame.base);
  record(method, at.bci, Surprise::OtherThrow);
  int target = find_handler(method, at.bci, [&](PoolIndex index) { return catches(thread, method.origin(), index); });
  if (target == kNoHandler) {
    if (has_lock_depth(frame) && lock_depth(thread) > header.lock_depth()) release_locks(thread, header.lock_depth());
    return false;
  }
  record(method, target, Surprise::HandlerEntered);
  if (observer != nullptr) {
    HandlerCounts& counts = observer->counts_of_handler(method, target);
    ++counts.caught;
    counts.frames_unwound += std::exchange(thread.frames_unwound, 0);
  }
  int locals = method.code().max_locals();
  header.slot(locals) = Value::of(take_exception(thread));
  if (frame.kind() == FrameKind::Baseline) {
    continue_in_frame(thread, frame.base, method.feedback->baseline->address_of(target));
  } else {
    header.place_interpreter(target, locals + 1);
    continue_in_frame(thread, frame.base, engine.resume_at_bytecode);
  }
  return true;
}

void remember(const Site& site, uint32_t unwinding) {
  if (__atomic_load_n(&site.unwinding, __ATOMIC_RELAXED) == 0)
    __atomic_store_n(&site.unwinding, unwinding, __ATOMIC_RELAXED);
}

bool handle_in_optimized(Thread& thread, const Frame& frame) {
  const Site& site = frame.site();
  if (const uint8_t* pad = site.landing_pad()) {
    remember(site, low_address(pad));
    divert(thread, pad, frame.base, reinterpret_cast<uint8_t*>(frame.base) - site.frame_size()).result =
        take_exception(thread).bits();
    return true;
  }
  if (__atomic_load_n(&site.unwinding, __ATOMIC_RELAXED) == Site::kPassesThrough) return false;
  bool is_covered = false;
  for (const Scope* scope = site.scope; scope != nullptr; scope = scope->caller) {
    const Method& method = *scope->method;
    record(method, scope->bci, Surprise::OtherThrow);
    auto may_catch = [&](PoolIndex index) {
      is_covered = true;
      Class* type = class_if_resolved(method.origin(), index);
      return type == nullptr || is_instance(thread.exception, *type);
    };
    if (find_handler(method, scope->bci, may_catch) != kNoHandler) {
      deoptimize_to_throw(thread, frame);
      return true;
    }
  }
  if (site.locks_held != 0) {
    release_locks(thread, lock_depth(thread) - site.locks_held);
  } else if (!is_covered) {
    remember(site, Site::kPassesThrough);
  }
  return false;
}

int visible_frames(const Frame& frame) {
  if (frame.kind() == FrameKind::Optimized) return frame.site().scope->visible_frames;
  return is_visible_frame(*position_of(frame).method) ? 1 : 0;
}

Frame next_to_unwind(Thread& thread) {
  Frame frame = caller_of(thread.exit_frame);
  return frame.marker == kContinuationMarker && thaw_more(thread) != nullptr ? caller_of(thread.exit_frame) : frame;
}

// Whether the exception stops in this frame.
bool handle(Thread& thread, const Frame& frame) {
  if (frame.kind() == FrameKind::Optimized) return handle_in_optimized(thread, frame);
  if (frame.kind() != FrameKind::Other) return handle_in_unoptimized(thread, frame);
  if (frame.marker != kEntryMarker) return false;
  thread.frames_unwound = 0;
  divert(thread, frame.pc, frame.base, frame.callee + 1);  // Back to C++, with the exception still pending.
  return true;
}

}  // namespace

Resumption* leave_runtime_call(Thread& thread) {
  if (thread.diverted == 0) {
    thread.poll();  // A loop whose only way back is a handler has no other poll.
    // Moving the exit frame hides each popped frame from the collector and from stack traces.
    for (Frame frame = next_to_unwind(thread); !handle(thread, frame); frame = next_to_unwind(thread)) {
      if (observer != nullptr) thread.frames_unwound += visible_frames(frame);
      thread.exit_frame = frame.base;
    }
  }
  thread.diverted = 0;
  return thread.resumption;
}

void record_surprise(Thread& thread, Surprise surprise) {
  Frame frame = caller_of(thread.exit_frame);
  if (frame.kind() == FrameKind::Optimized) {
    record(*frame.site().scope->method, frame.site().scope->bci, surprise);
  } else if (frame.kind() != FrameKind::Other) {
    JavaFrame at = position_of(frame);
    record(*at.method, at.bci, surprise);
  }
}

}  // namespace ijen

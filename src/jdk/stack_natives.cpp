// The natives of Throwable, StackTraceElement and StackWalker, and thread dumps.
#include <vector>

#include "base/options.h"
#include "base/text.h"
#include "classfile/null_message.h"
#include "jdk/builtins.h"
#include "jdk/callers.h"
#include "jdk/entry.h"
#include "jdk/member_name.h"
#include "jdk/reflection.h"
#include "runtime/allocation.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"
#include "runtime/exceptions.h"
#include "runtime/method_handles.h"
#include "runtime/safepoint.h"
#include "runtime/stack_trace.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

namespace ijen {
namespace {

constexpr std::string_view kAbstractWalker = "java/lang/StackStreamFactory$AbstractStackWalker";
constinit KnownMethod do_stack_walk{kAbstractWalker, "doStackWalk", "(JIIII)Ljava/lang/Object;"};
constinit KnownField frame_info_member{"java/lang/StackFrameInfo", "memberName"};
constinit KnownField frame_info_bci{"java/lang/StackFrameInfo", "bci"};

// Bits of a walk's mode.
constexpr int64_t kClassesOnly = 0x2, kFindsCaller = 0x4, kShowsHidden = 0x20, kLiveFrames = 0x100;

Ref fill_in_trace(Thread& thread, Handle throwable, int32_t /*unused*/) {
  fill_in_stack_trace(thread, throwable);
  return throwable.get();
}

Result<void> describe_trace(Thread& thread, Handle elements, Ref throwable) {
  if (!elements || !throwable) return throw_null_pointer(thread);
  std::vector<JavaFrame> frames = frames_of_throwable(throwable);
  if (frames.size() != static_cast<size_t>(elements->length())) {
    return throw_new(thread, "java/lang/IndexOutOfBoundsException");
  }
  for (size_t i = 0; i < frames.size(); ++i) {
    Root element(thread, elements->element(i));
    TRY(describe_frame(thread, element, frames[i]));
  }
  return {};
}

Result<void> describe_frame_info(Thread& thread, Handle element, Ref info) {
  return describe_frame(thread, element,
                        {&method_of_member_name(frame_info_member.get(info)), frame_info_bci.get<int32_t>(info)});
}

Result<Ref> null_pointer_text(Thread& thread, Ref throwable) {
  if (!options.helpful_null_pointer_messages || has_hidden_top_frame(throwable)) return Ref();
  std::vector<JavaFrame> frames = frames_of_throwable(throwable);
  if (frames.empty() || frames.front().method->kind != MethodKind::Bytecode) return Ref();
  auto [method, bci] = frames.front();
  std::string text = null_pointer_message(*method->holder->file, method->member_info(), method->code(), bci);
  return text.empty() ? Ref() : new_string(thread, text);
}

Result<Ref> dump_threads(Thread& thread, Handle java_threads) {
  if (!java_threads) return throw_null_pointer(thread);
  size_t limit = options.max_stack_trace_depth > 0 ? options.max_stack_trace_depth : SIZE_MAX;
  struct Dump {
    bool is_alive = false;
    std::vector<JavaFrame> frames;
  };
  std::vector<Dump> dumps(java_threads->length());
  ClassPins pins;
  with_world_stopped(thread, [&] {
    for_each_thread([&](Thread& target) {
      for (size_t i = 0; i < dumps.size(); ++i) {
        if (target.java_thread && target.java_thread == java_threads->element(i)) {
          dumps[i] = {true, thread_frames(target, limit)};
          for (JavaFrame frame : dumps[i].frames) pins.add(*frame.method->holder);
        }
      }
    });
  });
  Class* trace_class = TRY(load_class(thread, ClassLoader::boot(), "[Ljava/lang/StackTraceElement;"));
  Root traces(thread, TRY(new_object_array(thread, *trace_class, java_threads->length())));
  for (size_t i = 0; i < dumps.size(); ++i) {
    if (dumps[i].is_alive) TRY(set_result(traces, i, new_stack_trace(thread, dumps[i].frames)));
  }
  return traces.get();
}

// A StackWalker's progress. It lives in the native frame that started the walk, and its address is the anchor by which
// the library asks for more; the library checks that this happens on the same thread, while that frame exists.
class StackWalk {
 public:
  StackWalk(const Thread& thread, int64_t mode, int32_t skip) : mode_(mode) {
    bool shows_hidden = (mode & (kShowsHidden | kFindsCaller)) == kShowsHidden;
    bool in_walker = true;
    walk_java_frames(thread, [&](JavaFrame frame) {
      in_walker = in_walker && belongs_to_walker(*frame.method->holder);
      if (!in_walker && skip-- <= 0 && (shows_hidden || is_visible_frame(*frame.method))) frames_.push_back(frame);
      return true;
    });
  }

  // Fills at most `count` places of `buffer` from `start`, and returns the index after the last.
  Result<int32_t> fill(Thread& thread, Handle buffer, int32_t start, int32_t count) {
    if (!buffer) return throw_null_pointer(thread);
    if (start < 0 || count > buffer->length() - start) {
      return throw_new(thread, "java/lang/IllegalArgumentException", "not enough space in buffers");
    }
    int32_t index = start;
    for (; index < start + count && next_ < frames_.size(); ++index) {
      auto [method, bci] = frames_[next_++];
      if ((mode_ & kClassesOnly) == 0) {
        frame_info_bci.set<int32_t>(buffer->element(index), bci);
        Root member(thread, frame_info_member.get(buffer->element(index)));
        TRY(init_member_name(thread, member, *method));
      } else if ((mode_ & kFindsCaller) != 0 && index == start && method->has_hint(hint::kCallerSensitive)) {
        return throw_new(
            thread, "java/lang/UnsupportedOperationException",
            concat("StackWalker::getCallerClass called from @CallerSensitive ", method->source_signature(), " method"));
      } else {
        buffer->set_element(index, method->holder->mirror);
      }
    }
    return index;
  }

 private:
  static bool belongs_to_walker(const Class& type) {
    return type.name == "java/lang/StackWalker" || type.name == kAbstractWalker ||
           (type.super != nullptr && type.super->name == kAbstractWalker);
  }

  int64_t mode_;
  std::vector<JavaFrame> frames_;
  size_t next_ = 0;
};

Result<Ref> start_walk(Thread& thread, Handle walker, int64_t mode, int32_t skip, int32_t count, int32_t start,
                       Handle buffer) {
  if ((mode & kLiveFrames) != 0) {
    return throw_new(thread, "java/lang/UnsupportedOperationException", "Ijen does not support LiveStackFrame");
  }
  StackWalk walk(thread, mode, skip);
  int32_t end = TRY(walk.fill(thread, buffer, start, count));
  auto anchor = reinterpret_cast<int64_t>(&walk);
  return TRY(call_method(thread, do_stack_walk, walker, anchor, skip, count, start, end)).as<Ref>();
}

Result<int32_t> continue_walk(Thread& thread, Handle /*walker*/, int64_t /*mode*/, int64_t anchor, int32_t count,
                              int32_t start, Handle buffer) {
  return reinterpret_cast<StackWalk*>(anchor)->fill(thread, buffer, start, count);
}

// The call only keeps its argument live in the caller's frame.
void keep_live(Thread& /*thread*/, Ref /*object*/) {}

constexpr Builtin kBuiltins[] = {
    {"java/lang/Throwable", "fillInStackTrace", {}, builtin<fill_in_trace>},
    {"jdk/internal/reflect/Reflection", "getCallerClass", {}, builtin<caller_class>},
    {"java/security/AccessController", "getStackAccessControlContext", {}, builtin<stack_access_control_context>},
    {"java/security/AccessController", "ensureMaterializedForStackWalk", {}, builtin<keep_live>},
};

}  // namespace

std::span<const Builtin> stack_builtins() { return kBuiltins; }

JVM_ENTRY void JVM_FillInStackTrace(JNIEnv* env, jobject throwable) {
  enter<void>(env, fill_in_stack_trace, throwable);
}
JVM_ENTRY void JVM_InitStackTraceElementArray(JNIEnv* env, jobjectArray elements, jobject throwable) {
  enter<void>(env, describe_trace, elements, throwable);
}
JVM_ENTRY void JVM_InitStackTraceElement(JNIEnv* env, jobject element, jobject info) {
  enter<void>(env, describe_frame_info, element, info);
}
JVM_ENTRY jobject JVM_GetExtendedNPEMessage(JNIEnv* env, jthrowable throwable) {
  return enter(env, null_pointer_text, throwable);
}
JVM_ENTRY jobject JVM_DumpThreads(JNIEnv* env, jclass /*unused*/, jobjectArray threads) {
  return enter(env, dump_threads, threads);
}
JVM_ENTRY jobject JVM_CallStackWalk(JNIEnv* env, jobject walker, jlong mode, jint skip, jint count, jint start,
                                    jobjectArray buffer) {
  return enter(env, start_walk, walker, mode, skip, count, start, buffer);
}
JVM_ENTRY jint JVM_MoreStackWalk(JNIEnv* env, jobject walker, jlong mode, jlong anchor, jint count, jint start,
                                 jobjectArray buffer) {
  return enter<jint>(env, continue_walk, walker, mode, anchor, count, start, buffer);
}

}  // namespace ijen

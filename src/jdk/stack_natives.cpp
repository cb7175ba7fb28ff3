// The natives of Throwable and StackTraceElement, and thread dumps.
#include <vector>

#include "base/options.h"
#include "classfile/null_message.h"
#include "jdk/builtins.h"
#include "jdk/callers.h"
#include "jdk/entry.h"
#include "jdk/reflection.h"
#include "runtime/allocation.h"
#include "runtime/class_loader.h"
#include "runtime/exceptions.h"
#include "runtime/safepoint.h"
#include "runtime/stack_trace.h"
#include "runtime/stack_view.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

namespace ijen {
namespace {

Ref fill_in_trace(Thread& thread, Handle throwable, int32_t /*unused*/) {
  fill_in_stack_trace(thread, throwable);
  return throwable.get();
}

Result<void> describe_frames(Thread& thread, Handle elements, const std::vector<JavaFrame>& frames) {
  if (frames.size() != static_cast<size_t>(elements->length())) {
    return throw_new(thread, "java/lang/IndexOutOfBoundsException");
  }
  for (size_t i = 0; i < frames.size(); ++i) {
    Root element(thread, elements->element(i));
    TRY(describe_frame(thread, element, frames[i]));
  }
  return {};
}

Result<void> describe_throwable(Thread& thread, Handle elements, Ref throwable) {
  return describe_frames(thread, elements, frames_of_throwable(throwable));
}

Result<void> describe_backtrace(Thread& thread, Handle elements, Ref backtrace, int32_t depth) {
  return describe_frames(thread, elements, frames_of_backtrace(backtrace, depth));
}

Result<Ref> null_pointer_text(Thread& thread, Ref throwable) {
  if (!options.helpful_null_pointer_messages || has_hidden_top_frame(throwable)) return Ref();
  std::vector<JavaFrame> frames = frames_of_throwable(throwable);
  if (frames.empty() || frames.front().method->kind != MethodKind::Bytecode) return Ref();
  auto [method, bci] = frames.front();
  std::string text = null_pointer_message(*method->origin().file, method->member_info(), method->code(), bci);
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
          dumps[i] = {true, StackView::of_platform_thread(target).frames(limit)};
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

// The call only keeps its argument live in the caller's frame.
void keep_live(Thread& /*thread*/, Ref /*object*/) {}

constexpr Builtin kBuiltins[] = {
    {"java/lang/Throwable", "fillInStackTrace", {}, builtin<fill_in_trace>},
    {"java/lang/StackTraceElement", "initStackTraceElements", "([Ljava/lang/StackTraceElement;Ljava/lang/Throwable;)V",
     builtin<describe_throwable>},
    {"java/lang/StackTraceElement", "initStackTraceElements", {}, builtin<describe_backtrace>},
    {"java/lang/Thread", "ensureMaterializedForStackWalk", {}, builtin<keep_live>},
    {"jdk/internal/reflect/Reflection", "getCallerClass", {}, builtin<caller_class>},
    {"java/security/AccessController", "getStackAccessControlContext", {}, builtin<stack_access_control_context>},
    {"java/security/AccessController", "ensureMaterializedForStackWalk", {}, builtin<keep_live>},
};

}  // namespace

std::span<const Builtin> stack_builtins() { return kBuiltins; }

JVM_ENTRY void JVM_FillInStackTrace(JNIEnv* env, jobject throwable) {
  enter<void>(env, fill_in_stack_trace, throwable);
}
JVM_ENTRY jobject JVM_GetExtendedNPEMessage(JNIEnv* env, jthrowable throwable) {
  return enter(env, null_pointer_text, throwable);
}
JVM_ENTRY jobject JVM_DumpThreads(JNIEnv* env, jclass /*unused*/, jobjectArray threads) {
  return enter(env, dump_threads, threads);
}

}  // namespace ijen

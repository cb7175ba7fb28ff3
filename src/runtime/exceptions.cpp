#include "runtime/exceptions.h"

#include <unistd.h>

#include <cstdio>

#include "base/check.h"
#include "base/options.h"
#include "base/text.h"
#include "runtime/allocation.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"
#include "runtime/heap_dump.h"
#include "runtime/module.h"
#include "runtime/observer.h"
#include "runtime/safepoint.h"
#include "runtime/scoped_values.h"
#include "runtime/stack_trace.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

constexpr std::string_view kHeapSpace = "Java heap space";
constexpr std::string_view kPlainConstructor = "()V", kMessageConstructor = "(Ljava/lang/String;)V";
// Making one exception can fail with another. A chain this long means that the class library itself is broken.
constexpr int kMaxNesting = 6;
constexpr int kMaxCauses = 16;

constinit KnownField throwable_message{"java/lang/Throwable", "detailMessage"};
constinit KnownField throwable_cause{"java/lang/Throwable", "cause"};
constinit KnownClass stack_overflow_error{"java/lang/StackOverflowError"};
constinit KnownClass out_of_memory_error{"java/lang/OutOfMemoryError"};
constinit KnownMethod new_null_pointer{"java/lang/NullPointerException", "<init>", kPlainConstructor};
constinit KnownMethod new_out_of_bounds{"java/lang/ArrayIndexOutOfBoundsException", "<init>", kMessageConstructor};
constinit KnownMethod new_class_cast{"java/lang/ClassCastException", "<init>", kMessageConstructor};

// Errors for a full heap. The first few are thrown once each, with a trace; after that the shared one serves.
constexpr int kTracedErrorCount = 4;
Ref* traced_errors[kTracedErrorCount];
Ref* shared_error = nullptr;
std::atomic<int> traced_errors_used{0};

thread_local int nesting = 0;

struct Nested {
  Nested() { ++nesting; }
  ~Nested() { --nesting; }
};

std::string headline(std::string_view class_name, std::string_view message) {
  return concat(replaced(class_name, '/', '.'), message.empty() ? "" : ": ", message);
}

std::string headline(Ref throwable) {
  Ref message = throwable_message.get(throwable);
  return headline(class_of(throwable).name, message ? to_utf8(message) : "");
}

std::string trace_text(const std::vector<JavaFrame>& frames) {
  std::string text;
  for (JavaFrame frame : frames) text += concat("\tat ", frame_text(frame), '\n');
  return text;
}

[[noreturn]] void cannot_throw(Thread& thread, std::string_view class_name, std::string_view message) {
  std::string text = concat("Error occurred during initialization of VM\n", headline(class_name, message), '\n',
                            trace_text(thread_frames(thread, 64)));
  std::fputs(text.c_str(), stderr);
  _exit(1);
}

bool can_run_constructors() { return core.string != nullptr && core.string->is_initialized() && nesting < kMaxNesting; }

Result<Ref> construct(Thread& thread, Method& constructor, std::string_view message) {
  Root throwable(thread, TRY(new_instance(thread, *constructor.holder)));
  Ref text = constructor.argument_slots == 2 ? TRY(new_string(thread, message)) : Ref();
  TRY(call_method(thread, constructor, throwable, text));
  return throwable.get();
}

Result<Ref> construct(Thread& thread, std::string_view class_name, std::string_view descriptor,
                      std::string_view message) {
  if (!can_run_constructors()) cannot_throw(thread, class_name, message);
  Nested nested;
  thread.exception = Ref();
  Class* type = TRY(load_class(thread, ClassLoader::boot(), class_name));
  TRY(initialize_class(thread, *type));
  Method* constructor = type->declared_method("<init>", descriptor);
  if (constructor == nullptr) fatal(concat(class_name, " has no constructor ", descriptor));
  return construct(thread, *constructor, message);
}

// For the exceptions that single instructions throw, which some programs do in a loop.
Thrown throw_known(Thread& thread, KnownMethod& constructor, std::string_view message) {
  thread.exception = Ref();
  Method* method = TRY(constructor.get(thread));
  return throw_object(thread, TRY(construct(thread, *method, message)));
}

// No constructor runs. The library expects that of these errors: it reads the null fields as an immutable state.
Result<Ref> new_bare_error(Thread& thread, KnownClass& error_class, std::string_view message) {
  Class* type = TRY(error_class.initialized(thread));
  Root text(thread, message.empty() ? Ref() : TRY(intern_string(thread, message)));
  Ref error = TRY(new_instance(thread, *type));
  throwable_message.set(error, text.get());
  return error;
}

Thrown throw_bare_error(Thread& thread, KnownClass& error_class, std::string_view message) {
  thread.exception = Ref();
  Root error(thread, TRY(new_bare_error(thread, error_class, message)));
  fill_in_stack_trace(thread, error);
  return throw_object(thread, error.get());
}

void log_exception(const Thread& thread, Ref throwable) {
  std::vector<JavaFrame> top = thread_frames(thread, 1);
  std::string place = top.empty() ? "" : concat(" at ", frame_text(top.front()));
  std::printf("[exception] %s%s\n", headline(throwable).c_str(), place.c_str());
  std::fflush(stdout);
}

}  // namespace

Thrown throw_new(Thread& thread, std::string_view class_name) {
  return throw_object(thread, TRY(construct(thread, class_name, kPlainConstructor, {})));
}

Thrown throw_new(Thread& thread, std::string_view class_name, std::string_view message) {
  return throw_object(thread, TRY(construct(thread, class_name, kMessageConstructor, message)));
}

Thrown throw_with_cause(Thread& thread, std::string_view class_name, std::string_view message, Handle cause) {
  Root kept_cause(thread, cause.get());  // The handle may point at thread.exception.
  Ref error = TRY(construct(thread, class_name, message.empty() ? kPlainConstructor : kMessageConstructor, message));
  if (kept_cause) throwable_cause.set(error, kept_cause.get());
  return throw_object(thread, error);
}

Thrown throw_object(Thread& thread, Ref throwable) {
  if (options.log_exceptions) log_exception(thread, throwable);
  thread.exception = throwable;
  return {};
}

Thrown throw_stack_overflow(Thread& thread) {
  if (shared_error == nullptr) cannot_throw(thread, "java/lang/StackOverflowError", {});
  forget_scoped_values(thread);
  return throw_bare_error(thread, stack_overflow_error, {});
}

Thrown throw_out_of_memory(Thread& thread, std::string_view message) {
  if (shared_error == nullptr) cannot_throw(thread, "java/lang/OutOfMemoryError", message);
  forget_scoped_values(thread);
  if (options.dump_heap_on_out_of_memory) dump_heap_for_error(thread, headline("java/lang/OutOfMemoryError", message));
  if (options.exit_on_out_of_memory) {
    std::printf("Terminating due to %s\n", headline("java/lang/OutOfMemoryError", message).c_str());
    std::fflush(stdout);
    if (observer != nullptr) stop_world_forever(thread);
    _exit(3);
  }
  if (message != kHeapSpace && nesting == 0) {
    Nested nested;
    return throw_bare_error(thread, out_of_memory_error, message);
  }
  if (traced_errors_used.load(std::memory_order_relaxed) < kTracedErrorCount) {
    if (int index = traced_errors_used.fetch_add(1); index < kTracedErrorCount) {
      Ref error = std::exchange(*traced_errors[index], Ref());
      fill_in_reserved_stack_trace(thread, error);
      return throw_object(thread, error);
    }
  }
  return throw_object(thread, *shared_error);
}

Thrown throw_null_pointer(Thread& thread) { return throw_known(thread, new_null_pointer, {}); }

Thrown throw_index_out_of_bounds(Thread& thread, int32_t index, int32_t length) {
  return throw_known(thread, new_out_of_bounds, concat("Index ", index, " out of bounds for length ", length));
}

Thrown throw_class_cast(Thread& thread, Class& actual, Class& wanted) {
  return throw_known(thread, new_class_cast,
                     concat("class ", actual.java_name(), " cannot be cast to class ", wanted.java_name(), " (",
                            describe_origins(actual, wanted), ')'));
}

Ref take_exception(Thread& thread) { return std::exchange(thread.exception, Ref()); }

bool exception_is(const Thread& thread, std::string_view class_name) {
  if (!thread.exception) return false;
  for (const Class* type = &class_of(thread.exception); type != nullptr; type = type->super) {
    if (type->name == class_name && type->loader->is_boot()) return true;
  }
  return false;
}

std::string describe_exception(Ref throwable) {
  std::string text;
  for (int causes = 0; throwable && causes < kMaxCauses; ++causes) {
    text += concat(causes > 0 ? "Caused by: " : "", headline(throwable), '\n');
    text += trace_text(frames_of_throwable(throwable));
    Ref cause = throwable_cause.get(throwable);
    throwable = cause == throwable ? Ref() : cause;
  }
  return text;
}

Result<void> prepare_vm_exceptions(Thread& thread) {
  MetaArena& arena = ClassLoader::boot().arena;
  TRY(stack_overflow_error.initialized(thread));
  for (Ref*& error : traced_errors) {
    error = arena.new_root(TRY(new_bare_error(thread, out_of_memory_error, kHeapSpace)));
    TRY(reserve_stack_trace(thread, Handle(error)));
  }
  shared_error = arena.new_root(TRY(new_bare_error(thread, out_of_memory_error, kHeapSpace)));
  return {};
}

}  // namespace ijen

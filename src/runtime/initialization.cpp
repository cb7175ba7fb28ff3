// JVMS 5.5. One lock serves all classes, since it is held only to change a state.
#include "base/text.h"
#include "runtime/allocation.h"
#include "runtime/boxes.h"
#include "runtime/calls.h"
#include "runtime/exceptions.h"
#include "runtime/lasting.h"
#include "runtime/observer.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

constexpr std::string_view kInitializerError = "java/lang/ExceptionInInitializerError";

constinit VmMutex state_mutex;
constinit KnownMethod initializer_error_constructor{kInitializerError, "<init>", "(Ljava/lang/Throwable;)V"};
constinit KnownMethod get_stack_trace{"java/lang/Throwable", "getOurStackTrace", "()[Ljava/lang/StackTraceElement;"};
constinit KnownField message_field{"java/lang/Throwable", "detailMessage"};
constinit KnownField stack_trace_field{"java/lang/Throwable", "stackTrace"};
constinit KnownField backtrace_field{"java/lang/Throwable", "backtrace"};
constinit KnownField thread_name_field{"java/lang/Thread", "name"};

// Steps 1 to 6. Gives the state that the class was in; if that is Linked, this thread now initializes it.
ClassState claim(Thread& thread, Class& type) {
  VmLock lock(thread, state_mutex);
  while (type.state == ClassState::Initializing && type.initializing_thread != &thread) state_mutex.wait(thread);
  ClassState state = type.state;
  if (state == ClassState::Linked) {
    type.initializing_thread = &thread;
    type.state.store(ClassState::Initializing, std::memory_order_release);
    if (thread.readiness_needed == static_cast<uint8_t>(Readiness::InitializingInMain))
      set_readiness(type, Readiness::InitializingInMain);
  }
  return state;
}

void finish(Thread& thread, Class& type, ClassState state) {
  VmLock lock(thread, state_mutex);
  type.initializing_thread = nullptr;
  type.state.store(state, std::memory_order_release);
  set_readiness(type, state == ClassState::Initialized ? Readiness::Initialized : Readiness::Loaded);
  state_mutex.notify_all();
}

Result<void> store_constant_values(Thread& thread, Class& type) {
  const ClassFile& file = *type.file;
  for (const Field& field : type.fields) {
    if (!field.is_static()) continue;
    Bytes attribute = file.attribute(file.fields()[field.index], "ConstantValue");
    if (attribute.data() == nullptr) continue;
    PoolIndex index = read_u16(attribute.data());
    Value value = field.kind == Kind::Reference ? Value::of(TRY(intern_string(thread, file.class_name(index))))
                                                : Value{file.number_bits(index)};
    store_value(type.mirror, field.offset, field.kind, value);
  }
  return {};
}

Result<void> initialize_linked(Thread& thread, Class& type);

Result<void> initialize_interfaces_with_defaults(Thread& thread, Class& type) {
  for (Class* interface : type.interfaces) {
    // The state of an interface says nothing of its superinterfaces, which initializing it leaves alone.
    if (interface->inherits_default) TRY(initialize_interfaces_with_defaults(thread, *interface));
    if (interface->declares_default) TRY(initialize_linked(thread, *interface));
  }
  return {};
}

// The rest of step 6, and step 7.
Result<void> initialize_before_own_code(Thread& thread, Class& type) {
  TRY(store_constant_values(thread, type));
  if (type.is_interface() || type.super == nullptr) return {};
  TRY(initialize_linked(thread, *type.super));
  for (Class* interface : type.all_interfaces) {
    if (interface->declares_default && !interface->is_initialized()) {
      return initialize_interfaces_with_defaults(thread, type);
    }
  }
  return {};
}

Result<void> run_initializer(Thread& thread, Class& type) {
  static const uint32_t hash = member_hash("<clinit>", "()V");
  Method* initializer = type.declared_method("<clinit>", "()V", hash);
  if (initializer == nullptr || !initializer->is_static()) return {};
  WorkScope work(Work::Initializing, &type);
  TRY(call_method(thread, *initializer));
  return {};
}

// What later uses of the class report as their cause. It stands in for `failure`, which would keep the classes of its
// frames alive.
Result<Ref> summarize_failure(Thread& thread, Handle failure) {
  Ref message = message_field.get(failure.get());
  Ref thread_name = thread.java_thread ? thread_name_field.get(thread.java_thread) : Ref();
  std::string text = concat("Exception ", class_of(failure.get()).java_name(), message ? ": " + to_utf8(message) : "",
                            " [in thread \"", thread_name ? to_utf8(thread_name) : "", "\"]");
  Root trace(thread, TRY(call_method(thread, get_stack_trace, failure)).as<Ref>());
  static_cast<void>(throw_new(thread, kInitializerError, text));
  if (!exception_is(thread, kInitializerError)) return Thrown{};
  Ref summary = take_exception(thread);
  stack_trace_field.set(summary, trace.get());
  backtrace_field.set(summary, Ref());
  return summary;
}

// Step 12; the exception stays pending.
Thrown fail(Thread& thread, Class& type) {
  Root failure(thread, take_exception(thread));
  Result<Ref> summary = summarize_failure(thread, failure);
  type.initialization_error = type.arena().new_root(summary.value());
  if (!summary.ok()) take_exception(thread);
  finish(thread, type, ClassState::Failed);
  return throw_object(thread, failure.get());
}

// Step 11.
Thrown wrap_unless_error(Thread& thread) {
  if (exception_is(thread, "java/lang/Error")) return {};
  Root cause(thread, take_exception(thread));
  Method* constructor = TRY(initializer_error_constructor.get(thread));
  Root error(thread, TRY(new_instance(thread, *constructor->holder)));
  TRY(call_method(thread, *constructor, error, cause));
  return throw_object(thread, error.get());
}

Thrown throw_failed_earlier(Thread& thread, Class& type) {
  constexpr std::string_view kError = "java/lang/NoClassDefFoundError";
  std::string message = concat("Could not initialize class ", type.java_name());
  Handle cause(type.initialization_error.get());
  return cause ? throw_with_cause(thread, kError, message, cause) : throw_new(thread, kError, message);
}

Result<void> initialize_linked(Thread& thread, Class& type) {
  if (type.is_initialized()) return {};
  ClassState state = claim(thread, type);
  if (state == ClassState::Failed) return throw_failed_earlier(thread, type);
  if (state != ClassState::Linked) return {};
  // A security manager wants to see each class that is resolved, and saved code resolves few.
  if (startup_cache != nullptr && type.name == "java/lang/SecurityManager") startup_cache->abandon_code(thread);
  if (!initialize_before_own_code(thread, type).ok()) return fail(thread, type);
  if (!run_initializer(thread, type).ok()) {
    static_cast<void>(fail(thread, type));
    return wrap_unless_error(thread);
  }
  finish(thread, type, ClassState::Initialized);
  return {};
}

}  // namespace

Result<void> initialize_class(Thread& thread, Class& type) {
  ClassState state = type.state.load(std::memory_order_acquire);
  if (state == ClassState::Initialized) return {};
  if (state == ClassState::Initializing && type.initializing_thread == &thread) return {};
  TRY(link_class(thread, type));
  // Overflowing here leaves the class usable, which overflowing in its initializer would not.
  if (thread.stack_exhausted()) return throw_stack_overflow(thread);
  return initialize_linked(thread, type);
}

}  // namespace ijen

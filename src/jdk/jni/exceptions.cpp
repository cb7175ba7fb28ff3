#include <cstdio>
#include <cstdlib>

#include "base/text.h"
#include "jdk/jni/functions.h"
#include "runtime/allocation.h"
#include "runtime/calls.h"
#include "runtime/frame.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

constinit KnownMethod print_stack_trace{"java/lang/Throwable", "printStackTrace", "()V"};
constinit KnownField thread_name{"java/lang/Thread", "name"};

Result<void> throw_with_message(Thread& thread, Class& type, const char* message) {
  TRY(initialize_class(thread, type));
  std::string_view descriptor = message != nullptr ? "(Ljava/lang/String;)V" : "()V";
  Method* constructor = type.declared_method("<init>", descriptor);
  if (constructor == nullptr) {
    return throw_new(thread, "java/lang/NoSuchMethodError", concat(type.java_name(), ".<init>", descriptor));
  }
  Root text(thread, message != nullptr ? TRY(new_string(thread, message)) : Ref());
  Root throwable(thread, TRY(new_instance(thread, type)));
  TRY(call_method(thread, *constructor, throwable, text));
  static_cast<void>(throw_object(thread, throwable.get()));
  return {};
}

jint throw_existing(JNIEnv* env, jthrowable throwable) {
  in_java<void>(env, [&](Thread& thread) {
    return ref_of(throwable) ? throw_object(thread, ref_of(throwable)) : throw_null_pointer(thread);
  });
  return JNI_OK;
}

jint throw_fresh(JNIEnv* env, jclass type, const char* message) {
  return in_java<jint>(env, [&](Thread& thread) {
    return throw_with_message(thread, class_of_mirror(type), message).ok() ? JNI_OK : JNI_ERR;
  });
}

void describe(JNIEnv* env) {
  in_vm<void>(env, [](Thread& thread) {
    bool is_thread_death = thread.exception && exception_is(thread, "java/lang/ThreadDeath");
    Root throwable(thread, take_exception(thread));
    if (!throwable || is_thread_death) return;
    std::fprintf(stderr, "Exception in thread \"%s\" ", to_utf8(thread_name.get(thread.java_thread)).c_str());
    if (call_virtual(thread, print_stack_trace, throwable).ok()) return;
    std::fprintf(stderr, ". Uncaught exception of type %s.\n", class_of(take_exception(thread)).java_name().c_str());
  });
}

void fatal_error(JNIEnv* env, const char* message) {
  std::fprintf(stderr, "FATAL ERROR in native method: %s\n", message);
  in_vm<void>(env, [](Thread& thread) {
    walk_java_frames(thread, [](JavaFrame frame) {
      std::fprintf(stderr, "\tat %s\n", frame.method->qualified_name().c_str());
      return true;
    });
  });
  std::abort();
}

}  // namespace

void add_exception_functions(JniFunctions& table) {
  table.Throw = throw_existing;
  table.ThrowNew = throw_fresh;
  // A collection may change the reference but never whether there is one, so these need not leave the safe region.
  table.ExceptionCheck = [](JNIEnv* env) -> jboolean { return static_cast<bool>(thread_of(env).exception); };
  table.ExceptionOccurred = [](JNIEnv* env) -> jthrowable {
    if (!thread_of(env).exception) return nullptr;
    return in_vm<jthrowable>(env, [](Thread& thread) { return thread.exception; });
  };
  table.ExceptionClear = [](JNIEnv* env) { in_vm<void>(env, take_exception); };
  table.ExceptionDescribe = describe;
  table.FatalError = fatal_error;
}

}  // namespace ijen

// Method.invoke and Constructor.newInstance, until an accessor is generated for the member.
#include <optional>

#include "jdk/entry.h"
#include "jdk/reflection.h"
#include "jdk/reflection_builtins.h"
#include "runtime/allocation.h"
#include "runtime/boxes.h"
#include "runtime/calls.h"
#include "runtime/exceptions.h"

namespace ijen {
namespace {

constexpr std::string_view kIllegalArgument = "java/lang/IllegalArgumentException";

constinit KnownField method_parameter_types{"java/lang/reflect/Method", "parameterTypes"};
constinit KnownField constructor_parameter_types{"java/lang/reflect/Constructor", "parameterTypes"};
constinit KnownMethod new_invocation_target{"java/lang/reflect/InvocationTargetException", "<init>",
                                            "(Ljava/lang/Throwable;)V"};

Thrown wrap_exception(Thread& thread) {
  Root cause(thread, take_exception(thread));
  Method* constructor = TRY(new_invocation_target.get(thread));
  Root wrapper(thread, TRY(new_instance(thread, *constructor->holder)));
  TRY(call_method(thread, *constructor, wrapper, cause));
  return throw_object(thread, wrapper.get());
}

std::optional<Value> convert_argument(Ref argument, const Class& type) {
  if (!type.is_primitive()) {
    if (!argument || class_of(argument).is_subtype_of(type)) return Value::of(argument);
  } else if (Unboxed unboxed = unbox(argument); argument && widen(unboxed.value, unboxed.kind, type.kind)) {
    return unboxed.value;
  }
  return std::nullopt;
}

// Nothing collects between reading the bare references and the call.
Result<Value> convert_and_call(Thread& thread, Method& method, Ref receiver, Ref types, Ref arguments) {
  int32_t count = arguments ? arguments.length() : 0;
  if (count != types.length()) return throw_new(thread, kIllegalArgument, "wrong number of arguments");
  // Sized to fit, since recursion through reflection would otherwise spend 2 KB of stack on each level.
  auto* slots = static_cast<Value*>(__builtin_alloca((method.argument_slots + 1) * sizeof(Value)));
  Value* slot = slots;
  if (!method.is_static()) *slot++ = Value::of(receiver);
  for (int32_t i = 0; i < count; ++i) {
    const Class& type = class_of_mirror(types.element(i));
    Ref argument = arguments.element(i);
    std::optional<Value> value = convert_argument(argument, type);
    if (!value)
      return argument ? throw_new(thread, kIllegalArgument, "argument type mismatch")
                      : throw_new(thread, kIllegalArgument);
    *slot = *value;
    slot += slots_of(type.kind);
  }
  Result<Value> result = call_with_slots(thread, method, slots);
  return result.ok() ? result : wrap_exception(thread);
}

}  // namespace

bool arguments_fit(Ref parameter_types, Ref arguments) {
  int32_t count = arguments ? arguments.length() : 0;
  if (count != parameter_types.length()) return false;
  for (int32_t i = 0; i < count; ++i) {
    if (!convert_argument(arguments.element(i), class_of_mirror(parameter_types.element(i)))) return false;
  }
  return true;
}

Result<Ref> reflective_invoke(Thread& thread, Ref reflected, Handle receiver, Handle arguments) {
  Kind result = method_of_reflected(reflected).result;
  return box(thread, result, TRY(reflective_call(thread, reflected, receiver, arguments)));
}

Result<Value> reflective_call(Thread& thread, Ref reflected, Handle receiver, Handle arguments) {
  Method* method = &method_of_reflected(reflected);
  Root types(thread, method_parameter_types.get(reflected));
  if (!method->holder->is_initialized()) TRY(initialize_class(thread, *method->holder));
  if (!method->is_static()) {
    if (!receiver) return throw_null_pointer(thread);
    if (!is_instance(receiver.get(), *method->holder)) {
      return throw_new(thread, kIllegalArgument, "object is not an instance of declaring class");
    }
    Result<Method*> selected = select_for_call(thread, receiver.get(), *method);
    if (!selected.ok()) return wrap_exception(thread);
    method = selected.value();
  }
  return convert_and_call(thread, *method, receiver.get(), types.get(), arguments.get());
}

Result<Ref> reflective_construct(Thread& thread, Ref reflected, Handle arguments) {
  return reflective_construct_as(thread, *method_of_reflected(reflected).holder, reflected, arguments);
}

Result<Ref> reflective_construct_as(Thread& thread, Class& type, Ref reflected, Handle arguments) {
  Method& constructor = method_of_reflected(reflected);
  Root types(thread, constructor_parameter_types.get(reflected));
  if (!type.is_initialized()) TRY(initialize_class(thread, type));
  if (type.is_abstract()) return throw_new(thread, "java/lang/InstantiationException", type.java_name());
  if (&type == core.class_class) return throw_new(thread, "java/lang/IllegalAccessException", type.java_name());
  Root object(thread, TRY(new_instance(thread, type)));
  TRY(convert_and_call(thread, constructor, object.get(), types.get(), arguments.get()));
  return object.get();
}

JVM_ENTRY jobject JVM_InvokeMethod(JNIEnv* env, jobject method, jobject receiver, jobjectArray arguments) {
  return enter(env, reflective_invoke, method, receiver, arguments);
}
JVM_ENTRY jobject JVM_NewInstanceFromConstructor(JNIEnv* env, jobject constructor, jobjectArray arguments) {
  return enter(env, reflective_construct, constructor, arguments);
}

}  // namespace ijen

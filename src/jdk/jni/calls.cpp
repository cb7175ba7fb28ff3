// A jmethodID is the address of a Method.
#include "runtime/calls.h"

#include <cstdarg>

#include "base/text.h"
#include "jdk/jni/functions.h"
#include "jdk/reflection.h"
#include "runtime/allocation.h"
#include "runtime/member_lookup.h"
#include "runtime/observer.h"

namespace ijen {
namespace {

enum class Call : uint8_t { Virtual, Nonvirtual, Static, Constructor };

// The arguments of a call, in either of JNI's forms.
class ArgumentReader {
 public:
  explicit ArgumentReader(const jvalue* array) : array_(array) {}
  explicit ArgumentReader(va_list list) : is_list_(true) { va_copy(list_, list); }
  ~ArgumentReader() {
    if (is_list_) va_end(list_);
  }

  Value next(Kind kind) {
    switch (kind) {
      case Kind::Boolean: return Value::of(read<jboolean, int>() != 0);
      case Kind::Byte: return Value::of(read<jbyte, int>());
      case Kind::Char: return Value::of(read<jchar, int>());
      case Kind::Short: return Value::of(read<jshort, int>());
      case Kind::Int: return Value::of(read<jint>());
      case Kind::Long: return Value::of(read<jlong>());
      case Kind::Float: return Value::of(read<jfloat, double>());
      case Kind::Double: return Value::of(read<jdouble>());
      default: return Value::of(ref_of(read<jobject>()));
    }
  }

 private:
  template <class T, class Promoted = T>
  T read() {
    return is_list_ ? static_cast<T>(va_arg(list_, Promoted)) : *reinterpret_cast<const T*>(array_++);
  }

  const jvalue* array_ = nullptr;
  va_list list_{};
  bool is_list_ = false;
};

Method& method_of(jmethodID id) { return *reinterpret_cast<Method*>(id); }

Result<Value> call_reading(Thread& thread, Method& method, Ref receiver, ArgumentReader& reader) {
  auto* slots = static_cast<Value*>(__builtin_alloca((method.argument_slots + 1) * sizeof(Value)));
  Value* next = slots;
  if (!method.is_static()) *next++ = Value::of(receiver);
  for (std::string_view type : Parameters(method.descriptor())) {
    *next = reader.next(kind_of(type));
    next += slots_of(kind_of(type));
  }
  return call_with_slots(thread, method, slots);
}

Result<Ref> allocate(Thread& thread, Class& type) {
  if (type.file == nullptr || type.is_abstract() || type.is_interface()) {
    return throw_new(thread, "java/lang/InstantiationException", type.java_name());
  }
  if (&type == core.class_class) return throw_new(thread, "java/lang/IllegalAccessException", type.java_name());
  TRY(initialize_class(thread, type));
  return new_instance(thread, type);
}

// `target` is the receiver, or the class of a static method or a constructor.
Result<Value> invoke(Thread& thread, Call call, jobject target, Method& method, ArgumentReader& reader) {
  if (call == Call::Static) {
    if (!method.holder->is_initialized()) TRY(initialize_class(thread, *method.holder));
    return call_reading(thread, method, Ref(), reader);
  }
  if (call == Call::Constructor) {
    Root object(thread, TRY(allocate(thread, class_of_mirror(target))));
    TRY(call_reading(thread, method, object.get(), reader));
    return Value::of(object.get());
  }
  if (!ref_of(target)) return throw_null_pointer(thread);
  Method* selected = call == Call::Virtual ? TRY(select_for_call(thread, ref_of(target), method)) : &method;
  return call_reading(thread, *selected, ref_of(target), reader);
}

// One copy serves every result type. A reference comes back as the bits of a jobject.
[[gnu::noinline]] Value call_from_native(JNIEnv* env, Call call, jobject target, jmethodID id,
                                         ArgumentReader&& reader) {
  return in_java<Value>(env, [&](Thread& thread) -> Result<Value> {
    Value result = TRY(invoke(thread, call, target, method_of(id), reader));
    bool is_reference = call == Call::Constructor || method_of(id).result == Kind::Reference;
    return is_reference ? Value::of(new_local_reference(thread, result.as<Ref>())) : result;
  });
}

// The three forms of one function. `Unused` is the class that a nonvirtual call names.
template <class R, Call kCall, class Target, class... Unused>
struct Forms {
  template <class Source>
  static R from(JNIEnv* env, Target target, Unused... /*unused*/, jmethodID id, Source arguments) {
    [[maybe_unused]] Value result = call_from_native(env, kCall, target, id, ArgumentReader(arguments));
    if constexpr (!std::is_void_v<R>) return result.as<R>();
  }

  static R variadic(JNIEnv* env, Target target, Unused... /*unused*/, jmethodID id, ...) {
    va_list list;
    va_start(list, id);
    [[maybe_unused]] Value result = call_from_native(env, kCall, target, id, ArgumentReader(list));
    va_end(list);
    if constexpr (!std::is_void_v<R>) return result.as<R>();
  }

  static void add(auto& plain, auto& with_list, auto& with_array) {
    plain = variadic;
    with_list = from;
    with_array = from;
  }
};

template <bool kStatic>
jmethodID method_id(JNIEnv* env, jclass mirror, const char* name_or_null, const char* descriptor) {
  return in_java<jmethodID>(env, [&](Thread& thread) -> Result<jmethodID> {
    std::string_view name = name_or_null != nullptr ? name_or_null : "<init>";
    Class& type = class_of_mirror(mirror);
    TRY(initialize_class(thread, type));
    Method* method = type.is_primitive()     ? nullptr
                     : name.starts_with('<') ? type.declared_method(name, descriptor)
                                             : find_method(type, name, descriptor);
    if (method == nullptr || method->is_static() != kStatic)
      return throw_new(thread, "java/lang/NoSuchMethodError", name);
    if (observer != nullptr && name == "main") observer->began_program();
    return reinterpret_cast<jmethodID>(method);
  });
}

jmethodID from_reflected(JNIEnv* env, jobject reflected) {
  return in_java<jmethodID>(env, [&](Thread& thread) -> Result<jmethodID> {
    Method& method = method_of_reflected(ref_of(reflected));
    TRY(initialize_class(thread, *method.holder));
    return reinterpret_cast<jmethodID>(&method);
  });
}

}  // namespace

void add_call_functions(JniFunctions& table) {
  table.GetMethodID = method_id<false>;
  table.GetStaticMethodID = method_id<true>;
  table.FromReflectedMethod = from_reflected;
  table.ToReflectedMethod = [](JNIEnv* env, jclass /*type*/, jmethodID id, jboolean /*is_static*/) {
    return in_java<jobject>(env, [&](Thread& thread) { return reflect_method(thread, method_of(id)); });
  };
  table.AllocObject = [](JNIEnv* env, jclass type) {
    return in_java<jobject>(env, [&](Thread& thread) { return allocate(thread, class_of_mirror(type)); });
  };
#define IJEN_FORMS(function) table.function, table.function##V, table.function##A
#define IJEN_ADD(Name, R)                                                                     \
  Forms<R, Call::Virtual, jobject>::add(IJEN_FORMS(Call##Name##Method));                      \
  Forms<R, Call::Nonvirtual, jobject, jclass>::add(IJEN_FORMS(CallNonvirtual##Name##Method)); \
  Forms<R, Call::Static, jclass>::add(IJEN_FORMS(CallStatic##Name##Method));
  IJEN_JNI_PRIMITIVES(IJEN_ADD)
  IJEN_ADD(Object, jobject)
  IJEN_ADD(Void, void)
  Forms<jobject, Call::Constructor, jclass>::add(IJEN_FORMS(NewObject));
#undef IJEN_ADD
#undef IJEN_FORMS
}

}  // namespace ijen

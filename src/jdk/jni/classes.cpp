#include <algorithm>

#include "jdk/jni/functions.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"
#include "runtime/frame.h"

namespace ijen {
namespace {

constexpr std::string_view kNativeLibraries = "jdk/internal/loader/NativeLibraries";
constinit KnownMethod library_requester{kNativeLibraries, "getFromClass", "()Ljava/lang/Class;"};
constinit KnownMethod system_loader{"java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;"};
constinit KnownField class_module{"java/lang/Class", "module"};

// The loader of the running native method; in JNI_OnLoad, of the class that asked for the library; and with no Java
// code on the stack, the system loader.
Result<ClassLoader*> context_loader(Thread& thread) {
  Method* caller = nullptr;
  walk_java_frames(thread, [&](JavaFrame frame) {
    caller = frame.method;
    return false;
  });
  if (caller == nullptr) return &ClassLoader::of(TRY(call_method(thread, system_loader)).as<Ref>());
  if (caller->holder->name != kNativeLibraries || !caller->holder->loader->is_boot()) return caller->holder->loader;
  // An error on the way to the library also looks for a class from here, with no library being loaded.
  if (caller->name() != "load" && caller->name() != "unload") return caller->holder->loader;
  Ref requester = TRY(call_method(thread, library_requester)).as<Ref>();
  return requester ? class_of_mirror(requester).loader : &ClassLoader::boot();
}

jclass find_class(JNIEnv* env, const char* name) {
  return in_java<jclass>(env, [&](Thread& thread) -> Result<Ref> {
    if (name == nullptr) return throw_new(thread, "java/lang/NoClassDefFoundError", "No class name given");
    std::string_view wanted = name;
    if (wanted.size() > 2 && wanted.front() == 'L' && wanted.back() == ';') wanted = class_name_of(wanted);
    if (wanted.empty() || wanted.find('.') != std::string_view::npos) {
      return throw_new(thread, "java/lang/NoClassDefFoundError", name);
    }
    ClassLoader* loader = TRY(context_loader(thread));
    Class* type = TRY(load_class(thread, *loader, wanted));
    TRY(initialize_class(thread, *type));
    return type->mirror;
  });
}

jclass define(JNIEnv* env, const char* name, jobject loader, const jbyte* bytes, jsize length) {
  return in_java<jclass>(env, [&](Thread& thread) -> Result<Ref> {
    ClassDefinition definition{
        .name = name != nullptr ? name : "",
        .bytes = {reinterpret_cast<const uint8_t*>(bytes), static_cast<size_t>(std::max(length, 0))}};
    return TRY(define_class(thread, ClassLoader::of(ref_of(loader)), definition))->mirror;
  });
}

jclass superclass(JNIEnv* env, jclass mirror) {
  return in_vm<jclass>(env, [&](Thread& /*thread*/) {
    Class& type = class_of_mirror(mirror);
    return type.is_interface() || type.is_primitive() || type.super == nullptr ? Ref() : type.super->mirror;
  });
}

jboolean is_assignable(JNIEnv* env, jclass from, jclass to) {
  return in_vm<jboolean>(env, [&](Thread& /*thread*/) {
    Class &source = class_of_mirror(from), &target = class_of_mirror(to);
    return source.is_primitive() || target.is_primitive() ? &source == &target : source.is_subtype_of(target);
  });
}

jobject module_of(JNIEnv* env, jclass mirror) {
  return in_java<jobject>(env, [&](Thread& thread) -> Result<Ref> {
    if (!ref_of(mirror)) return throw_new(thread, "java/lang/NullPointerException", "class is null");
    if (&class_of(ref_of(mirror)) != core.class_class) {
      return throw_new(thread, "java/lang/IllegalArgumentException", "Invalid class");
    }
    return class_module.get(ref_of(mirror));
  });
}

}  // namespace

void add_class_functions(JniFunctions& table) {
  table.FindClass = find_class;
  table.DefineClass = define;
  table.GetSuperclass = superclass;
  table.IsAssignableFrom = is_assignable;
  table.GetModule = module_of;
  table.GetObjectClass = [](JNIEnv* env, jobject object) {
    return in_vm<jclass>(env, [&](Thread& /*thread*/) { return class_of(ref_of(object)).mirror; });
  };
  table.IsInstanceOf = [](JNIEnv* env, jobject object, jclass type) {
    return in_vm<jboolean>(
        env, [&](Thread& /*thread*/) { return !ref_of(object) || is_instance(ref_of(object), class_of_mirror(type)); });
  };
}

}  // namespace ijen

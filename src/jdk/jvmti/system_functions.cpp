// Properties, search paths and the machine, as agents see them.
#include <sys/stat.h>

#include "base/option_parser.h"
#include "base/text.h"
#include "jdk/jvmti/environment.h"
#include "jdk/properties.h"
#include "runtime/boot_path.h"
#include "runtime/calls.h"
#include "runtime/collection.h"
#include "runtime/member_lookup.h"
#include "runtime/strings.h"

namespace ijen::jvmti {
namespace {

constinit KnownMethod system_loader{"java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;"};

jvmtiError get_property(jvmtiEnv* /*env*/, const char* name, char** place) {
  if (name == nullptr) return JVMTI_ERROR_NULL_POINTER;
  for (const auto& [key, value] : system_properties()) {
    if (key == name) return give_text(place, value);
  }
  return JVMTI_ERROR_NOT_AVAILABLE;
}

jvmtiError change_property(jvmtiEnv* /*env*/, const char* name, const char* value) {
  if (name == nullptr) return JVMTI_ERROR_NULL_POINTER;
  if (phase != JVMTI_PHASE_ONLOAD) return JVMTI_ERROR_WRONG_PHASE;
  if (value != nullptr) set_property(options, name, value);
  return JVMTI_ERROR_NONE;
}

// Once the VM runs, only a jar may be added.
jvmtiError check_segment(const char* path) {
  if (path == nullptr) return JVMTI_ERROR_NULL_POINTER;
  struct stat status {};
  bool is_fit = phase == JVMTI_PHASE_ONLOAD || (stat(path, &status) == 0 && S_ISREG(status.st_mode));
  return is_fit ? JVMTI_ERROR_NONE : JVMTI_ERROR_ILLEGAL_ARGUMENT;
}

jvmtiError extend_boot_path(jvmtiEnv* /*env*/, const char* path) {
  if (jvmtiError error = check_segment(path)) return error;
  append_to_boot_path(path);
  if (phase == JVMTI_PHASE_ONLOAD) {
    options.boot_class_path_append += concat(options.boot_class_path_append.empty() ? "" : ":", path);
  }
  return JVMTI_ERROR_NONE;
}

// False if the system loader has no such method.
Result<bool> ask_system_loader(Thread& thread, const char* path) {
  Root loader(thread, TRY(call_method(thread, system_loader)).as<Ref>());
  Method* append = find_method(class_of(loader.get()), "appendToClassPathForInstrumentation", "(Ljava/lang/String;)V");
  if (append == nullptr) return false;
  Root text(thread, TRY(new_string(thread, path)));
  TRY(call_method(thread, *append, loader, text));
  return true;
}

jvmtiError extend_class_path(jvmtiEnv* /*env*/, const char* path) {
  if (jvmtiError error = check_segment(path)) return error;
  if (phase == JVMTI_PHASE_ONLOAD) {
    const std::string* old = find_property(options, "java.class.path");
    set_property(options, "java.class.path", old != nullptr && !old->empty() ? concat(*old, ':', path) : path);
    return JVMTI_ERROR_NONE;
  }
  return in_started_vm([&](Thread& thread) {
    Result<bool> has_appended = ask_system_loader(thread, path);
    if (has_appended.ok()) return has_appended.value() ? JVMTI_ERROR_NONE : JVMTI_ERROR_CLASS_LOADER_UNSUPPORTED;
    take_exception(thread);
    return JVMTI_ERROR_INTERNAL;
  });
}

}  // namespace

void add_system_functions(Functions& table) {
  table.GetSystemProperty = get_property;
  table.SetSystemProperty = change_property;
  table.AddToBootstrapClassLoaderSearch = extend_boot_path;
  table.AddToSystemClassLoaderSearch = extend_class_path;
  table.GetTime = [](jvmtiEnv*, jlong* place) { return give(place, monotonic_nanoseconds()); };
  table.GetAvailableProcessors = [](jvmtiEnv*, jint* place) { return give(place, available_processors()); };
  table.GetJLocationFormat = [](jvmtiEnv*, jvmtiJlocationFormat* place) { return give(place, JVMTI_JLOCATION_JVMBCI); };
  table.ForceGarbageCollection = [](jvmtiEnv*) {
    return in_started_vm([](Thread& thread) {
      collect_garbage(thread);
      return JVMTI_ERROR_NONE;
    });
  };
}

}  // namespace ijen::jvmti

// What the VM tells the library about itself and its command line.
#include "jdk/properties.h"

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "base/control_group.h"
#include "base/jdk_version.h"
#include "base/option_parser.h"
#include "base/text.h"
#include "jdk/jni/binding.h"
#include "jdk/native_interface.h"

namespace ijen {
namespace {

constexpr std::string_view kSystemLibraryPath =
    "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/usr/lib/jni:"
    "/lib:/usr/lib";

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

std::vector<std::pair<std::string, std::string>> system_properties() {
  std::string library_path = environment("LD_LIBRARY_PATH");
  Options all;
  all.properties = {
      {"java.vm.specification.name", "Java Virtual Machine Specification"},
      {"java.vm.specification.vendor", "Oracle Corporation"},
      {"java.vm.specification.version", concat(jdk_version.feature)},
      {"java.vm.name", "Ijen"},
      {"java.vm.vendor", "The Ijen project"},
      {"java.vm.version", IJEN_VERSION},
      {"java.vm.info", options.highest_tier == Tier::Interpreter ? "interpreted mode" : "mixed mode"},
      {"jdk.debug", "release"},
      {"java.home", options.java_home},
      {"java.class.path", environment("CLASSPATH")},
      {"java.library.path", concat(library_path, library_path.empty() ? "" : ":", kSystemLibraryPath)},
      {"sun.boot.library.path", options.java_home + "/lib"},
  };
  if (options.highest_tier != Tier::Interpreter) set_property(all, "sun.management.compiler", "Ijen Tiered Compilers");
  if (!options.boot_class_path_append.empty())
    set_property(all, "jdk.boot.class.path.append", options.boot_class_path_append);
  for (const auto& [name, value] : options.properties) {
    // These describe the VM, so -D cannot change them.
    if (name == "java.vm.name" || name == "java.vm.version" || name == "java.vm.vendor" || name == "jdk.debug" ||
        name.starts_with("java.vm.specification."))
      continue;
    // The library's own native code must stay within reach.
    bool appends = name == "sun.boot.library.path";
    set_property(all, name, appends ? concat(options.java_home, "/lib:", value) : value);
  }
  return std::move(all.properties);
}

namespace {

// The command line is in the encoding of the user's locale, which libjava knows.
jstring new_platform_string(JNIEnv* env, const std::string& text) {
  if (std::all_of(text.begin(), text.end(), [](char c) { return c > 0; })) return env->NewStringUTF(text.c_str());
  using Decoder = jstring (*)(JNIEnv*, const char*);
  return reinterpret_cast<Decoder>(find_in_java_library("JNU_NewStringPlatform"))(env, text.c_str());
}

jobjectArray new_string_array(JNIEnv* env, const std::vector<std::string>& texts) {
  jobjectArray array =
      env->NewObjectArray(static_cast<jsize>(texts.size()), env->FindClass("java/lang/String"), nullptr);
  for (size_t i = 0; i < texts.size() && !env->ExceptionCheck(); ++i) {
    env->SetObjectArrayElement(array, static_cast<jsize>(i), new_platform_string(env, texts[i]));
  }
  return array;
}

}  // namespace

JVM_ENTRY jobjectArray JVM_GetProperties(JNIEnv* env) {
  std::vector<std::string> texts;
  for (auto& [name, value] : system_properties()) {
    texts.push_back(std::move(name));
    texts.push_back(std::move(value));
  }
  return new_string_array(env, texts);
}

JVM_ENTRY jobjectArray JVM_GetVmArguments(JNIEnv* env) { return new_string_array(env, options.vm_arguments); }

std::string vm_arguments_text() {
  std::string arguments;
  for (const std::string& argument : options.vm_arguments) arguments += concat(arguments.empty() ? "" : " ", argument);
  return arguments;
}

std::string java_command() {
  const std::string* command = find_property(options, "sun.java.command");
  return command != nullptr ? *command : "";
}

JVM_ENTRY jobject JVM_InitAgentProperties(JNIEnv* env, jobject properties) {
  const std::pair<const char*, std::string> entries[] = {
      {"sun.java.command", java_command()}, {"sun.jvm.args", vm_arguments_text()}, {"sun.jvm.flags", ""}};
  jmethodID put = env->GetMethodID(env->GetObjectClass(properties), "put",
                                   "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
  for (const auto& [name, value] : entries) {
    if (!env->ExceptionCheck())
      env->CallObjectMethod(properties, put, env->NewStringUTF(name), new_platform_string(env, value));
  }
  return properties;
}

JVM_ENTRY jstring JVM_GetTemporaryDirectory(JNIEnv* env) { return env->NewStringUTF("/tmp"); }
JVM_ENTRY jboolean JVM_IsUseContainerSupport() { return options.use_container_limits; }
JVM_ENTRY jboolean JVM_IsContainerized() {
  return options.use_container_limits &&
         (control_group_memory_limit() != SIZE_MAX || control_group_processor_limit() != INT_MAX);
}
JVM_ENTRY jboolean JVM_IsPreviewEnabled() { return options.enable_preview; }
JVM_ENTRY jboolean JVM_IsForeignLinkerSupported() { return JNI_TRUE; }
JVM_ENTRY jboolean JVM_IsStaticallyLinked() { return JNI_FALSE; }
JVM_ENTRY jboolean JVM_PrintWarningAtDynamicAgentLoad() { return JNI_TRUE; }

// The library asks whether HotSpot's archive of classes is in use or being written. There is none.
JVM_ENTRY jboolean JVM_IsSharingEnabled(JNIEnv* /*env*/) { return JNI_FALSE; }
JVM_ENTRY jboolean JVM_IsCDSDumpingEnabled(JNIEnv* /*env*/) { return JNI_FALSE; }
JVM_ENTRY jboolean JVM_IsDumpingClassList(JNIEnv* /*env*/) { return JNI_FALSE; }
JVM_ENTRY jint JVM_GetCDSConfigStatus() { return 0; }
JVM_ENTRY jlong JVM_GetRandomSeedForDumping() { return 0; }
// The start-up cache fills the fields and defines the modules before the library asks; see cache/boot_heap.h.
JVM_ENTRY void JVM_InitializeFromArchive(JNIEnv* /*env*/, jclass /*type*/) {}
JVM_ENTRY void JVM_DefineArchivedModules(JNIEnv* /*env*/, jobject /*platform_loader*/, jobject /*system_loader*/) {}

}  // namespace ijen

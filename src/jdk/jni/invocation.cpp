// The invocation interface: how a launcher, or any other program, starts, joins and ends the VM.
#include <jvmti.h>

#include <cstdio>
#include <cstdlib>

#include "base/option_parser.h"
#include "base/text.h"
#include "jdk/boot.h"
#include "jdk/java_threads.h"
#include "jdk/jni/functions.h"
#include "jdk/jvmti/agents.h"
#include "jdk/tools/tools.h"

namespace ijen {
namespace {

enum class Life : uint8_t { Unborn, Booting, Running, Over };
std::atomic<Life> life{Life::Unborn};
void (*exit_hook)(int status) = nullptr;

// Native code that boot calls already asks for the VM and its JNIEnv.
bool is_alive() { return life == Life::Booting || life == Life::Running; }
Thread* attached_thread() {
  Thread* thread = is_alive() ? Thread::current() : nullptr;
  return thread != nullptr && thread->jni != nullptr ? thread : nullptr;
}

std::string add_environment_options(const char* variable, std::vector<std::string>& arguments) {
  const char* text = secure_getenv(variable);
  if (text == nullptr || *text == 0) return "";
  std::fprintf(stderr, "Picked up %s: %s\n", variable, text);
  std::string problem = split_options(text, arguments);
  return problem.empty() ? "" : concat(problem, " in ", variable);
}

std::string read_options(const JavaVMInitArgs& given) {
  std::vector<std::string> arguments;
  std::string problem = add_environment_options("JAVA_TOOL_OPTIONS", arguments);
  for (const JavaVMOption& option : std::span(given.options, given.nOptions)) {
    std::string_view text = option.optionString;
    if (text == "exit") exit_hook = reinterpret_cast<void (*)(int)>(option.extraInfo);
    if (text != "exit" && text != "abort" && text != "vfprintf") arguments.emplace_back(text);
  }
  if (problem.empty()) problem = add_environment_options("_JAVA_OPTIONS", arguments);
  if (!problem.empty()) return problem;
  options = {};
  return parse_options(arguments, given.ignoreUnrecognized ? UnknownOptions::Ignore : UnknownOptions::Refuse, options);
}

// The JDK's launcher would bury the message under two of its own, so it is not given the chance.
void report_failure(const JavaVMInitArgs& given, const std::string& problem) {
  std::fprintf(stderr, "%s\n", problem.c_str());
  for (const JavaVMOption& option : std::span(given.options, given.nOptions)) {
    if (std::string_view(option.optionString) == "-Dsun.java.launcher=SUN_STANDARD") std::exit(1);
  }
}

jint attach(void** env, const JavaVMAttachArgs* given, bool daemon) {
  if (!is_alive()) return JNI_ERR;
  if (Thread* thread = attached_thread()) {
    *env = &thread->jni->env;
    return JNI_OK;
  }
  if (given != nullptr && !is_supported_jni_version(given->version)) given = nullptr;
  Thread& thread = Thread::attach();
  attach_jni(thread);
  std::string_view name = given != nullptr && given->name != nullptr ? given->name : "";
  if (!create_attached_thread(thread, name, handle_of(given != nullptr ? given->group : nullptr), daemon).ok()) {
    take_exception(thread);
    end_java_thread(thread);
    return JNI_ERR;
  }
  *env = &thread.jni->env;
  announce_thread_start(thread);
  thread.enter_safe_region();
  return JNI_OK;
}

template <bool kDaemon>
jint attach_current_thread(JavaVM* /*vm*/, void** env, void* given) {
  return attach(env, static_cast<const JavaVMAttachArgs*>(given), kDaemon);
}

jint detach_current_thread(JavaVM* /*vm*/) {
  Thread* thread = attached_thread();
  if (thread == nullptr) return JNI_OK;
  if (thread->exit_frame != nullptr) return JNI_ERR;  // Java code is waiting for this native call to return.
  thread->leave_safe_region();
  end_java_thread(*thread);
  return JNI_OK;
}

jint get_env(JavaVM* /*vm*/, void** env, jint version) {
  Thread* thread = attached_thread();
  *env = nullptr;
  if ((version & JVMTI_VERSION_MASK_INTERFACE_TYPE) == JVMTI_VERSION_INTERFACE_JVMTI)
    return create_jvmti_environment(env, version);
  if (thread == nullptr) return JNI_EDETACHED;
  if (!is_supported_jni_version(version)) return JNI_EVERSION;
  *env = &thread->jni->env;
  return JNI_OK;
}

jint destroy(JavaVM* /*vm*/) {
  char name[] = "DestroyJavaVM";
  JavaVMAttachArgs given{JNI_VERSION_10, name, nullptr};
  void* env = nullptr;
  if (jint status = attach(&env, &given, /*daemon=*/false); status != JNI_OK) return status;
  Thread& thread = *Thread::current();
  if (thread.exit_frame != nullptr) return JNI_ERR;
  thread.leave_safe_region();
  take_exception(thread);
  shut_down(thread);
  life = Life::Over;
  return JNI_OK;
}

constexpr JNIInvokeInterface_ kInvocationFunctions{
    .DestroyJavaVM = destroy,
    .AttachCurrentThread = attach_current_thread<false>,
    .DetachCurrentThread = detach_current_thread,
    .GetEnv = get_env,
    .AttachCurrentThreadAsDaemon = attach_current_thread<true>,
};
JavaVM java_vm{&kInvocationFunctions};

// The JDK is not known yet, so any version that Ijen has will do.
bool is_creation_version(jint version) { return version != JNI_VERSION_1_1 && is_known_jni_version(version); }

// The start of JNI 1.1's form of the arguments, through which the launcher asks how large to make main's stack.
struct OldInitArguments {
  jint version;
  char** properties;
  jint check_source, native_stack_size, java_stack_size;
};

}  // namespace

JavaVM* the_java_vm() { return &java_vm; }
bool has_vm_ended() { return life == Life::Over; }

JVM_ENTRY jint JNI_CreateJavaVM(JavaVM** vm, void** env, void* arguments) {
  const auto& given = *static_cast<const JavaVMInitArgs*>(arguments);
  if (!is_creation_version(given.version)) return JNI_EVERSION;
  if (Life before = Life::Unborn; !life.compare_exchange_strong(before, Life::Booting)) {
    return before == Life::Over ? JNI_ERR : JNI_EEXIST;
  }
  if (std::string problem = read_options(given); !problem.empty()) {
    report_failure(given, problem);
    life = Life::Unborn;
    return JNI_EINVAL;
  }
  if (std::string problem = boot(); !problem.empty()) {
    report_failure(given, problem);
    life = Life::Over;
    return JNI_ERR;
  }
  Thread& thread = *Thread::current();
  *vm = &java_vm;
  *env = &thread.jni->env;
  life = Life::Running;
  announce_vm_start(thread);
  if (!tools::start(thread).ok()) {
    report_failure(given, describe_exception(thread.exception));
    life = Life::Over;
    return JNI_ERR;
  }
  thread.enter_safe_region();
  return JNI_OK;
}

// Comes before the shutdown hooks. The VM has nothing to write out then.
JVM_ENTRY void JVM_BeforeHalt() {}

JVM_ENTRY void JVM_Halt(jint status) {
  Thread& thread = *Thread::current();
  thread.leave_safe_region();
  halt(thread);
  // The destructors of native libraries run next, and must be told that it is too late to call Java.
  life = Life::Over;
  if (exit_hook != nullptr) exit_hook(status);
  std::exit(status);
}

JVM_ENTRY jint JNI_GetCreatedJavaVMs(JavaVM** vms, jsize capacity, jsize* count) {
  bool exists = life == Life::Running;
  if (exists && capacity > 0) vms[0] = &java_vm;
  if (count != nullptr) *count = exists ? 1 : 0;
  return JNI_OK;
}

JVM_ENTRY jint JNI_GetDefaultJavaVMInitArgs(void* arguments) {
  jint& version = *static_cast<jint*>(arguments);
  if (version != JNI_VERSION_1_1) return is_creation_version(version) ? JNI_OK : JNI_ERR;
  version = JNI_VERSION_1_2;
  static_cast<OldInitArguments*>(arguments)->java_stack_size = static_cast<jint>(default_stack_bytes() + kStackReserve);
  return JNI_ERR;
}

}  // namespace ijen

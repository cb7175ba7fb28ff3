#include "jdk/boot.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

#include "base/native_memory.h"
#include "base/options.h"
#include "base/text.h"
#include "baseline/baseline.h"
#include "cache/cache.h"
#include "heap/virtual_memory.h"
#include "jdk/java_threads.h"
#include "jdk/jni/binding.h"
#include "jdk/jni/functions.h"
#include "jdk/jni/native_call.h"
#include "jdk/jvmti/agents.h"
#include "jdk/tools/tools.h"
#include "optimizer/optimizer.h"
#include "runtime/boot_path.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"
#include "runtime/code_space.h"
#include "runtime/collection.h"
#include "runtime/engine.h"
#include "runtime/exceptions.h"
#include "runtime/lasting.h"
#include "runtime/observer.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

// The linker sends the VM's own registrations of static destructors here. Daemon and compiler threads run on while the
// process exits, so the VM's globals must outlive exit().
extern "C" int __wrap___cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) { return 0; }

namespace ijen {
namespace {

constexpr std::string_view kUnsafeConstants = "jdk/internal/misc/UnsafeConstants";

constinit KnownField compact_strings{"java/lang/String", "COMPACT_STRINGS"};
constinit KnownMethod start_system{"java/lang/System", "initPhase1", "()V"};
constinit KnownMethod start_modules{"java/lang/System", "initPhase2", "(ZZ)I"};
constinit KnownMethod report_failure{"java/lang/System", "logInitException",
                                     "(ZZLjava/lang/String;Ljava/lang/Throwable;)V"};
constinit KnownMethod start_system_loader{"java/lang/System", "initPhase3", "()V"};
constinit KnownClass shutdown_class{"java/lang/Shutdown"};
constinit KnownMethod run_shutdown_hooks{"java/lang/Shutdown", "shutdown", "()V"};

// The home is the directory that this library was loaded through, links unresolved: many homes share one library.
std::string find_java_home() {
  constexpr std::string_view kPlace = "/lib/server/libjvm.so";
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&find_java_home), &library);
  std::string_view path = library.dli_fname;
  if (!path.ends_with(kPlace))
    return concat(path, " must be loaded from lib/server in the home that `ijen --home` prints");
  options.java_home = path.substr(0, path.size() - kPlace.size());
  if (options.java_home.starts_with('/')) return "";
  char* absolute = realpath(options.java_home.c_str(), nullptr);
  if (absolute != nullptr) options.java_home = absolute;
  std::free(absolute);
  return "";
}

void begin_phase(std::string_view name) {
  if (observer != nullptr) observer->began_phase(name);
}

Result<void> initialize(Thread& thread, std::initializer_list<std::string_view> names) {
  for (std::string_view name : names) TRY(KnownClass(name).initialized(thread));
  return {};
}

Result<void> describe_machine(Thread& thread) {
  Ref constants = TRY(KnownClass(kUnsafeConstants).initialized(thread))->mirror;
  KnownField(kUnsafeConstants, "ADDRESS_SIZE0").set<int32_t>(constants, sizeof(void*));
  KnownField(kUnsafeConstants, "PAGE_SIZE").set<int32_t>(constants, kPageSize);
  KnownField(kUnsafeConstants, "UNALIGNED_ACCESS").set(constants, true);
  return {};
}

// Gives false if it has reported a failure.
Result<bool> start_module_system(Thread& thread) {
  constexpr bool kPrintsToStderr = false, kPrintsStackTrace = false;
  TRY(cache::restore_modules(thread));
  if (TRY(call_method(thread, start_modules, kPrintsToStderr, kPrintsStackTrace)).as<int32_t>() != 0) return false;
  if (cache::modules_have_started(thread).ok()) return true;
  Root failure(thread, take_exception(thread));
  Root heading(thread, TRY(new_string(thread, "Error occurred during initialization of boot layer")));
  TRY(call_method(thread, report_failure, kPrintsToStderr, kPrintsStackTrace, heading, failure));
  return false;
}

// The order is the library's: each step uses what the ones before it set up. Gives false if the module system has
// reported a failure itself.
Result<bool> start_library(Thread& thread) {
  begin_phase("Starting the core library");
  TRY(load_first_classes(thread));
  TRY(initialize(thread, {"java/lang/Object", "java/lang/String"}));
  compact_strings.set(core.string->mirror, true);
  TRY(initialize(thread, {"java/lang/System", "java/lang/Class"}));
  TRY(create_main_thread(thread));
  TRY(initialize(thread, {"java/lang/Module"}));
  TRY(describe_machine(thread));
  TRY(initialize(thread, {"java/lang/reflect/Method", "java/lang/ref/Finalizer"}));
  TRY(call_method(thread, start_system));
  cache::library_has_started();
  TRY(prepare_vm_exceptions(thread));
  TRY(start_signal_dispatcher(thread));
  TRY(initialize(thread, {"java/lang/invoke/MethodHandle", "java/lang/invoke/MemberName",
                          "java/lang/invoke/MethodHandleNatives"}));
  begin_phase("Starting the module system");
  if (!TRY(start_module_system(thread))) return false;
  TRY(call_method(thread, start_system_loader));
  begin_phase("Loading the main class");
  return true;
}

}  // namespace

std::string boot() {
  prepare_native_memory();
  if (std::string problem = options.explain ? start_observer() : ""; !problem.empty()) return problem;
  for (auto step :
       {ir::check_disabled_passes, find_java_home, load_java_library, open_boot_path, load_agents, create_heap}) {
    if (std::string problem = step(); !problem.empty()) return problem;
  }
  install_fault_handlers();
  create_code_space();
  start_baseline_tiers();
  start_optimizer();
  engine.link_native = link_native;
  engine.native_function = bound_function;
  create_jni_functions();
  register_jni_roots();

  cache::start();

  Thread& thread = Thread::attach();
  thread.readiness_needed = static_cast<uint8_t>(Readiness::InitializingInMain);
  attach_jni(thread);
  Result<bool> started = start_library(thread);
  if (!started.ok())
    return concat("Error occurred during initialization of VM\n", describe_exception(thread.exception));
  return started.value() ? "" : "The module system could not start";
}

void shut_down(Thread& thread) {
  wait_for_non_daemon_threads(thread);
  // Registering a hook loads the class.
  if (shutdown_class.if_loaded() != nullptr && !call_method(thread, run_shutdown_hooks).ok()) take_exception(thread);
  halt(thread);
}

void halt(Thread& thread) {
  announce_vm_death(thread);
  tools::remove_files();
  stop_world_forever(thread);
  cache::finish();
}

}  // namespace ijen

// Environments, their capabilities and their memory.
#include "jdk/jvmti/environment.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "base/jdk_version.h"
#include "jdk/jvmti/agents.h"

namespace ijen::jvmti {
namespace {

// That of the class library is the newest that an agent may expect.
jint newest_version() { return JVMTI_VERSION_INTERFACE_JVMTI | jdk_version.feature << JVMTI_VERSION_SHIFT_MAJOR; }

constinit std::atomic<Environment*> first_environment{nullptr};

using CapabilityBits = std::bitset<8 * sizeof(jvmtiCapabilities)>;

CapabilityBits bits_of(const jvmtiCapabilities& capabilities) { return std::bit_cast<CapabilityBits>(capabilities); }

jvmtiCapabilities potential_capabilities() {
  jvmtiCapabilities all;
  std::memset(&all, 0, sizeof all);  // The reserved bits too.
  all.can_get_source_file_name = all.can_get_line_numbers = all.can_maintain_original_method_order = 1;
  all.can_redefine_classes = all.can_retransform_classes = all.can_generate_all_class_hook_events = 1;
  all.can_set_native_method_prefix = 1;
  return all;
}

jvmtiError change_capabilities(jvmtiEnv* env, const jvmtiCapabilities* given, bool adds) {
  if (given == nullptr) return JVMTI_ERROR_NULL_POINTER;
  CapabilityBits changed = bits_of(*given);
  if (adds && (changed & ~bits_of(potential_capabilities())).any()) return JVMTI_ERROR_NOT_AVAILABLE;
  MutexLock lock(state_mutex);
  jvmtiCapabilities& held = Environment::of(env).capabilities;
  held = std::bit_cast<jvmtiCapabilities>(adds ? bits_of(held) | changed : bits_of(held) & ~changed);
  return JVMTI_ERROR_NONE;
}

jvmtiError allocate(jvmtiEnv* /*env*/, jlong size, unsigned char** place) {
  if (place == nullptr) return JVMTI_ERROR_NULL_POINTER;
  if (size < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  *place = size != 0 ? static_cast<unsigned char*>(std::malloc(size)) : nullptr;
  return size != 0 && *place == nullptr ? JVMTI_ERROR_OUT_OF_MEMORY : JVMTI_ERROR_NONE;
}

jvmtiError dispose(jvmtiEnv* env) {
  {
    MutexLock lock(state_mutex);
    Environment& disposed = Environment::of(env);
    disposed.capabilities = {};
    disposed.events.reset();
    disposed.threads.clear();
    disposed.native_prefixes.clear();
  }
  update_class_hooks();
  return JVMTI_ERROR_NONE;
}

// clang-format off
#define IJEN_JVMTI_ERRORS(X) \
  X(NONE) X(INVALID_THREAD) X(THREAD_NOT_ALIVE) X(INVALID_OBJECT) X(INVALID_CLASS) X(CLASS_NOT_PREPARED) \
  X(INVALID_METHODID) X(INVALID_FIELDID) X(INVALID_MONITOR) X(NOT_MONITOR_OWNER) X(INVALID_CLASS_FORMAT) \
  X(FAILS_VERIFICATION) X(UNSUPPORTED_REDEFINITION_METHOD_ADDED) X(UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED) \
  X(UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED) X(UNSUPPORTED_REDEFINITION_METHOD_DELETED) X(UNSUPPORTED_VERSION) \
  X(NAMES_DONT_MATCH) X(UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED) \
  X(UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED) X(UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED) \
  X(UNMODIFIABLE_CLASS) X(NOT_AVAILABLE) X(MUST_POSSESS_CAPABILITY) X(NULL_POINTER) X(ABSENT_INFORMATION) \
  X(INVALID_EVENT_TYPE) X(ILLEGAL_ARGUMENT) X(NATIVE_METHOD) X(CLASS_LOADER_UNSUPPORTED) X(OUT_OF_MEMORY) \
  X(WRONG_PHASE) X(INTERNAL) X(UNATTACHED_THREAD)
// clang-format on

// These are the errors that Ijen can give.
jvmtiError error_name(jvmtiEnv* /*env*/, jvmtiError error, char** place) {
#define IJEN_NAME(name) \
  case JVMTI_ERROR_##name: return give_text(place, "JVMTI_ERROR_" #name);
  switch (error) {
    IJEN_JVMTI_ERRORS(IJEN_NAME)
    default: return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  }
#undef IJEN_NAME
}

void add_environment_functions(Functions& table) {
  table.GetPotentialCapabilities = [](jvmtiEnv*, jvmtiCapabilities* place) {
    return give(place, potential_capabilities());
  };
  table.GetCapabilities = [](jvmtiEnv* env, jvmtiCapabilities* place) {
    return give(place, Environment::of(env).capabilities);
  };
  table.AddCapabilities = [](jvmtiEnv* env, auto* given) { return change_capabilities(env, given, true); };
  table.RelinquishCapabilities = [](jvmtiEnv* env, auto* given) { return change_capabilities(env, given, false); };
  table.Allocate = allocate;
  table.Deallocate = [](jvmtiEnv*, unsigned char* memory) {
    std::free(memory);
    return JVMTI_ERROR_NONE;
  };
  table.DisposeEnvironment = dispose;
  table.GetErrorName = error_name;
  table.GetPhase = [](jvmtiEnv*, jvmtiPhase* place) { return give(place, phase.load()); };
  table.GetVersionNumber = [](jvmtiEnv*, jint* place) { return give(place, newest_version()); };
  table.GetEnvironmentLocalStorage = [](jvmtiEnv* env, void** place) {
    return give(place, const_cast<void*>(Environment::of(env).storage));
  };
  table.SetEnvironmentLocalStorage = [](jvmtiEnv* env, const void* data) {
    return give(&Environment::of(env).storage, data);
  };
}

// The tables of later JDKs use slots that this header reserves, and have no more of them.
Functions make_functions() {
  std::array<jvmtiError (*)(), sizeof(Functions) / sizeof(void*)> slots;
  slots.fill([] { return JVMTI_ERROR_NOT_AVAILABLE; });
  auto table = std::bit_cast<Functions>(slots);
  for (auto add : {add_environment_functions, add_class_functions, add_event_functions, add_monitor_functions,
                   add_system_functions, add_thread_functions, add_transformation_functions}) {
    add(table);
  }
  return table;
}

}  // namespace

Environment* Environment::first() { return first_environment; }

bool Environment::wants(jvmtiEvent event, const Thread& thread) {
  MutexLock lock(state_mutex);
  if (events[event]) return true;
  auto found = threads.find(&thread);
  return found != threads.end() && found->second.events[event];
}

jvmtiError give_text(char** place, std::string_view text) {
  if (place == nullptr) return JVMTI_ERROR_NULL_POINTER;
  *place = strndup(text.empty() ? "" : text.data(), text.size());
  return *place != nullptr ? JVMTI_ERROR_NONE : JVMTI_ERROR_OUT_OF_MEMORY;
}

jvmtiError give_bytes(jint* count_place, void* array_place, size_t count, std::span<const std::byte> bytes) {
  auto** place = static_cast<unsigned char**>(array_place);
  jvmtiError error = give(count_place, static_cast<jint>(count));
  if (error == JVMTI_ERROR_NONE) error = allocate(nullptr, std::ssize(bytes), place);
  if (error == JVMTI_ERROR_NONE && *place != nullptr) std::memcpy(*place, bytes.data(), bytes.size());
  return error;
}

}  // namespace ijen::jvmti

namespace ijen {

jint create_jvmti_environment(void** result, jint version) {
  using namespace jvmti;
  if ((version & ~JVMTI_VERSION_MASK_MICRO) > newest_version()) return JNI_EVERSION;
  if (phase != JVMTI_PHASE_ONLOAD && phase != JVMTI_PHASE_LIVE) return JNI_EDETACHED;
  static const Functions functions = make_functions();
  auto* environment = new Environment{{&functions}};
  MutexLock lock(state_mutex);
  // Events go to environments in the order of their making.
  std::atomic<Environment*>* link = &first_environment;
  while (*link != nullptr) link = &link->load()->next;
  *link = environment;
  *result = &environment->env;
  return JNI_OK;
}

}  // namespace ijen

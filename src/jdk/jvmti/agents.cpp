// Opens agents' libraries and calls their entry points.
#include "jdk/jvmti/agents.h"

#include <dlfcn.h>

#include <cstring>

#include "base/option_parser.h"
#include "base/text.h"
#include "jdk/jvmti/environment.h"

namespace ijen {
namespace {

using AgentEntry = jint (*)(JavaVM*, char* arguments, void* reserved);

struct Library {
  void* handle;
  Library* older;
};
constinit std::atomic<Library*> newest_library{nullptr};

void* open_library(const AgentOption& agent) {
  if (agent.is_path) return dlopen(agent.library.c_str(), RTLD_LAZY);
  std::string file = concat("lib", agent.library, ".so");
  void* own = dlopen(concat(options.java_home, "/lib/", file).c_str(), RTLD_LAZY);
  return own != nullptr ? own : dlopen(file.c_str(), RTLD_LAZY);
}

jint start_agent(const AgentOption& agent, const char* entry_name, std::string& problem) {
  void* handle = open_library(agent);
  auto entry = reinterpret_cast<AgentEntry>(handle != nullptr ? dlsym(handle, entry_name) : nullptr);
  if (entry == nullptr) {
    problem = concat("Could not load agent library ", agent.library, ": ", dlerror());
    return JNI_ERR;
  }
  newest_library = new Library{handle, newest_library};
  // An agent may keep the text.
  return entry(the_java_vm(), agent.arguments.empty() ? nullptr : strdup(agent.arguments.c_str()), nullptr);
}

}  // namespace

std::string load_agents() {
  if (options.agents.empty()) return "";
  jvmti::phase = JVMTI_PHASE_ONLOAD;
  for (const AgentOption& agent : options.agents) {
    std::string problem;
    if (start_agent(agent, "Agent_OnLoad", problem) == JNI_OK) continue;
    return problem.empty() ? concat("The agent library ", agent.library, " failed to start") : problem;
  }
  jvmti::phase = JVMTI_PHASE_PRIMORDIAL;
  return "";
}

jint attach_agent(Thread& thread, const AgentOption& agent, std::string& problem) {
  if (const char* refusal = refusal_of(agent)) {
    problem = refusal;
    return JNI_ERR;
  }
  jvmti::NativeCall call(thread);
  SafeRegion region(thread);
  return start_agent(agent, "Agent_OnAttach", problem);
}

void* find_in_agents(const char* symbol) {
  for (const Library* library = newest_library; library != nullptr; library = library->older) {
    if (void* found = dlsym(library->handle, symbol)) return found;
  }
  return nullptr;
}

void announce_vm_death(Thread& thread) {
  static std::atomic<bool> has_died{false};
  if (jvmti::Environment::first() == nullptr || has_died.exchange(true)) return;
  jvmti::post_vm_death(thread);
  SafeRegion region(thread);
  for (const Library* library = newest_library; library != nullptr; library = library->older) {
    if (void* unload = dlsym(library->handle, "Agent_OnUnload"))
      reinterpret_cast<void (*)(JavaVM*)>(unload)(the_java_vm());
  }
}

}  // namespace ijen

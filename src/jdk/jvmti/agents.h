#pragma once

#include <jni.h>

#include <string>
#include <vector>

#include "base/options.h"
#include "runtime/method.h"
#include "runtime/thread.h"

// Agents, as the rest of the VM sees them. With none loaded, each of these is one test.
namespace ijen {

// Runs Agent_OnLoad of each of options.agents, before anything has read the properties. Returns a message
// for the user if one fails, else "".
std::string load_agents();
// Runs Agent_OnAttach, from a running thread, and gives what that returned. Fills `problem` if it could not be run.
jint attach_agent(Thread& thread, const AgentOption& agent, std::string& problem);
void* find_in_agents(const char* symbol);

jint create_jvmti_environment(void** result, jint version);

// From a running thread.
void announce_vm_start(Thread& thread);
void announce_vm_death(Thread& thread);
void announce_thread_start(Thread& thread);
void announce_thread_end(Thread& thread);

// An agent wraps a native method by giving its name a prefix and writing a plain method under the old name.
Method* wrapper_of_native(const Method& native);
Method* native_wrapped_by(const Method& wrapper);

}  // namespace ijen

#pragma once

#include <span>
#include <string>
#include <string_view>

#include "jdk/builtins.h"
#include "runtime/thread.h"

// [DESIGN] Tools
// jps finds a VM by a file of counters in /tmp. jcmd, jstack and jmap leave a trigger file and send SIGQUIT, and the VM
// answers by opening a socket there. Both are done by the thread that dispatches signals, and the file only after a
// short wait, so that starting a program costs nothing for them.
namespace ijen::tools {

// The file for jps. Both are for a thread in a safe region, or for the end; after the second, the first does nothing.
void publish_counters();
void withdraw_counters();
std::span<const Builtin> counter_builtins();  // The natives through which jps reads such files.

bool is_attach_requested();
Result<void> start_attach_listener(Thread& thread);  // Unless its socket is there.
void remove_attach_socket();
void remove_stale_attach_socket();  // Tools would try one that an earlier process of this id has left.

// These give what the tool prints. An exception is for the tool too.
Result<std::string> run_operation(Thread& thread, std::string_view name, std::span<const std::string, 3> arguments);
std::string class_histogram(Thread& thread);
std::string heap_summary();

// Once the VM has booted: starts the JMX agent and the attach listener if options ask for them.
Result<void> start(Thread& thread);

// At the end of the process. After a crash, the next VM of the same user or process id cleans up.
inline void remove_files() {
  withdraw_counters();
  remove_attach_socket();
}

}  // namespace ijen::tools

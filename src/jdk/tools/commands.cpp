// The commands of jcmd, and the operations of the attach protocol, most of which are other names for them.
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "base/jdk_version.h"
#include "base/option_parser.h"
#include "base/text.h"
#include "heap/statistics.h"
#include "jdk/jvmti/agents.h"
#include "jdk/management/thread_dump.h"
#include "jdk/printed.h"
#include "jdk/properties.h"
#include "jdk/tools/tools.h"
#include "runtime/calls.h"
#include "runtime/collection.h"
#include "runtime/exceptions.h"
#include "runtime/heap_dump.h"
#include "runtime/strings.h"

namespace ijen::tools {
namespace {

using Words = std::vector<std::string>;
using Text = Result<std::string>;

constexpr std::string_view kSupport = "jdk/internal/vm/VMSupport", kAgent = "jdk/internal/agent/Agent";
constinit KnownMethod system_properties_file{kSupport, "serializePropertiesToByteArray", "()[B"};
constinit KnownMethod agent_properties_file{kSupport, "serializeAgentPropertiesToByteArray", "()[B"};
constinit KnownMethod load_module{"jdk/internal/module/Modules", "loadModule",
                                  "(Ljava/lang/String;)Ljava/lang/Module;"};
constinit KnownMethod dump_as_text{"jdk/internal/vm/ThreadDumper", "dumpThreads", "(Ljava/lang/String;Z)[B"};
constinit KnownMethod dump_as_json{"jdk/internal/vm/ThreadDumper", "dumpThreadsToJson", "(Ljava/lang/String;Z)[B"};
constinit KnownMethod run_finalization{"java/lang/System", "runFinalization", "()V"};
constinit KnownMethod start_agent{kAgent, "startAgent", "()V"};
constinit KnownMethod start_local_agent{kAgent, "startLocalManagementAgent", "()V"};
constinit KnownMethod start_remote_agent{kAgent, "startRemoteManagementAgent", "(Ljava/lang/String;)V"};
constinit KnownMethod stop_remote_agent{kAgent, "stopRemoteManagementAgent", "()V"};
constinit KnownMethod agent_status{kAgent, "getManagementAgentStatus", "()Ljava/lang/String;"};

Thrown refuse(Thread& thread, std::string_view message) {
  return throw_new(thread, "java/lang/IllegalArgumentException", message);
}

bool is_switched_on(const Words& words, std::string_view name) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return word == name || word == concat(name, "=true"); });
}

Result<void> need_module(Thread& thread, std::string_view name) {
  Root text(thread, TRY(new_string(thread, name)));
  TRY(call_method(thread, load_module, text));
  return {};
}

Text text_of(Result<Value> byte_array) {
  Ref bytes = TRY(byte_array).as<Ref>();
  return std::string(bytes.elements<char>(), bytes.length());
}

// Only live objects are dumped, even if the tool would have accepted garbage too.
Text write_heap_dump(Thread& thread, const std::string& path) {
  int64_t start = monotonic_nanoseconds();
  if (int error = dump_heap(thread, path); error != 0) {
    return throw_new(thread, "java/io/IOException", concat("Unable to create ", path, ": ", std::strerror(error)));
  }
  struct stat status {};
  stat(path.c_str(), &status);
  return printed("Dumping heap to %s ...\nHeap dump file created [%ld bytes in %.3f secs]\n", path.c_str(),
                 status.st_size, static_cast<double>(monotonic_nanoseconds() - start) / 1e9);
}

Thrown refuse_compression(Thread& thread) { return refuse(thread, "Ijen does not compress heap dumps"); }

Text heap_dump(Thread& thread, const Words& words) {
  std::string path;
  for (const std::string& word : words) {
    if (word.starts_with("-gz")) return refuse_compression(thread);
    if (!word.starts_with('-')) path = word.starts_with("filename=") ? word.substr(word.find('=') + 1) : word;
  }
  if (path.empty()) return refuse(thread, "The name of the file is missing");
  if (is_switched_on(words, "-overwrite")) std::remove(path.c_str());
  return write_heap_dump(thread, path);
}

// The library writes this one, which has the virtual threads too.
Text dump_all_threads(Thread& thread, const Words& words) {
  if (!jdk_version.has_virtual_threads()) return refuse(thread, "Thread.dump_to_file needs JDK 21 or later");
  auto path = std::ranges::find_if(words, [](const std::string& word) { return !word.starts_with('-'); });
  if (path == words.end()) return refuse(thread, "The name of the file is missing");
  Root file(thread, TRY(new_string(thread, *path)));
  KnownMethod& dumper = std::ranges::count(words, "-format=json") != 0 ? dump_as_json : dump_as_text;
  return text_of(call_method(thread, dumper, file, is_switched_on(words, "-overwrite")));
}

Text load_agent(Thread& thread, const AgentOption& agent) {
  if (!options.allow_dynamic_agents) return refuse(thread, "Dynamic agent loading is not enabled");
  if (agent.library == "instrument") TRY(need_module(thread, "java.instrument"));
  std::string problem;
  jint code = attach_agent(thread, agent, problem);
  if (!problem.empty()) return refuse(thread, problem);
  return concat("return code: ", code, '\n');
}

Text agent_load(Thread& thread, const Words& words) {
  if (words.empty()) return refuse(thread, "The path of the agent is missing");
  std::string arguments = words.size() > 1 ? words[1] : "";
  if (!words[0].ends_with(".jar")) return load_agent(thread, {words[0], true, arguments});
  return load_agent(thread, {"instrument", false, arguments.empty() ? words[0] : concat(words[0], '=', arguments)});
}

template <KnownMethod& kMethod>
Text ask_jmx_agent(Thread& thread, const Words& words) {
  TRY(need_module(thread, "jdk.management.agent"));
  if (&kMethod != &start_remote_agent) {
    Value result = TRY(call_method(thread, kMethod));
    return &kMethod == &agent_status ? to_utf8(result.as<Ref>()) : "";
  }
  std::string settings;
  for (const std::string& word : words) settings += concat(settings.empty() ? "" : ",", "com.sun.management.", word);
  Root text(thread, TRY(new_string(thread, settings)));
  TRY(call_method(thread, kMethod, text));
  return "";
}

Text version(Thread& /*thread*/, const Words& /*words*/) {
  return concat("Ijen version ", IJEN_VERSION, "\nJDK ", jdk_version.feature, '\n');
}

Text command_line(Thread& /*thread*/, const Words& /*words*/) {
  const std::string* class_path = find_property(options, "java.class.path");
  return concat("VM Arguments:\njvm_args: ", vm_arguments_text(), "\njava_command: ", java_command(),
                "\njava_class_path (initial): ", class_path != nullptr ? *class_path : "", '\n');
}

Text flags(Thread& /*thread*/, const Words& /*words*/) {
  return concat("-XX:InitialHeapSize=", heap_usage().initial, " -XX:MaxHeapSize=", heap_usage().maximum, '\n');
}

Text uptime(Thread& /*thread*/, const Words& /*words*/) {
  return printed("%.3f s\n", static_cast<double>(monotonic_nanoseconds() - heap_start_time()) / 1e9);
}

Text collect_now(Thread& thread, const Words& /*words*/) {
  collect_garbage(thread);
  return "";
}

Text finalize(Thread& thread, const Words& /*words*/) {
  TRY(call_method(thread, run_finalization));
  return "";
}

Text help(Thread& thread, const Words& words);

struct Command {
  std::string_view name, usage;
  Text (*run)(Thread&, const Words&);
};

constexpr Command kCommands[] = {
    {"GC.class_histogram", "Counts the live objects of each class.",
     [](Thread& thread, const Words&) -> Text { return class_histogram(thread); }},
    {"GC.heap_dump", "[-overwrite] FILE: Writes the live objects as an HPROF file.", heap_dump},
    {"GC.heap_info", "Prints the size of each space.", [](Thread&, const Words&) -> Text { return heap_summary(); }},
    {"GC.run", "Collects the whole heap.", collect_now},
    {"GC.run_finalization", "Calls System.runFinalization.", finalize},
    {"JVMTI.agent_load", "LIBRARY-OR-JAR [OPTIONS]: Loads an agent.", agent_load},
    {"ManagementAgent.start", "jmxremote.port=N ...: Starts the remote JMX agent.", ask_jmx_agent<start_remote_agent>},
    {"ManagementAgent.start_local", "Starts the local JMX agent.", ask_jmx_agent<start_local_agent>},
    {"ManagementAgent.status", "Prints the state of the JMX agents.", ask_jmx_agent<agent_status>},
    {"ManagementAgent.stop", "Stops the remote JMX agent.", ask_jmx_agent<stop_remote_agent>},
    {"Thread.dump_to_file", "[-overwrite] [-format=json] FILE: Writes the stacks of virtual threads too.",
     dump_all_threads},
    {"Thread.print", "[-l]: Prints stacks and deadlocks; with -l, the locks of java.util.concurrent too.",
     [](Thread& thread, const Words& words) -> Text {
       return management::thread_dump(thread, is_switched_on(words, "-l"));
     }},
    {"VM.command_line", "Prints the options and the command.", command_line},
    {"VM.flags", "Prints the sizes of the heap as options.", flags},
    {"VM.system_properties", "Prints the system properties.",
     [](Thread& thread, const Words&) { return text_of(call_method(thread, system_properties_file)); }},
    {"VM.uptime", "Prints the time since the start.", uptime},
    {"VM.version", "Prints the versions of the VM and the JDK.", version},
    {"help", "[COMMAND]: Lists the commands, or describes one.", help},
};

Result<const Command*> find_command(Thread& thread, std::string_view name) {
  const Command* command = std::ranges::find(kCommands, name, &Command::name);
  if (command != std::end(kCommands)) return command;
  if (name.starts_with("JFR.")) return refuse(thread, "Ijen does not support flight recordings");
  return refuse(thread, concat("Unknown diagnostic command ", name, "; 'help' lists those that Ijen has"));
}

Text help(Thread& thread, const Words& words) {
  if (!words.empty()) return concat(words[0], ' ', TRY(find_command(thread, words[0]))->usage, '\n');
  std::string text = "The following commands are available:\n";
  for (const Command& command : kCommands) text += concat(command.name, '\n');
  return text + "\nFor more information about a specific command use 'help <command>'.\n";
}

Text run_command(Thread& thread, std::string_view line) {
  Words words;
  if (std::string problem = split_options(line, words); !problem.empty()) return refuse(thread, problem);
  if (words.empty()) return "";
  return TRY(find_command(thread, words[0]))->run(thread, Words(words.begin() + 1, words.end()));
}

}  // namespace

Text run_operation(Thread& thread, std::string_view name, std::span<const std::string, 3> arguments) {
  if (name == "jcmd") return run_command(thread, arguments[0]);
  if (name == "threaddump") return management::thread_dump(thread, arguments[0].find('l') != std::string::npos);
  if (name == "properties") return text_of(call_method(thread, system_properties_file));
  if (name == "agentProperties") return text_of(call_method(thread, agent_properties_file));
  if (name == "load") return load_agent(thread, {arguments[0], arguments[1] == "true", arguments[2]});
  if (name == "dumpheap")
    return arguments[2].empty() ? write_heap_dump(thread, arguments[0]) : refuse_compression(thread);
  if (name != "inspectheap") return refuse(thread, concat("Ijen does not support the operation ", name));
  if (!arguments[1].empty()) return refuse(thread, "Ijen does not write a histogram to a file; redirect the output");
  return class_histogram(thread);
}

Result<void> start(Thread& thread) {
  // Without a handler, the signal that asks for the socket would end the process.
  if (options.allow_attach && (options.start_attach_listener || options.reduce_signal_usage))
    TRY(start_attach_listener(thread));
  if (std::ranges::none_of(options.properties, [](auto& each) { return each.first.starts_with("com.sun.management"); }))
    return {};
  TRY(need_module(thread, "jdk.management.agent"));
  TRY(call_method(thread, start_agent));
  return {};
}

}  // namespace ijen::tools

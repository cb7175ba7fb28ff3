#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace ijen {

enum class Tier : uint8_t { Interpreter, Baseline, Optimizer };
enum class Verification : uint8_t { None, Remote, All };

enum class CacheUse : uint8_t { Off, Read, ReadAndWrite, List, Clear };

// One -ea:NAME or -da:NAME.
struct AssertionDirective {
  std::string name;  // With dots, and without the "..." of a package. The unnamed package is "".
  bool is_package;
  bool enabled;
};

// One -agentlib, -agentpath or -javaagent.
struct AgentOption {
  std::string library;  // A path, or a name such as "instrument".
  bool is_path;
  std::string arguments;
};

// Filled from the command line before anything else starts, and constant afterwards.
struct Options {
  std::string java_home;
  std::vector<std::pair<std::string, std::string>> properties;
  std::vector<std::string> vm_arguments;
  std::string boot_class_path_append;
  std::vector<std::pair<std::string, std::string>> patched_modules;  // Module name, path list.
  bool enable_preview = false;
  bool finalization = true;
  bool helpful_null_pointer_messages = true;
  bool show_hidden_frames = false;
  int32_t max_stack_trace_depth = 1024;  // Zero is no limit.
  Verification verification = Verification::Remote;

  bool user_assertions = false;
  bool system_assertions = false;
  std::vector<AssertionDirective> assertion_directives;  // In command-line order; for one name, the last wins.

  // Sizes in bytes; zero leaves the choice to the VM.
  size_t initial_heap = 0;
  size_t max_heap = 0;
  size_t young_size = 0;
  size_t max_metaspace = 0;
  size_t max_code = 0;
  size_t max_direct_memory = 0;
  size_t max_ram = 0;  // Stands for the machine's memory when the heap is sized.
  size_t stack_size = 0;

  // Likewise zero unless given.
  int32_t active_processor_count = 0;
  int32_t gc_threads = 0;
  int32_t new_ratio = 0;
  int32_t survivor_ratio = 0;
  double initial_ram_percentage = 0;

  double max_ram_percentage = 25;
  int32_t max_tenuring_threshold = 15;
  int32_t soft_reference_ms_per_megabyte = 1000;
  int32_t idle_delay_ms = 5000;  // Before an idle program's memory is returned; zero is never.
  bool dump_heap_on_out_of_memory = false;
  std::string heap_dump_path;
  bool exit_on_out_of_memory = false;
  bool disable_explicit_gc = false;
  bool use_container_limits = true;
  bool reduce_signal_usage = false;  // Leave HUP, INT, QUIT and TERM alone.

  std::vector<AgentOption> agents;
  bool allow_attach = true;
  bool allow_dynamic_agents = true;
  bool start_attach_listener = false;  // Without waiting for a tool to ask.
  bool publish_counters = true;        // The file by which `jps` finds the process.

  CacheUse cache_use = CacheUse::ReadAndWrite;
  std::string cache_directory;  // Empty for the user's own.
  size_t cache_limit = size_t{1} << 30;
  bool trains_cache = false;    // Save at exit however little is new, and take the time to compile all that is warm.
  std::string base_image_path;  // If set, the run adds what it learns of the JDK to this base image.
  bool log_cache = false;

  Tier highest_tier = Tier::Optimizer;
  int32_t baseline_threshold = 24;     // Calls plus loop iterations in the interpreter.
  int32_t optimizer_threshold = 6000;  // Calls plus loop iterations in baseline code.
  bool background_compilation = true;
  std::string optimize_only;    // If not empty, only methods whose Class.name contains this are optimized.
  std::string disabled_passes;  // Comma-separated.
  std::string print_ir;         // Methods whose Class.name contains this.
  std::string print_code;

  uint32_t stress_gc = 0;  // Collect at every Nth allocation.
  bool verify_heap = false;
  bool stress_deoptimization = false;

  bool log_classes = false;
  bool log_gc = false;
  bool log_gc_details = false;
  std::string gc_log = "stdout";  // Or "stderr", or a path.
  bool log_jni = false;
  bool log_compilation = false;
  bool log_exceptions = false;
  bool perf_map = false;  // Name generated code for `perf`.
  bool explain = false;
  std::vector<std::string> explain_paths;  // Reports to write, each ending with .html or .json.
  std::string explain_sources;             // Directories and archives, separated by colons.
};

extern Options options;

}  // namespace ijen

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace ijen {

enum class Tier : uint8_t { Interpreter, Baseline, Optimizer };
enum class Verification : uint8_t { None, Remote, All };

// Filled from the command line before anything else starts, and constant afterwards.
struct Options {
  std::string java_home;
  std::vector<std::pair<std::string, std::string>> properties;
  std::vector<std::string> vm_arguments;
  std::string boot_class_path_append;
  std::vector<std::pair<std::string, std::string>> patched_modules;  // Module name, path list.
  bool enable_preview = false;
  bool helpful_null_pointer_messages = true;
  Verification verification = Verification::Remote;

  // Sizes in bytes; zero leaves the choice to the VM.
  size_t initial_heap = 0;
  size_t max_heap = 0;
  size_t young_size = 0;
  size_t max_metaspace = 0;
  size_t stack_size = 0;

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
  bool log_compilation = false;
  bool log_exceptions = false;
  bool perf_map = false;  // Name generated code for `perf`.
};

extern Options options;

}  // namespace ijen

#include "base/option_parser.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>

#include "base/bits.h"
#include "base/text.h"

namespace ijen {
namespace {

// Applies an option to `target`. Returns null, or what is wrong with the value.
using Problem = const char*;
using Action = Problem (*)(Options& target, std::string_view value);

enum class Form : uint8_t {
  Alone,   // Exactly the name.
  Valued,  // The name, then the value.
  Switch,  // -XX:+name or -XX:-name; the value is the sign.
};

struct Rule {
  std::string_view name;
  Form form;
  Action action;
};

constexpr size_t kSmallestHeap = 2 * kMegabyte;
constexpr size_t kSmallestStack = 136 * kKilobyte, kLargestStack = kGigabyte;

template <class T>
bool parse_number(std::string_view text, T& number, int base = 10) {
  auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end();
}

Problem parse_size(std::string_view text, size_t& size) {
  int shift = 0;
  if (!text.empty()) {
    if (size_t unit = std::string_view("kKmMgGtT").find(text.back()); unit != std::string_view::npos) {
      shift = 10 * static_cast<int>(unit / 2 + 1);
      text.remove_suffix(1);
    }
  }
  bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (!parse_number(text.substr(hexadecimal ? 2 : 0), size, hexadecimal ? 16 : 10) ||
      size > size_t{std::numeric_limits<int64_t>::max()} >> shift) {
    return "a size is a whole number with an optional k, m or g, as in 512m";
  }
  size <<= shift;
  return nullptr;
}

template <auto kField, auto kValue>
Problem set(Options& target, std::string_view /*value*/) {
  target.*kField = kValue;
  return nullptr;
}

template <auto kField>
Problem toggle(Options& target, std::string_view sign) {
  target.*kField = sign == "+";
  return nullptr;
}

template <auto kField>
Problem size(Options& target, std::string_view value) {
  return parse_size(value, target.*kField);
}

template <auto kField>
Problem text(Options& target, std::string_view value) {
  target.*kField = value;
  return value.empty() ? "the value is missing" : nullptr;
}

template <auto kField>
Problem count(Options& target, std::string_view value) {
  return parse_number(value, target.*kField) && target.*kField >= 0 ? nullptr : "expected a whole number, 0 or more";
}

template <auto kField>
Problem positive(Options& target, std::string_view value) {
  return parse_number(value, target.*kField) && target.*kField > 0 ? nullptr : "expected a whole number, 1 or more";
}

template <auto kField>
Problem percentage(Options& target, std::string_view value) {
  std::string terminated(value);
  char* end = nullptr;
  double number = std::strtod(terminated.c_str(), &end);
  target.*kField = number;
  return !value.empty() && *end == 0 && number >= 0 && number <= 100 ? nullptr : "expected a number from 0 to 100";
}

Problem ignore(Options& /*target*/, std::string_view /*value*/) { return nullptr; }
Problem refuse_recording(Options& /*target*/, std::string_view /*value*/) {
  return "Ijen does not support flight recordings";
}

Problem max_heap(Options& target, std::string_view value) {
  if (Problem problem = parse_size(value, target.max_heap)) return problem;
  return target.max_heap < kSmallestHeap ? "the heap needs at least 2m" : nullptr;
}

Problem stack_size(Options& target, std::string_view value) {
  if (Problem problem = parse_size(value, target.stack_size)) return problem;
  bool fits = target.stack_size >= kSmallestStack && target.stack_size <= kLargestStack;
  return fits || target.stack_size == 0 ? nullptr : "a thread's stack takes from 136k to 1g";
}

Problem stack_kilobytes(Options& target, std::string_view value) {
  size_t kilobytes = 0;
  if (Problem problem = parse_size(value, kilobytes)) return problem;
  return stack_size(target, concat(kilobytes, "k"));
}

Problem max_direct_memory(Options& target, std::string_view value) {
  if (Problem problem = parse_size(value, target.max_direct_memory)) return problem;
  set_property(target, "sun.nio.MaxDirectMemorySize", std::to_string(target.max_direct_memory));
  return nullptr;
}

Problem processor_count(Options& target, std::string_view value) {
  return count<&Options::active_processor_count>(target, value == "-1" ? "0" : value);
}

Problem tenuring_threshold(Options& target, std::string_view value) {
  int32_t& age = target.max_tenuring_threshold;
  if (!parse_number(value, age) || age < 0 || age > 16) return "expected a whole number from 0 to 16";
  age = std::min(age, 15);
  return nullptr;
}

Problem define_property(Options& target, std::string_view value) {
  size_t equals = std::min(value.find('='), value.size());
  set_property(target, value.substr(0, equals), value.substr(std::min(equals + 1, value.size())));
  return nullptr;
}

// The module system reads an option that may be repeated from the properties `prefix`0, `prefix`1 and so on.
Problem add_numbered_property(Options& target, std::string_view prefix, std::string_view value) {
  int index = 0;
  while (find_property(target, concat(prefix, index)) != nullptr) ++index;
  set_property(target, concat(prefix, index), value);
  return nullptr;
}

Problem patch_module(Options& target, std::string_view value) {
  size_t equals = value.find('=');
  if (equals == std::string_view::npos) return "expected MODULE=PATH";
  std::string_view name = value.substr(0, equals);
  for (const auto& patch : target.patched_modules) {
    if (patch.first == name) return "that module is already patched";
  }
  target.patched_modules.emplace_back(name, value.substr(equals + 1));
  return add_numbered_property(target, "jdk.module.patch.", value);
}

template <bool kIsPath, char kSeparator = '='>
Problem native_agent(Options& target, std::string_view value) {
  size_t end = std::min(value.find(kSeparator), value.size());
  target.agents.push_back(
      {std::string(value.substr(0, end)), kIsPath, std::string(value.substr(std::min(end + 1, value.size())))});
  return end == 0 ? "the library is missing" : refusal_of(target.agents.back());
}

Problem java_agent(Options& target, std::string_view value) {
  target.agents.push_back({"instrument", false, std::string(value)});
  return add_numbered_property(target, "jdk.module.addmods.", "java.instrument");
}

Problem disable_attach(Options& target, std::string_view sign) {
  target.allow_attach = sign == "-";
  return nullptr;
}

Problem disable_counters(Options& target, std::string_view sign) {
  target.publish_counters &= sign == "-";
  return nullptr;
}

Problem append_boot_class_path(Options& target, std::string_view value) {
  if (!target.boot_class_path_append.empty()) target.boot_class_path_append += ':';
  target.boot_class_path_append += value;
  return nullptr;
}

template <bool kEnabled>
Problem assertions(Options& target, std::string_view name) {
  bool is_package = name.ends_with("...");
  if (name.empty()) {
    target.user_assertions = kEnabled;
  } else {
    name.remove_suffix(is_package ? 3 : 0);
    target.assertion_directives.push_back({replaced(name, '/', '.'), is_package, kEnabled});
  }
  return nullptr;
}

Problem tier(Options& target, std::string_view value) {
  constexpr std::string_view kNames[] = {"interpreter", "baseline", "optimizer"};
  const auto* found = std::find(std::begin(kNames), std::end(kNames), value);
  if (found == std::end(kNames)) return "expected interpreter, baseline or optimizer";
  target.highest_tier = static_cast<Tier>(found - kNames);
  return nullptr;
}

// Removes and returns what comes before the first `separator` outside quotes.
std::string_view take_part(std::string_view& text, char separator) {
  size_t end = 0;
  for (bool quoted = false; end < text.size() && (quoted || text[end] != separator); ++end) quoted ^= text[end] == '"';
  std::string_view part = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return part;
}

Problem log_gc_to(Options& target, std::string_view output) {
  if (output.starts_with("file=")) output.remove_prefix(5);
  if (output.size() > 1 && output.front() == '"') output = output.substr(1, output.size() - 2);
  target.log_gc = true;
  target.gc_log = output.empty() ? "stdout" : output;
  return nullptr;
}

// -Xlog:SELECTORS:OUTPUT:DECORATORS:OPTIONS. Only the selectors of collections mean anything here.
Problem unified_log(Options& target, std::string_view value) {
  std::string_view selectors = take_part(value, ':'), output = take_part(value, ':');
  if (selectors == "disable") target.log_gc = target.log_gc_details = false;
  while (!selectors.empty()) {
    std::string_view level = take_part(selectors, ','), tags = take_part(level, '=');
    if (level == "off" || level == "error" || level == "warning") continue;
    if (tags != "gc" && tags != "gc*" && !tags.starts_with("gc+heap")) continue;
    log_gc_to(target, output);
    target.log_gc_details |= tags != "gc";
  }
  return nullptr;
}

Problem print_gc_details(Options& target, std::string_view sign) {
  target.log_gc_details = sign == "+";
  target.log_gc |= target.log_gc_details;
  return nullptr;
}

Problem stress_baseline(Options& target, std::string_view /*value*/) {
  target.highest_tier = Tier::Baseline;
  target.baseline_threshold = 1;
  return nullptr;
}

Problem stress_optimizer(Options& target, std::string_view /*value*/) {
  target.highest_tier = Tier::Optimizer;
  target.baseline_threshold = target.optimizer_threshold = 1;
  target.background_compilation = false;
  return nullptr;
}

Problem train_base_image(Options& target, std::string_view path) {
  if (!path.ends_with(".image")) return "the name of a base image must end with .image";
  target.base_image_path = path;
  target.trains_cache = true;
  return nullptr;
}

Problem explain_to(Options& target, std::string_view path) {
  if (!path.ends_with(".html") && !path.ends_with(".json")) return "the report's name must end with .html or .json";
  target.explain = true;
  target.explain_paths.emplace_back(path);
  return nullptr;
}

template <const std::string_view& kName>
Problem property(Options& target, std::string_view value) {
  set_property(target, kName, value);
  return nullptr;
}

template <const std::string_view& kPrefix>
Problem numbered_property(Options& target, std::string_view value) {
  return add_numbered_property(target, kPrefix, value);
}

constexpr std::string_view kModulePath = "jdk.module.path", kUpgradePath = "jdk.module.upgrade.path";
constexpr std::string_view kLimitModules = "jdk.module.limitmods", kAddModules = "jdk.module.addmods.";
constexpr std::string_view kAddReads = "jdk.module.addreads.", kAddExports = "jdk.module.addexports.";
constexpr std::string_view kIllegalNativeAccess = "jdk.module.illegal.native.access";
constexpr std::string_view kUnsafeAccess = "sun.misc.unsafe.memory.access";
constexpr std::string_view kAddOpens = "jdk.module.addopens.", kNativeAccess = "jdk.module.enable.native.access.";

using enum Form;

// The first rule that matches applies.
constexpr Rule kRules[] = {
    {"-D", Valued, define_property},
    {"--module-path=", Valued, property<kModulePath>},
    {"--upgrade-module-path=", Valued, property<kUpgradePath>},
    {"--limit-modules=", Valued, property<kLimitModules>},
    {"--add-modules=", Valued, numbered_property<kAddModules>},
    {"--add-reads=", Valued, numbered_property<kAddReads>},
    {"--add-exports=", Valued, numbered_property<kAddExports>},
    {"--add-opens=", Valued, numbered_property<kAddOpens>},
    {"--enable-native-access=", Valued, numbered_property<kNativeAccess>},
    {"--illegal-native-access=", Valued, property<kIllegalNativeAccess>},
    {"--sun-misc-unsafe-memory-access=", Valued, property<kUnsafeAccess>},
    {"--finalization=enabled", Alone, set<&Options::finalization, true>},
    {"--finalization=disabled", Alone, set<&Options::finalization, false>},
    {"--patch-module=", Valued, patch_module},
    {"-Xbootclasspath/a:", Valued, append_boot_class_path},
    {"--enable-preview", Alone, set<&Options::enable_preview, true>},

    {"-ea", Alone, assertions<true>},
    {"-ea:", Valued, assertions<true>},
    {"-enableassertions", Alone, assertions<true>},
    {"-enableassertions:", Valued, assertions<true>},
    {"-da", Alone, assertions<false>},
    {"-da:", Valued, assertions<false>},
    {"-disableassertions", Alone, assertions<false>},
    {"-disableassertions:", Valued, assertions<false>},
    {"-esa", Alone, set<&Options::system_assertions, true>},
    {"-enablesystemassertions", Alone, set<&Options::system_assertions, true>},
    {"-dsa", Alone, set<&Options::system_assertions, false>},
    {"-disablesystemassertions", Alone, set<&Options::system_assertions, false>},

    {"-Xverify", Alone, set<&Options::verification, Verification::All>},
    {"-Xverify:all", Alone, set<&Options::verification, Verification::All>},
    {"-Xfuture", Alone, set<&Options::verification, Verification::All>},
    {"-Xverify:remote", Alone, set<&Options::verification, Verification::Remote>},
    {"-Xverify:none", Alone, set<&Options::verification, Verification::None>},
    {"ShowCodeDetailsInExceptionMessages", Switch, toggle<&Options::helpful_null_pointer_messages>},
    {"ShowHiddenFrames", Switch, toggle<&Options::show_hidden_frames>},
    {"-XX:MaxJavaStackTraceDepth=", Valued, count<&Options::max_stack_trace_depth>},

    {"-Xms", Valued, size<&Options::initial_heap>},
    {"-XX:InitialHeapSize=", Valued, size<&Options::initial_heap>},
    {"-Xmx", Valued, max_heap},
    {"-XX:MaxHeapSize=", Valued, max_heap},
    {"-Xmn", Valued, size<&Options::young_size>},
    {"-XX:MaxNewSize=", Valued, size<&Options::young_size>},
    {"-Xss", Valued, stack_size},
    {"-XX:ThreadStackSize=", Valued, stack_kilobytes},
    {"-XX:ReservedCodeCacheSize=", Valued, size<&Options::max_code>},
    {"-XX:MaxMetaspaceSize=", Valued, size<&Options::max_metaspace>},
    {"-XX:MaxDirectMemorySize=", Valued, max_direct_memory},
    {"-XX:MaxRAM=", Valued, size<&Options::max_ram>},
    {"-XX:MaxRAMPercentage=", Valued, percentage<&Options::max_ram_percentage>},
    {"-XX:InitialRAMPercentage=", Valued, percentage<&Options::initial_ram_percentage>},
    {"-XX:NewRatio=", Valued, positive<&Options::new_ratio>},
    {"-XX:SurvivorRatio=", Valued, positive<&Options::survivor_ratio>},
    {"-XX:MaxTenuringThreshold=", Valued, tenuring_threshold},
    {"-XX:SoftRefLRUPolicyMSPerMB=", Valued, count<&Options::soft_reference_ms_per_megabyte>},
    {"-XX:ParallelGCThreads=", Valued, count<&Options::gc_threads>},
    {"-XX:ActiveProcessorCount=", Valued, processor_count},
    {"ExitOnOutOfMemoryError", Switch, toggle<&Options::exit_on_out_of_memory>},
    {"CrashOnOutOfMemoryError", Switch, toggle<&Options::exit_on_out_of_memory>},
    {"HeapDumpOnOutOfMemoryError", Switch, toggle<&Options::dump_heap_on_out_of_memory>},
    {"-XX:HeapDumpPath=", Valued, text<&Options::heap_dump_path>},
    {"-Xidle-delay:", Valued, count<&Options::idle_delay_ms>},
    {"DisableExplicitGC", Switch, toggle<&Options::disable_explicit_gc>},
    {"UseContainerSupport", Switch, toggle<&Options::use_container_limits>},
    {"ReduceSignalUsage", Switch, toggle<&Options::reduce_signal_usage>},
    {"-Xrs", Alone, set<&Options::reduce_signal_usage, true>},

    {"-Xint", Alone, set<&Options::highest_tier, Tier::Interpreter>},
    {"-Xmixed", Alone, set<&Options::highest_tier, Tier::Optimizer>},
    {"-Xcomp", Alone, stress_optimizer},
    {"-Xbatch", Alone, set<&Options::background_compilation, false>},
    {"BackgroundCompilation", Switch, toggle<&Options::background_compilation>},
    {"-Xtier:", Valued, tier},
    {"-Xbaseline-threshold:", Valued, positive<&Options::baseline_threshold>},
    {"-Xoptimizer-threshold:", Valued, positive<&Options::optimizer_threshold>},
    {"-Xoptimize-only:", Valued, text<&Options::optimize_only>},
    {"-Xdisable-pass:", Valued, text<&Options::disabled_passes>},
    {"-Xprint-ir:", Valued, text<&Options::print_ir>},
    {"-Xprint-code:", Valued, text<&Options::print_code>},
    {"-Xperf-map", Alone, set<&Options::perf_map, true>},
    {"-Xexplain", Alone, set<&Options::explain, true>},
    {"-Xexplain:", Valued, explain_to},
    {"-Xexplain-sources:", Valued, text<&Options::explain_sources>},

    {"-Xcache:off", Alone, set<&Options::cache_use, CacheUse::Off>},
    {"-Xcache:readonly", Alone, set<&Options::cache_use, CacheUse::Read>},
    {"-Xcache:list", Alone, set<&Options::cache_use, CacheUse::List>},
    {"-Xcache:clear", Alone, set<&Options::cache_use, CacheUse::Clear>},
    {"-Xcache:dir=", Valued, text<&Options::cache_directory>},
    {"-Xcache:limit=", Valued, size<&Options::cache_limit>},
    {"-Xcache:train", Alone, set<&Options::trains_cache, true>},
    {"-Xcache:base=", Valued, train_base_image},
    {"-verbose:cache", Alone, set<&Options::log_cache, true>},

    {"-Xstress:gc", Alone, set<&Options::stress_gc, 1>},
    {"-Xstress:gc=", Valued, positive<&Options::stress_gc>},
    {"-Xstress:verify", Alone, set<&Options::verify_heap, true>},
    {"-Xstress:deopt", Alone, set<&Options::stress_deoptimization, true>},
    {"-Xstress:baseline", Alone, stress_baseline},
    {"-Xstress:optimizer", Alone, stress_optimizer},

    {"-verbose", Alone, set<&Options::log_classes, true>},
    {"-verbose:class", Alone, set<&Options::log_classes, true>},
    {"-verbose:gc", Alone, set<&Options::log_gc, true>},
    {"-Xlog:", Valued, unified_log},
    {"-Xloggc:", Valued, log_gc_to},
    {"PrintGC", Switch, toggle<&Options::log_gc>},
    {"PrintGCDetails", Switch, print_gc_details},
    {"-verbose:jni", Alone, set<&Options::log_jni, true>},
    {"-verbose:compilation", Alone, set<&Options::log_compilation, true>},
    {"-verbose:exceptions", Alone, set<&Options::log_exceptions, true>},

    {"-agentlib:", Valued, native_agent<false>},
    {"-agentpath:", Valued, native_agent<true>},
    {"-Xrun", Valued, native_agent<false, ':'>},
    {"-javaagent:", Valued, java_agent},
    {"-XX:StartFlightRecording", Valued, refuse_recording},
    {"DisableAttachMechanism", Switch, disable_attach},
    {"StartAttachListener", Switch, toggle<&Options::start_attach_listener>},
    {"EnableDynamicAgentLoading", Switch, toggle<&Options::allow_dynamic_agents>},
    {"UsePerfData", Switch, toggle<&Options::publish_counters>},
    {"PerfDisableSharedMem", Switch, disable_counters},

    // These tune HotSpot or its logs, or mean nothing to it either.
    {"--illegal-access=", Valued, ignore},
    {"-verbose:module", Alone, ignore},
    {"-Xshare:", Valued, ignore},
    {"-Xlog", Alone, ignore},
    {"-Xcheck:jni", Alone, ignore},
    {"-Xdebug", Alone, ignore},
    {"-Xnoagent", Alone, ignore},
    {"-Xnoclassgc", Alone, ignore},
    {"-Xmaxf", Valued, ignore},
    {"-Xminf", Valued, ignore},
    {"-Xmaxjitcodesize", Valued, ignore},
};

// What follows "-XX:+", "-XX:-" or "-XX:", up to any '='; empty for other options.
std::string_view flag_name(std::string_view argument) {
  if (!argument.starts_with("-XX:")) return {};
  argument.remove_prefix(4);
  if (argument.starts_with('+') || argument.starts_with('-')) return argument.substr(1);
  return argument.substr(0, argument.find('='));
}

bool matches(const Rule& rule, std::string_view argument, std::string_view& value) {
  switch (rule.form) {
    case Alone: return argument == rule.name;
    case Valued:
      value = argument.substr(std::min(rule.name.size(), argument.size()));
      return argument.starts_with(rule.name);
    case Switch:
      if (!argument.starts_with("-XX:+") && !argument.starts_with("-XX:-")) return false;
      value = argument.substr(4, 1);
      return flag_name(argument) == rule.name;
  }
  return false;
}

// The launcher passes these to every VM; they are not the user's options.
bool is_from_launcher(std::string_view argument) {
  return argument.starts_with("-Djava.class.path=") || argument.starts_with("-Dsun.java.command=") ||
         argument.starts_with("-Dsun.java.launcher");
}

std::string check_sizes(const Options& parsed) {
  if (parsed.max_heap != 0 && parsed.initial_heap > parsed.max_heap) {
    return "The initial heap size (-Xms) is larger than the maximum heap size (-Xmx)";
  }
  return "";
}

}  // namespace

std::string parse_options(std::span<const std::string> arguments, UnknownOptions unknown, Options& result) {
  bool lenient = std::find(arguments.begin(), arguments.end(), "-XX:+IgnoreUnrecognizedVMOptions") != arguments.end();
  for (const std::string& argument : arguments) {
    if (!is_from_launcher(argument)) result.vm_arguments.push_back(argument);
    std::string_view value;
    const Rule* rule = std::find_if(std::begin(kRules), std::end(kRules), [&](const Rule& candidate) {
      value = {};
      return matches(candidate, argument, value);
    });
    if (rule != std::end(kRules)) {
      if (Problem problem = rule->action(result, value)) return concat("Invalid option ", argument, ": ", problem);
      continue;
    }
    bool optional = unknown == UnknownOptions::Ignore && (argument.starts_with("-X") || argument.starts_with('_'));
    if (lenient || optional || is_hotspot_tuning_flag(flag_name(argument))) continue;
    return concat("Unrecognized option: ", argument);
  }
  return check_sizes(result);
}

std::string split_options(std::string_view text, std::vector<std::string>& arguments) {
  bool in_argument = false;
  char quote = 0;
  for (char c : text) {
    if (quote == 0 && std::string_view(" \t\r\n\f\v").find(c) != std::string_view::npos) {
      in_argument = false;
      continue;
    }
    if (!std::exchange(in_argument, true)) arguments.emplace_back();
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : char{0};
    } else {
      arguments.back() += c;
    }
  }
  return quote == 0 ? "" : "Unmatched quote";
}

const char* refusal_of(const AgentOption& agent) {
  bool is_debugger = agent.is_path ? agent.library.ends_with("libjdwp.so") : agent.library == "jdwp";
  return is_debugger ? "Ijen does not support debuggers" : nullptr;
}

void set_property(Options& target, std::string_view name, std::string_view value) {
  for (auto& property : target.properties) {
    if (property.first != name) continue;
    property.second = value;
    return;
  }
  target.properties.emplace_back(name, value);
}

const std::string* find_property(const Options& source, std::string_view name) {
  for (const auto& property : source.properties) {
    if (property.first == name) return &property.second;
  }
  return nullptr;
}

}  // namespace ijen

// Findings about whole methods and the whole run, and the choice among all findings.

#include "explain/findings.h"

#include <algorithm>

#include "base/text.h"
#include "explain/words.h"

namespace ijen::explain {
namespace {

// Less than this is a sample or two, which may be chance.
constexpr int64_t kLeastTime = 9'000'000;
// The parts of the processor time that are worth a finding: of a line, and of something that no line is to blame for.
constexpr int64_t kLineDivisor = 100, kRunDivisor = 8;
constexpr size_t kMostOfUser = 6, kMostFindings = 9;
constexpr uint32_t kManyDeoptimizations = 8;
constexpr size_t kManyLoaders = 10;

int64_t time_in(const Recording& recording, Activity activity) {
  return recording.profile.by_activity[static_cast<size_t>(activity)];
}

void find_slow_methods(Recording& recording, int64_t least, std::vector<Finding>& findings) {
  for (const auto& [method, history] : recording.compilations.histories) {
    int64_t time = recording.profile.time_of(method).unoptimized;
    if (time < least) continue;
    std::string name = recording.catalog[method].short_name();
    Ownership ownership = recording.catalog.ownership(method);
    if (!history.failure.empty()) {
      findings.push_back({"not-optimized", ownership, Place{method}, time, concat(name, " is never optimized"),
                          concat("The optimizer gave up: ", history.failure, '.'),
                          "Move its busy loops into small methods of their own."});
    } else if (history.deoptimizations >= kManyDeoptimizations) {
      findings.push_back({"deoptimization", ownership, Place{method}, time,
                          concat(name, " was deoptimized ", count_text(history.deoptimizations), " times"),
                          "Each time it did something new, it fell back to slower code until it was compiled again.",
                          "Move the parts that run in different phases of the program into methods of their own."});
    }
  }
}

void find_run_costs(const Recording& recording, int64_t least, std::vector<Finding>& findings) {
  auto add = [&](std::string_view kind, int64_t time, std::string title, std::string detail, std::string advice) {
    if (time >= least)
      findings.push_back({kind, Ownership::Jdk, {}, time, std::move(title), std::move(detail), std::move(advice)});
  };
  int64_t slow = time_in(recording, Activity::Interpreter) + time_in(recording, Activity::Baseline);
  int64_t compiling = time_in(recording, Activity::Compiler);
  add("warm-up", slow + compiling, "Warming up",
      concat("Code ran for ", duration_text(slow), " in the interpreter and the baseline tier, and compiling took ",
             duration_text(compiling), '.'),
      "This is paid once in each process, and more under -Xexplain, which uses no cached code. Give each process more "
      "work.");

  add("class-loading", recording.profile.class_loading, "Loading and verifying classes",
      concat("The program loaded ", count_text(recording.classes_loaded), " classes."),
      "Shorten the class path, and touch large libraries only when they are needed.");

  const MemoryHistory& memory = recording.memory;
  add("collection", recording.profile.unrequested_collections, "Collecting garbage",
      concat("There were ", count_text(memory.pauses.count()), " pauses, the longest of ",
             duration_text(memory.longest_pause),
             ". A pause takes as long as copying the objects that are still alive."),
      "Keep fewer objects alive, or give the heap more room with -Xms and -Xmn.");
}

void find_loader_leak(const Recording& recording, std::vector<Finding>& findings) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const Census::Loader*>> alike;
  for (const Census::Loader& loader : recording.memory.fullest.loaders) {
    if (!loader.chain.empty()) alike[{loader.type, loader.chain.front()}].push_back(&loader);
  }
  auto most =
      std::max_element(alike.begin(), alike.end(), [](auto& a, auto& b) { return a.second.size() < b.second.size(); });
  if (most == alike.end() || most->second.size() < kManyLoaders) return;
  uint64_t bytes = 0;
  for (const Census::Loader* loader : most->second) bytes += loader->metaspace_bytes;
  findings.push_back(
      {"loader-leak",
       Ownership::Program,
       {},
       0,
       concat("At least ", most->second.size(), " class loaders of one kind are still alive"),
       concat("Each is a ", simple_name(most->first.first), ", and together they hold ", size_text(bytes),
              " of metaspace. The references that keep them start at ", most->first.second, '.'),
       "If they are no longer needed, remove their objects from there, and their classes will be unloaded."});
}

}  // namespace

std::vector<Finding> find_findings(Recording& recording, Notes& notes) {
  int64_t least = std::max(kLeastTime, recording.processor_nanoseconds / kLineDivisor);
  std::vector<Finding> all = find_dear_lines(recording, notes, least);
  find_slow_methods(recording, least, all);
  find_run_costs(recording, std::max(kLeastTime, recording.processor_nanoseconds / kRunDivisor), all);
  find_loader_leak(recording, all);
  std::multimap<std::pair<Ownership, int64_t>, Finding*, std::greater<>> ranked;
  for (Finding& finding : all) ranked.emplace(std::pair(finding.ownership, finding.nanoseconds), &finding);
  std::vector<Finding> chosen;
  for (const auto& [rank, finding] : ranked) {
    if (chosen.size() < (rank.first == Ownership::Jdk ? kMostFindings : kMostOfUser) || finding->kind == "loader-leak")
      chosen.push_back(std::move(*finding));
  }
  return chosen;
}

}  // namespace ijen::explain

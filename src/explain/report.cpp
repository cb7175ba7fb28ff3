#include "explain/report.h"

#include "base/jdk_version.h"
#include "base/options.h"
#include "cache/cache.h"
#include "explain/report_writer.h"
#include "heap/log.h"
#include "heap/statistics.h"

namespace ijen::explain {
namespace {

constexpr int kFormat = 1;
constexpr size_t kMostFlameNodes = 8000;
constexpr std::string_view kWorkNames[kWorkCount] = {
    "", "loading", "verifying", "initializing", "linking-calls", "baseline-compiling", "collecting"};

}  // namespace

std::string_view name_of(Ownership ownership) {
  return ownership == Ownership::Own ? "own" : ownership == Ownership::Program ? "program" : "jdk";
}

void ReportWriter::write_activities(const TimeByActivity& times) {
  json_.object("by_activity", [&] {
    for (size_t i = 0; i < kActivityCount; ++i) {
      if (times[i] != 0) json_.milliseconds(kActivityNames[i], times[i]);
    }
  });
}

// Reports get passed around, so the program's arguments and the properties, which may be secrets, stay out.
void ReportWriter::write_run() {
  json_.field("program", catalog_.sources.program());
  json_.field("vm_version", IJEN_VERSION);
  json_.field("jdk_version", jdk_version.feature);
  json_.array("options", [&] {
    for (const std::string& option : options.vm_arguments) {
      if (option.starts_with("-X") && !option.starts_with("-Xexplain")) json_.value(option);
    }
  });
  write_moment("elapsed_ms", recording_.end);
  json_.milliseconds("processor_ms", recording_.processor_nanoseconds);
  json_.field("samples", recording_.profile.samples);
  write_activities(recording_.profile.by_activity);
}

void ReportWriter::write_finding(const Finding& finding) {
  json_.field("kind", finding.kind);
  json_.field("owner", name_of(finding.ownership));
  json_.milliseconds("ms", finding.nanoseconds);
  json_.field("title", finding.title);
  json_.field("detail", finding.detail);
  json_.field("advice", finding.advice);
  if (finding.place) json_.object("place", [&] { write_place(*finding.place); });
}

void ReportWriter::write_flame() {
  Flame& flame = recording_.profile.flame;
  flame.prune(kMostFlameNodes);
  json_.objects("flame", std::span(flame.nodes()).subspan(1), [&](const Flame::Node& node) {
    if (node.parent != 0) json_.field("parent", node.parent - 1);
    json_.field("method", index_of(node.method));
    write_activities(node.by_activity);
  });
}

void ReportWriter::write_timeline() {
  auto write_events = [&](std::string_view name, const auto& series, std::string_view outcome_name) {
    json_.object(name, [&] {
      json_.field("count", series.count());
      json_.objects("events", series.items(), [&](const Compilations::Event& event) {
        write_moment("at_ms", event.start);
        if (event.nanoseconds != 0) json_.milliseconds("ms", event.nanoseconds);
        if (event.bytes != 0) json_.field("bytes", event.bytes);
        if (!event.outcome.empty()) json_.field(outcome_name, event.outcome);
        event.place.bci >= 0 ? write_place(event.place) : json_.field("method", index_of(event.place.method));
      });
    });
  };
  write_events("baseline", recording_.compilations.baseline_events, "outcome");
  write_events("optimizer", recording_.compilations.optimizer_events, "outcome");
  write_events("deoptimizations", recording_.compilations.setback_events, "reason");
}

void ReportWriter::write_level(const MemoryHistory::Level& level) {
  write_moment("at_ms", level.time);
  json_.field("eden", level.eden);
  json_.field("survivor", level.survivor);
  json_.field("old", level.old);
  json_.field("metaspace", level.metaspace);
}

void ReportWriter::write_memory() {
  const MemoryHistory& memory = recording_.memory;
  json_.field("heap_limit", heap_usage().maximum);
  json_.field("heap_peak", memory.peak);
  json_.field("allocated", recording_.profile.allocated_bytes);
  json_.field("pause_count", memory.pauses.count());
  json_.milliseconds("paused_ms", memory.paused);
  json_.milliseconds("longest_pause_ms", memory.longest_pause);
  json_.objects("levels", memory.levels.items(), [&](const MemoryHistory::Level& level) { write_level(level); });
  json_.objects("pauses", memory.pauses.items(), [&](const MemoryHistory::Pause& pause) {
    json_.field("extent", pause.extent == Extent::Young ? "young" : "full");
    json_.field("cause", cause_name(pause.cause));
    json_.object("before", [&] { write_level(pause.before); });
    json_.object("after", [&] { write_level(pause.after); });
  });
  const Census& census = memory.fullest;
  json_.object("census", [&] {
    write_moment("at_ms", std::min(census.time, recording_.end));
    json_.field("objects", census.objects);
    json_.field("bytes", census.bytes);
    json_.field("estimate", census.is_estimate);
    json_.objects("classes", census.classes, [&](const Census::Population& population) {
      json_.field("name", population.type);
      json_.field("objects", population.objects);
      json_.field("bytes", population.bytes);
    });
  });
  json_.field("classes_unloaded", recording_.classes_unloaded);
  json_.objects("loaders", census.loaders, [&](const Census::Loader& loader) {
    json_.field("name", loader.name);
    json_.field("class", loader.type);
    json_.field("count", loader.count);
    json_.field("classes", loader.classes);
    json_.field("metaspace", loader.metaspace_bytes);
    json_.field("permanent", loader.is_permanent);
    json_.array("chain", [&] {
      for (const std::string& step : loader.chain) json_.value(step);
    });
  });
}

void ReportWriter::write_start_up() {
  const StartUp& start_up = recording_.start_up;
  bool has_begun = start_up.program_start != 0;
  int64_t end = has_begun ? start_up.program_start : recording_.end;
  write_moment("ms", end);
  json_.objects("phases", start_up.phases, [&](const StartUp::Phase& phase) {
    json_.field("name", phase.name);
    json_.milliseconds("ms", (&phase != &start_up.phases.back() ? (&phase)[1].start : end) - phase.start);
  });
  json_.field("classes_before_main", has_begun ? start_up.classes_before_program : recording_.classes_loaded);
  json_.field("classes", recording_.classes_loaded);
  json_.array("work", [&] {
    for (size_t i = 1; i < kWorkCount; ++i) {
      json_.object([&] {
        json_.field("name", kWorkNames[i]);
        json_.milliseconds("before_main_ms", (has_begun ? start_up.work_before_program : start_up.work)[i]);
        json_.milliseconds("ms", start_up.work[i]);
      });
    }
  });
  json_.array("cache", [&] {
    for (const std::string& sentence : cache::describe()) json_.value(sentence);
  });
  json_.objects("initializers", start_up.slowest_initializers, [&](const StartUp::Initializer& initializer) {
    json_.field("class", initializer.type);
    json_.milliseconds("ms", initializer.nanoseconds);
  });
}

std::string ReportWriter::write(std::span<const Finding> findings) {
  json_.object([&] {
    json_.field("format", kFormat);
    json_.object("run", [&] { write_run(); });
    json_.objects("findings", findings, [&](const Finding& finding) { write_finding(finding); });
    write_flame();
    json_.object("timeline", [&] { write_timeline(); });
    json_.object("memory", [&] { write_memory(); });
    json_.object("start_up", [&] { write_start_up(); });
    write_details(findings);
    write_methods();
    write_files();
  });
  return json_.text() + '\n';
}

std::string report_json(Recording& recording, Notes& notes, std::span<const Finding> findings) {
  return ReportWriter(recording, notes).write(findings);
}

}  // namespace ijen::explain

#pragma once

#include "explain/findings.h"
#include "explain/json.h"

namespace ijen::explain {

// report.cpp writes the sections about the run, and report_code.cpp those about its methods and their source.
class ReportWriter {
 public:
  ReportWriter(Recording& recording, Notes& notes)
      : recording_(recording), catalog_(recording.catalog), notes_(notes) {}

  std::string write(std::span<const Finding> findings);

 private:
  struct Excerpt {
    size_t index;
    std::vector<std::pair<int, int>> line_ranges;
  };

  void write_moment(std::string_view name, int64_t time) {
    json_.milliseconds(name, time - recording_.start_up.process_start());
  }
  void write_activities(const TimeByActivity& times);
  void write_run();
  void write_finding(const Finding& finding);
  void write_flame();
  void write_timeline();
  void write_level(const MemoryHistory::Level& level);
  void write_memory();
  void write_start_up();

  size_t index_of(MethodId method);  // In the report's table, which holds only the methods that it mentions.
  void write_place(Place place);
  std::vector<MethodId> choose_methods(std::span<const Finding> findings);
  void write_note(MethodId method, const Note& note);
  void write_code(MethodId method, const Listing& listing);
  void write_details(std::span<const Finding> findings);
  void write_methods();
  void write_files();

  Recording& recording_;
  Catalog& catalog_;
  Notes& notes_;
  Json json_;
  std::unordered_map<MethodId, size_t> indexes_;
  std::vector<MethodId> mentioned_;
  std::unordered_map<const SourceFile*, Excerpt> excerpts_;
  std::vector<SourceFile*> files_;
};

std::string_view name_of(Ownership ownership);

}  // namespace ijen::explain

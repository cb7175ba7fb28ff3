#include <algorithm>
#include <set>

#include "base/bits.h"
#include "explain/report_writer.h"
#include "runtime/method.h"

namespace ijen::explain {
namespace {

// The report as a whole stays under 10 MB: methods are described, and then sources quoted, only up to these sizes.
constexpr size_t kBytesWithDetails = 6 * kMegabyte, kBytesWithSources = 9 * kMegabyte;
constexpr size_t kMostLibraryMethods = 150, kMostRoots = 4;
constexpr size_t kMostCopies = 2;  // Of one method, in different loaders.
constexpr int kLinesBeforeMethod = 3;
// A method's own time says more of it than that of its callees does.
constexpr int64_t kCalleeDiscount = 20;

}  // namespace

size_t ReportWriter::index_of(MethodId method) {
  auto [entry, is_new] = indexes_.try_emplace(method, mentioned_.size());
  if (is_new) mentioned_.push_back(method);
  return entry->second;
}

void ReportWriter::write_place(Place place) {
  json_.field("method", index_of(place.method));
  json_.field("bci", place.bci);
  json_.field("line", catalog_.line_of(place));
}

// Those of the findings, all of the user's classes that the VM has had to do with, and the library's hottest.
std::vector<MethodId> ReportWriter::choose_methods(std::span<const Finding> findings) {
  for (MethodId id = 0, count = catalog_.size(); id < count; ++id) {
    const Method* live = catalog_[id].live;
    if (live == nullptr || catalog_.ownership(id) != Ownership::Own) continue;
    for (const Method& sibling : live->holder->methods) catalog_.id_of(sibling);
  }
  std::multimap<std::pair<bool, int64_t>, MethodId, std::greater<>> ranked;
  for (MethodId id = 0; id < catalog_.size(); ++id) {
    Profile::Time time = recording_.profile.time_of(id);
    Ownership ownership = catalog_.ownership(id);
    if (ownership == Ownership::Own || time.total != 0 || (ownership == Ownership::Program && catalog_[id].is_wanted)) {
      ranked.emplace(std::pair(ownership == Ownership::Own, time.self + time.total / kCalleeDiscount), id);
    }
  }
  std::vector<MethodId> chosen;
  for (const Finding& finding : findings) {
    if (finding.place) chosen.push_back(finding.place->method);
  }
  size_t of_library = 0;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, size_t> copies;
  for (const auto& [rank, id] : ranked) {
    if (++copies[{catalog_[id].holder, catalog_[id].name, catalog_[id].descriptor}] > kMostCopies) continue;
    if (rank.first || ++of_library <= kMostLibraryMethods) chosen.push_back(id);
  }
  return chosen;
}

void ReportWriter::write_note(MethodId method, const Note& note) {
  json_.field("bci", note.bci);
  json_.field("line", catalog_.line_of({method, note.bci}));
  json_.field("kind", note.kind);
  json_.field("state", note.state);
  if (!note.subject.empty()) json_.field("subject", note.subject);
  if (!note.reason.empty()) json_.field("reason", note.reason);
  if (note.kind == "call") json_.field("callee", index_of(note.callee));
  if (note.inside) json_.object("inside", [&] { write_place(*note.inside); });
  if (note.escape) json_.object("escapes_at", [&] { write_place(*note.escape); });
  if (!note.escape_route.empty()) json_.field("escapes_through", note.escape_route);
  if (note.count != 0) json_.field("count", note.count);
  if (note.bytes != 0) json_.field("bytes", note.bytes);
  if (note.kind == "handler") json_.field("frames_unwound", note.frames_unwound);
  if (!note.compiled_into.empty()) {
    json_.array("compiled_into", [&] {
      for (MethodId root : std::span(note.compiled_into).first(std::min(note.compiled_into.size(), kMostRoots)))
        json_.value(index_of(root));
    });
    json_.milliseconds("compiled_ms", note.weight);
  }
  if (!note.shares.empty()) {
    json_.objects("seen", note.shares, [&](const Share& share) {
      json_.field("name", share.name);
      json_.field("count", share.count);
    });
  }
  if (!note.calls.empty()) {
    json_.objects("calls", note.calls, [&](Note::Call call) {
      json_.field("depth", call.depth);
      json_.field("method", index_of(call.choice->callee));
      json_.field("state", state_of(call.choice->verdict));
      if (call.choice->verdict == ir::Verdict::NotInlined) json_.field("reason", call.choice->reason);
    });
  }
}

void ReportWriter::write_code(MethodId method, const Listing& listing) {
  json_.field("method", index_of(method));
  json_.objects("bytecode", listing.rows, [&](const Listing::Row& row) {
    json_.field("bci", row.bci);
    json_.field("line", row.line);
    json_.field("text", row.text);
    Profile::Time time = recording_.profile.time_of(Place{method, row.bci});
    if (time.self != 0) json_.milliseconds("self_ms", time.self);
    if (time.total != 0) json_.milliseconds("ms", time.total);
  });
  json_.objects("exception_table", listing.handlers, [&](const Listing::Catch& row) {
    json_.field("from", row.from);
    json_.field("to", row.to);
    json_.field("target", row.target);
    if (!row.type.empty()) json_.field("class", row.type);
  });
  json_.objects("notes", notes_.of(method), [&](const Note& note) { write_note(method, note); });
}

void ReportWriter::write_details(std::span<const Finding> findings) {
  std::set<MethodId> written;
  json_.array("code", [&] {
    for (MethodId method : choose_methods(findings)) {
      if (json_.text().size() > kBytesWithDetails) break;
      const Listing* listing = catalog_.listing(method);
      if (listing == nullptr || listing->rows.empty() || !written.insert(method).second) continue;
      json_.object([&] { write_code(method, *listing); });
      SourceFile* file = catalog_[method].file;
      if (file == nullptr) continue;
      auto [excerpt, is_new] = excerpts_.try_emplace(file, Excerpt{files_.size()});
      if (is_new) files_.push_back(file);
      auto [first, last] = std::minmax_element(listing->rows.begin(), listing->rows.end(),
                                               [](auto& a, auto& b) { return a.line < b.line; });
      excerpt->second.line_ranges.emplace_back(first->line - kLinesBeforeMethod, last->line + 1);
    }
  });
}

void ReportWriter::write_methods() {
  json_.objects("methods", mentioned_, [&](MethodId id) {
    const MethodRecord& record = catalog_[id];
    json_.field("name", record.name);
    if (record.holder.empty()) return;
    json_.field("class", record.holder);
    json_.field("descriptor", record.descriptor);
    json_.field("owner", name_of(catalog_.ownership(id)));
    if (auto excerpt = excerpts_.find(record.file); excerpt != excerpts_.end())
      json_.field("file", excerpt->second.index);
    Profile::Time time = recording_.profile.time_of(id);
    if (time.self != 0) json_.milliseconds("self_ms", time.self);
    if (time.total != 0) json_.milliseconds("ms", time.total);
  });
}

// The user's files are quoted whole, and a library's only around the methods that are described.
void ReportWriter::write_files() {
  json_.objects("files", files_, [&](SourceFile* file) {
    catalog_.sources.seek_everywhere(*file);
    json_.field("path", file->path);
    std::vector<std::string_view> lines = file->lines();
    std::vector<bool> is_quoted(lines.size() + 1, file->is_in_folder);
    size_t bytes = file->is_in_folder ? file->text.size() : 0;
    for (auto [first, last] : excerpts_[file].line_ranges) {
      for (int line = std::max(first, 1); line <= std::min<int>(last, lines.size()); ++line) {
        if (!is_quoted[line]) bytes += lines[line - 1].size();
        is_quoted[line] = true;
      }
    }
    if (json_.text().size() + bytes > kBytesWithSources) lines.clear();
    json_.array("excerpts", [&] {
      for (size_t line = 1; line <= lines.size(); ++line) {
        if (!is_quoted[line]) continue;
        json_.object([&] {
          json_.field("first_line", line);
          json_.array("lines", [&] {
            for (; line <= lines.size() && is_quoted[line]; ++line) json_.value(lines[line - 1]);
          });
        });
      }
    });
  });
}

}  // namespace ijen::explain

// The few lines that go to the terminal.

#include <algorithm>

#include "base/text.h"
#include "explain/report.h"
#include "explain/words.h"

namespace ijen::explain {
namespace {

constexpr size_t kMostFindings = 5, kWidth = 100, kIndent = 6;

// Names and source lines are the program's, and a terminal would obey their control characters.
std::string printable(std::string_view text) {
  std::string clean;
  while (!text.empty()) {
    char32_t character = take_character(text);
    bool is_control = character < ' ' || (character >= 0x7F && character < 0xA0);
    append_utf8(clean, character == '\t' ? U' ' : is_control ? U'?' : character);
  }
  return clean;
}

std::string paragraph(std::string_view words) {
  std::string clean = printable(words), text;
  for (std::string_view rest = clean; !rest.empty();) {
    size_t end = rest.size() + kIndent <= kWidth ? rest.size() : rest.rfind(' ', kWidth - kIndent);
    end = std::min({end, rest.size()});
    text += concat(std::string(kIndent, ' '), rest.substr(0, end), '\n');
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return text;
}

std::string quotation(Catalog& catalog, Place place) {
  SourceFile* file = catalog[place.method].file;
  if (file == nullptr) return "";
  std::vector<std::string_view> lines = file->lines();
  size_t index = catalog.line_of(place) - 1;
  if (index >= lines.size()) return "";
  std::string_view line = lines[index];
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return concat(std::string(kIndent, ' '), "| ", printable(line.substr(0, kWidth - kIndent)), '\n');
}

}  // namespace

std::string summary_text(Recording& recording, std::span<const Finding> findings) {
  auto whole = static_cast<double>(recording.processor_nanoseconds);
  std::string text = concat("\nIjen explains ", printable(recording.catalog.sources.program()), ": ",
                            duration_text(recording.end - recording.start_up.process_start()), ", with ",
                            duration_text(recording.processor_nanoseconds), " of processor time\n");
  std::string shares;
  for (size_t i = 0; i < kActivityCount; ++i) {
    std::string share = share_text(static_cast<double>(recording.profile.by_activity[i]), whole);
    if (share != "0%") shares += concat(shares.empty() ? "" : ", ", kActivityNames[i], ' ', share);
  }
  text += paragraph(shares);
  for (const Finding& finding : findings.first(std::min(findings.size(), kMostFindings))) {
    std::string share = finding.nanoseconds != 0 ? share_text(static_cast<double>(finding.nanoseconds), whole) : "";
    share.insert(0, kIndent - 2 - std::min(share.size(), kIndent - 2), ' ');
    std::string location = finding.place ? concat(" (", recording.catalog.location(*finding.place), ')') : "";
    text += concat('\n', share, "  ", printable(finding.title + location), '\n',
                   finding.place ? quotation(recording.catalog, *finding.place) : "", paragraph(finding.detail),
                   paragraph(finding.advice));
  }
  return text + (findings.empty() ? paragraph("Nothing took long enough to be worth a finding.") : "");
}

}  // namespace ijen::explain

#include "explain/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/options.h"
#include "base/text.h"
#include "explain/report.h"

namespace ijen::explain {
namespace {

std::string refusal(const std::string& path) {
  return concat("Cannot write the report '", path, "': ", std::strerror(errno));
}

}  // namespace

std::string Output::open() {
  for (std::string path : options.explain_paths) {
    if (size_t place = path.find("%p"); place != std::string::npos) path.replace(place, 2, concat(getpid()));
    // An earlier report stays as it is until there is a new one.
    int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    std::FILE* stream = file >= 0 ? fdopen(file, "w") : nullptr;
    if (stream == nullptr) return refusal(path);
    files_.push_back({path, stream});
  }
  return "";
}

void Output::write(Recording& recording) {
  Notes notes(recording);
  std::vector<Finding> findings = find_findings(recording, notes);
  std::string summary = summary_text(recording, findings);
  std::string json = files_.empty() ? "" : report_json(recording, notes, findings);
  for (const File& file : files_) {
    std::string content = file.path.ends_with(".html") ? report_page(json) : json;
    // Emptying the file first would make ext4 wait for the disk when it is closed.
    bool is_written = std::fwrite(content.data(), 1, content.size(), file.stream) == content.size() &&
                      (ftruncate(fileno(file.stream), std::ssize(content)) == 0 || errno == EINVAL);
    is_written = std::fclose(file.stream) == 0 && is_written;
    summary += concat('\n', is_written ? concat("The report is in ", file.path) : refusal(file.path));
  }
  std::fputs(concat(summary, files_.empty() ? "" : "\n").c_str(), stderr);
}

}  // namespace ijen::explain

#include "explain/sources.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/bits.h"
#include "base/option_parser.h"
#include "base/options.h"
#include "base/text.h"
#include "explain/words.h"

namespace ijen::explain {
namespace {

constexpr size_t kLargestFile = kMegabyte;
// Each takes a file descriptor, and a report is not worth opening thousands.
constexpr size_t kMostArchives = 200;
// Relative to where classes or jars are put by hand, by Maven and by Gradle.
constexpr std::string_view kBesideClasses[] = {
    "", "/../src", "/../src/main/java", "/../../src/main/java", "/../../src/test/java", "/../../../../src/main/java"};
constexpr std::string_view kInWorkingDirectory[] = {".", "src", "src/main/java"};

std::string_view property(std::string_view name) {
  const std::string* value = find_property(options, name);
  return value != nullptr ? *value : std::string_view();
}

template <class Visit>
void for_each_part(std::string_view paths, const Visit& visit) {
  while (!paths.empty()) {
    size_t end = std::min(paths.find(':'), paths.size());
    if (end != 0) visit(paths.substr(0, end));
    paths.remove_prefix(std::min(end + 1, paths.size()));
  }
}

bool is_a(mode_t type, const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == type;
}

std::string_view folder_of(std::string_view path) {
  size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : path.substr(0, slash);
}

// A class file may name anything as its source, and the report must not quote just any file.
bool is_source_name(std::string_view name) {
  constexpr std::string_view kEndings[] = {".java", ".kt", ".scala", ".groovy", ".clj"};
  return std::any_of(std::begin(kEndings), std::end(kEndings), [&](auto ending) { return name.ends_with(ending); }) &&
         name.find('\0') == std::string_view::npos;
}

// take_character reads UTF-8 and Latin-1. A byte-order mark says whether it is UTF-16 instead.
std::string decoded(const std::vector<uint8_t>& bytes) {
  std::string text(bytes.begin(), bytes.end());
  bool is_big_endian = text.starts_with("\xFE\xFF");
  if (!is_big_endian && !text.starts_with("\xFF\xFE")) return text.erase(0, text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  text.clear();
  for (size_t i = 2; i + 1 < bytes.size(); i += 2) {
    append_utf8(text, is_big_endian ? read_u16(&bytes[i]) : __builtin_bswap16(read_u16(&bytes[i])));
  }
  return text;
}

bool read(PathEntry& place, const std::string& path, SourceFile& file) {
  std::vector<uint8_t> bytes;
  if (!is_source_name(path) || !place.read(path, bytes) || bytes.size() > kLargestFile) return false;
  file.text = decoded(bytes);
  file.found_in = place.path();
  return true;
}

// The command is the program and its arguments with spaces between, and the program's path may have spaces too.
std::string_view program_in(std::string_view command) {
  for (std::string_view ending : {".jar", ".java"}) {
    size_t end = command.find(ending);
    std::string_view path = command.substr(0, end == std::string_view::npos ? 0 : end + ending.size());
    if (is_a(S_IFREG, std::string(path))) return path;
  }
  return command.substr(0, command.find(' '));
}

}  // namespace

// JLS 3.4: a line ends with LF, CR or both.
std::vector<std::string_view> SourceFile::lines() const {
  std::vector<std::string_view> found;
  for (std::string_view rest = text; !rest.empty();) {
    size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    found.push_back(rest.substr(0, end));
    rest.remove_prefix(std::min(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1), rest.size()));
  }
  return found;
}

Sources::Sources() : jdk_("", options.java_home + "/lib/src.zip") {
  std::string_view command = property("sun.java.command");
  is_run_from_source_ = command.starts_with("jdk.compiler/com.sun.tools.javac.launcher.");
  if (is_run_from_source_) command.remove_prefix(command.find(' ') + 1);
  program_ = program_in(command);

  for_each_part(options.explain_sources, [&](std::string_view path) {
    (is_a(S_IFDIR, std::string(path)) ? folders_ : archives_).emplace_back("", path);
  });
  if (is_run_from_source_) folders_.emplace_back("", folder_of(program_));
  for_each_part(property("java.class.path"), [&](std::string_view entry) { add_beside(entry); });
  for_each_part(property("jdk.module.path"), [&](std::string_view entry) { add_beside(entry); });
  for (std::string_view path : kInWorkingDirectory) folders_.emplace_back("", path);
}

void Sources::add_beside(std::string_view class_path_entry) {
  std::string_view folder = class_path_entry;
  if (class_path_entry.ends_with(".jar")) {
    if (archives_.size() >= kMostArchives) return;
    folder = folder_of(class_path_entry);
    archives_.emplace_back("", concat(class_path_entry.substr(0, class_path_entry.size() - 4), "-sources.jar"));
    archives_.emplace_back("", class_path_entry);
  }
  for (std::string_view way : kBesideClasses) {
    std::string path = concat(folder, way);
    bool is_known = std::any_of(folders_.begin(), folders_.end(), [&](auto& known) { return known.path() == path; });
    if (!is_known && is_a(S_IFDIR, path)) folders_.emplace_back("", path);
  }
}

void Sources::seek_in_folders(SourceFile& file) {
  if (std::exchange(file.was_sought, true) || file.is_jdk) return;
  // The file that the command names need not lie in its package's folder.
  if (PathEntry beside("", folder_of(program_));
      is_run_from_source_ && concat('/', program_).ends_with(concat('/', file.name()))) {
    file.is_in_folder = read(beside, std::string(file.name()), file);
  }
  for (PathEntry& folder : folders_) {
    file.is_in_folder = file.is_in_folder || read(folder, file.path, file) ||
                        (!file.module.empty() && read(folder, concat(file.module, '/', file.path), file));
  }
}

void Sources::seek_everywhere(SourceFile& file) {
  seek_in_folders(file);
  if (!file.found_in.empty()) return;
  if (file.is_jdk) {
    read(jdk_, concat(file.module, '/', file.path), file);
    return;
  }
  for (PathEntry& archive : archives_) {
    if (read(archive, file.path, file)) return;
  }
}

}  // namespace ijen::explain

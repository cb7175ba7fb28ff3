#include "launcher/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/text.h"

namespace ijen {

void fail(std::string_view message) {
  std::fprintf(stderr, "ijen: %.*s\n", static_cast<int>(message.size()), message.data());
  std::exit(1);
}

void fail_with_errno(std::string_view action, std::string_view path) {
  const char* reason = std::strerror(errno);
  fail(concat("cannot ", action, " ", path, ": ", reason));
}

std::optional<std::string> read_file(const std::string& path) {
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  std::string contents;
  char buffer[4096];
  ssize_t count = 0;
  while ((count = read(file, buffer, sizeof buffer)) > 0) contents.append(buffer, count);
  close(file);
  return count == 0 ? std::optional(std::move(contents)) : std::nullopt;
}

std::optional<std::string> real_path(const std::string& path) {
  char buffer[PATH_MAX];
  if (realpath(path.c_str(), buffer) == nullptr) return std::nullopt;
  return buffer;
}

bool is_same_file(const std::string& first, const std::string& second) {
  struct stat a {};
  struct stat b {};
  return stat(first.c_str(), &a) == 0 && stat(second.c_str(), &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

std::string parent_of(std::string_view path, int levels) {
  for (; levels > 0; --levels) path = path.substr(0, path.rfind('/'));
  return std::string(path);
}

std::vector<std::string> list_directory(const std::string& path) {
  DIR* directory = opendir(path.c_str());
  if (directory == nullptr) fail_with_errno("list", path);
  std::vector<std::string> names;
  while (const dirent* entry = readdir(directory)) {
    std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  closedir(directory);
  return names;
}

void make_directories(const std::string& path) {
  auto made = [&] { return mkdir(path.c_str(), 0755) == 0 || errno == EEXIST; };
  if (made()) return;
  if (errno == ENOENT && parent_of(path) != path) make_directories(parent_of(path));
  if (!made()) fail_with_errno("create", path);
}

void write_file(const std::string& path, std::string_view contents, unsigned mode) {
  unlink(path.c_str());
  int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file < 0) fail_with_errno("create", path);
  while (!contents.empty()) {
    ssize_t count = write(file, contents.data(), contents.size());
    if (count < 0) fail_with_errno("write", path);
    contents.remove_prefix(count);
  }
  if (close(file) != 0) fail_with_errno("write", path);
}

void make_link(const std::string& path, const std::string& target) {
  unlink(path.c_str());
  if (symlink(target.c_str(), path.c_str()) != 0) fail_with_errno("create", path);
}

void remove_tree(const std::string& path) {
  auto remove_entry = [](const char* entry, const struct stat*, int, FTW*) { return std::remove(entry); };
  nftw(path.c_str(), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

}  // namespace ijen

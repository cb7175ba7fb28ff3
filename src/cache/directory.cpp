#include "cache/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <map>

#include "base/clock.h"
#include "base/options.h"
#include "base/text.h"
#include "base/user_cache.h"

namespace ijen::cache {
namespace {

constexpr std::string_view kImage = ".image", kStamp = ".checked", kUnfinished = ".new";

struct Stamp {
  uint64_t device = 0, inode = 0;
  int64_t size = 0, changed = 0;
  int64_t checked = 0;

  static Stamp of(const struct stat& status) {
    return {status.st_dev, status.st_ino, status.st_size, nanoseconds_of(status.st_ctim), read_clock(CLOCK_REALTIME)};
  }

  bool is_vouched_for_by(const File& file) const {
    Stamp stored;
    if (!file || !file.read(&stored, sizeof stored, 0) || stored.checked < checked - read_clock(CLOCK_BOOTTIME))
      return false;
    return stored.device == device && stored.inode == inode && stored.size == size && stored.changed == changed;
  }

  bool write_to(const File& file) const {
    return file && may_write_files() && pwrite(file.descriptor(), this, sizeof *this, 0) == sizeof *this;
  }

  static bool may_write_files() {
    rlimit largest_file{};
    return getrlimit(RLIMIT_FSIZE, &largest_file) == 0 && largest_file.rlim_cur >= sizeof(Stamp);
  }
};

bool is_writing() { return options.cache_use == CacheUse::ReadAndWrite; }

// Root can change the VM as well, so an image that it has prepared for others is no risk.
bool is_private(const struct stat& status) {
  bool is_own = status.st_uid == geteuid() || (status.st_uid == 0 && options.cache_use == CacheUse::Read);
  return is_own && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

Directory Directory::of_user() {
  return {options.cache_directory.empty() ? user_cache_directory() : options.cache_directory, true};
}

bool Directory::open() {
  if (directory_) return true;
  File directory(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat status {};
  problem_ = "there is none yet";
  if (!directory || fstat(directory.descriptor(), &status) != 0) return false;
  problem_ = "another user owns the directory or can write to it";
  if (is_private_ && !is_private(status)) return false;
  directory_ = std::move(directory);
  return true;
}

bool Directory::create() {
  for (size_t end = 0; end != std::string::npos;) {
    end = path_.find('/', end + 1);
    mkdir(path_.substr(0, end).c_str(), S_IRWXU);
  }
  return open();
}

File Directory::open_file(const std::string& name, int flags) const {
  mode_t mode = is_private_ ? S_IRUSR | S_IWUSR : S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH;
  return File(openat(directory_.descriptor(), name.c_str(), flags | O_CLOEXEC | O_NONBLOCK, mode));
}

OpenedImage Directory::open_intact(const std::string& name, Directory* for_stamp) {
  if (!open()) return {.problem = problem_};
  File file = open_file(concat(name, kImage), O_RDONLY);
  struct stat status {};
  if (!file || fstat(file.descriptor(), &status) != 0) return {.problem = "there is none yet"};
  if (is_private_ && !is_private(status)) return {.problem = "another user owns it or can write to it"};

  Stamp stamp = Stamp::of(status);
  std::string stamp_name = concat(name, kStamp);
  File stamp_file = open_file(stamp_name, O_RDONLY);
  bool is_vouched_for = stamp.is_vouched_for_by(stamp_file);
  if (is_vouched_for && is_private_ && is_writing()) futimens(stamp_file.descriptor(), nullptr);
  std::string borrowed_name = concat(name, '-', status.st_ino, kStamp);
  if (!is_vouched_for && for_stamp != nullptr && for_stamp->open())
    is_vouched_for = stamp.is_vouched_for_by(for_stamp->open_file(borrowed_name, O_RDONLY));
  if (!is_vouched_for) {
    if (!has_right_checksum(file, status.st_size)) return {.problem = "it is damaged"};
    if (is_writing() && !stamp.write_to(open_file(stamp_name, O_WRONLY | O_CREAT)) && for_stamp != nullptr &&
        for_stamp->create()) {
      stamp.write_to(for_stamp->open_file(borrowed_name, O_WRONLY | O_CREAT));
    }
  }
  return {std::move(file), static_cast<size_t>(status.st_size)};
}

bool Directory::replace(const std::string& name, FunctionRef<bool(const File&)> write) {
  if (!create()) return false;
  File stamp_file = open_file(concat(name, kStamp), O_WRONLY | O_CREAT);
  if (!stamp_file || flock(stamp_file.descriptor(), LOCK_EX | LOCK_NB) != 0) return false;
  int directory = directory_.descriptor();
  std::string unfinished = concat(name, kUnfinished), finished = concat(name, kImage);
  unlinkat(directory, unfinished.c_str(), 0);
  File file = open_file(unfinished, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return false;
  if (!write(file)) {
    unlinkat(directory, unfinished.c_str(), 0);
    return false;
  }
  // Renaming over a file makes ext4 write the new one out at once, which derived data does not deserve.
  unlinkat(directory, finished.c_str(), 0);
  struct stat status {};
  return renameat(directory, unfinished.c_str(), directory, finished.c_str()) == 0 &&
         fstat(file.descriptor(), &status) == 0 && Stamp::of(status).write_to(stamp_file);
}

void Directory::remove(const std::string& name) {
  if (!open()) return;
  for (std::string_view ending : {kImage, kStamp, kUnfinished})
    unlinkat(directory_.descriptor(), concat(name, ending).c_str(), 0);
}

std::vector<Directory::Entry> Directory::entries() {
  std::map<std::string, Entry> by_name;
  DIR* listing = open() ? opendir(path_.c_str()) : nullptr;
  if (listing == nullptr) return {};
  while (const dirent* item = readdir(listing)) {
    std::string_view file = item->d_name;
    std::string_view name = file.substr(0, file.rfind('.')), ending = file.substr(name.size());
    // The directory may be one that the user keeps other things in.
    bool is_ours = (name.starts_with("ijen-") || name.starts_with("base-")) &&
                   (ending == kImage || ending == kStamp || ending == kUnfinished);
    struct stat status {};
    if (!is_ours || fstatat(directory_.descriptor(), item->d_name, &status, 0) != 0) continue;
    Entry& entry = by_name[std::string(name)];
    entry.name = name;
    entry.bytes += status.st_size;
    entry.last_use = std::max(entry.last_use, nanoseconds_of(status.st_mtim));
  }
  closedir(listing);
  std::vector<Entry> sorted;
  sorted.reserve(by_name.size());
  for (const auto& named : by_name) sorted.push_back(named.second);
  std::ranges::sort(sorted, std::greater(), &Entry::last_use);
  return sorted;
}

void Directory::trim_to(size_t bytes) {
  size_t total = 0;
  for (const Entry& entry : entries()) {
    // One that could never fit must not push out the others.
    if (entry.bytes <= bytes) total += entry.bytes;
    if (entry.bytes > bytes || total > bytes) remove(entry.name);
  }
}

void Directory::print_contents() {
  size_t total = 0;
  std::printf("%-16s  %9s  %7s  %7s  %s\n", "Last used", "Size", "Classes", "Methods", "Program");
  for (const Entry& entry : entries()) {
    File file = open_file(concat(entry.name, kImage), O_RDONLY);
    struct stat status {};
    total += entry.bytes;
    if (!file || fstat(file.descriptor(), &status) != 0) continue;
    ImageFooter footer{};
    if (has_right_checksum(file, status.st_size)) footer = read_footer(file, status.st_size).value_or(footer);
    std::string program(footer.program, strnlen(footer.program, sizeof footer.program));
    std::ranges::replace_if(
        program, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
    char time[32];
    time_t seconds = entry.last_use / 1'000'000'000;
    std::strftime(time, sizeof time, "%Y-%m-%d %H:%M", std::localtime(&seconds));
    std::printf("%-16s  %6.1f MB  %7zu  %7u  %s\n", time, static_cast<double>(entry.bytes) / kMegabyte,
                footer.blocks.bytes / sizeof(BlockRecord), footer.code_count,
                footer.build == 0 ? "(damaged)" : program.c_str());
  }
  std::printf("%.1f MB of %.0f MB in %s\n", static_cast<double>(total) / kMegabyte,
              static_cast<double>(options.cache_limit) / kMegabyte, path_.c_str());
}

void Directory::clear() {
  for (const Entry& entry : entries()) remove(entry.name);
}

}  // namespace ijen::cache

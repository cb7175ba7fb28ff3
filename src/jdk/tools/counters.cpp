// The hsperfdata file: a 32-byte prologue, then entries that each have a 20-byte header, a name and a value.
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/bits.h"
#include "base/option_parser.h"
#include "base/text.h"
#include "heap/virtual_memory.h"
#include "jdk/jni/direct_buffers.h"
#include "jdk/properties.h"
#include "jdk/tools/tools.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"

namespace ijen::tools {
namespace {

constexpr std::string_view kDirectoryPrefix = "/tmp/hsperfdata_";

struct Prologue {
  uint8_t magic[4] = {0xCA, 0xFE, 0xC0, 0xC0};
  uint8_t is_little_endian = 1, major_version = 2, minor_version = 0, is_accessible = 1;
  uint32_t used = 0, overflow = 0;
  int64_t modified = 0;
  uint32_t first_entry = sizeof(Prologue), entry_count = 0;
};

struct TextEntry {
  uint32_t length, name_offset, text_length;
  char type = 'B';
  uint8_t flags = 0, units = 5, variability = 1;  // A string that does not change.
  uint32_t text_offset;
};

template <class T>
std::string bytes_of(const T& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

std::string counters() {
  std::vector<std::pair<std::string, std::string>> texts = {
      {"sun.rt.javaCommand", java_command()},
      {"java.rt.vmArgs", vm_arguments_text()},
      {"java.rt.vmFlags", ""},
      {"sun.rt.jvmCapabilities", concat(options.allow_attach ? '1' : '0', std::string(63, '0'))}};
  for (const auto& [name, value] : system_properties()) {
    if (name.starts_with("java.vm.") || name == "java.home") texts.emplace_back("java.property." + name, value);
  }
  std::string entries;
  for (const auto& [name, text] : texts) {
    auto text_offset = static_cast<uint32_t>(sizeof(TextEntry) + name.size() + 1);
    auto text_length = static_cast<uint32_t>(text.size() + 1);
    auto length = static_cast<uint32_t>(align_up(text_offset + text_length, 8));
    TextEntry entry{
        .length = length, .name_offset = sizeof(TextEntry), .text_length = text_length, .text_offset = text_offset};
    entries += concat(bytes_of(entry), name, '\0', text, std::string(length - text_offset - text.size(), '\0'));
  }
  std::string file = bytes_of(Prologue{.used = static_cast<uint32_t>(sizeof(Prologue) + entries.size()),
                                       .entry_count = static_cast<uint32_t>(texts.size())}) +
                     entries;
  file.resize(align_up(file.size(), kPageSize));  // HotSpot maps only whole pages.
  return file;
}

// Anyone may create names in /tmp, so the directory must prove to be this user's own.
int open_own_directory() {
  char buffer[4096];
  passwd entry{}, *user = nullptr;
  if (getpwuid_r(geteuid(), &entry, buffer, sizeof buffer, &user) != 0 || user == nullptr) return -1;
  std::string path = concat(kDirectoryPrefix, user->pw_name);
  mkdir(path.c_str(), 0755);
  int directory = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  struct stat status {};
  if (directory < 0) return -1;
  if (fstat(directory, &status) == 0 && status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) {
    return directory;
  }
  close(directory);
  return -1;
}

// A VM that was killed leaves its file. One in another process namespace is known by the lock that it holds.
void remove_stale_files(int directory) {
  DIR* listing = fdopendir(fcntl(directory, F_DUPFD_CLOEXEC, 0));
  if (listing == nullptr) return;
  while (const dirent* entry = readdir(listing)) {
    pid_t process = std::atoi(entry->d_name);
    if (process <= 0 || (process != getpid() && (kill(process, 0) == 0 || errno != ESRCH))) continue;
    int file = openat(directory, entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) continue;
    if (flock(file, LOCK_EX | LOCK_NB) == 0) unlinkat(directory, entry->d_name, 0);
    close(file);
  }
  closedir(listing);
}

constinit Mutex mutex;
bool is_settled = false;
int published_in = -1;

// Maps the file of a VM of any user that lets us read it.
Result<Ref> map_counters(Thread& thread, int32_t process) {
  void* memory = MAP_FAILED;
  struct stat status {};
  {
    SafeRegion region(thread);
    publish_counters();
    glob_t found{};
    glob(concat(kDirectoryPrefix, "*/", process != 0 ? process : getpid()).c_str(), 0, nullptr, &found);
    for (size_t i = 0; i < found.gl_pathc && memory == MAP_FAILED; ++i) {
      int file = open(found.gl_pathv[i], O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
      if (file < 0) continue;
      if (fstat(file, &status) == 0) memory = mmap(nullptr, status.st_size, PROT_READ, MAP_SHARED, file, 0);
      close(file);
    }
    globfree(&found);
  }
  if (memory == MAP_FAILED) return throw_new(thread, "java/lang/IllegalArgumentException", "Process not found");
  return new_direct_buffer(thread, memory, status.st_size);
}

Result<Ref> attach_for_user(Thread& thread, Ref /*self*/, Ref /*user*/, int32_t process, int32_t mode) {
  if (mode != 0) return throw_new(thread, "java/lang/IllegalArgumentException", "Unsupported access mode");
  return map_counters(thread, process);
}

Result<Ref> attach(Thread& thread, Ref /*self*/, int32_t process) { return map_counters(thread, process); }

void detach(Thread& /*thread*/, Ref /*self*/, Ref buffer) {
  static constinit KnownField address{"java/nio/Buffer", "address"}, capacity{"java/nio/Buffer", "capacity"};
  munmap(address.get<void*>(buffer), capacity.get<int32_t>(buffer));
}

constexpr std::string_view kPerf = "jdk/internal/perf/Perf";
constexpr Builtin kBuiltins[] = {
    {kPerf, "attach", "", builtin<attach_for_user>},
    {kPerf, "attach0", "", builtin<attach>},
    {kPerf, "detach", "", builtin<detach>},
};

}  // namespace

std::span<const Builtin> counter_builtins() { return kBuiltins; }

void publish_counters() {
  MutexLock lock(mutex);
  if (std::exchange(is_settled, true) || !options.publish_counters) return;
  int directory = open_own_directory();
  if (directory < 0) return;
  remove_stale_files(directory);
  // It stays open, for its lock.
  int file = openat(directory, concat(getpid()).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return void(close(directory));
  published_in = directory;
  flock(file, LOCK_EX | LOCK_NB);
  std::string contents = counters();
  if (write(file, contents.data(), contents.size()) != std::ssize(contents))
    unlinkat(directory, concat(getpid()).c_str(), 0);
}

void withdraw_counters() {
  MutexLock lock(mutex);
  is_settled = true;
  if (published_in >= 0) unlinkat(std::exchange(published_in, -1), concat(getpid()).c_str(), 0);
}

}  // namespace ijen::tools

#include "cache/identity.h"

#include <link.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

#include "base/bits.h"
#include "base/check.h"
#include "base/hash.h"
#include "base/jdk_version.h"
#include "base/options.h"
#include "cache/x64/processor.h"
#include "heap/barrier.h"

extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace ijen::cache {
namespace {

const struct stat& library_status() {
  static const struct stat status = [] {
    struct stat found {};
    stat((options.java_home + "/lib/modules").c_str(), &found);
    return found;
  }();
  return status;
}

uint64_t hash_time(const timespec& time) { return hash_bytes(&time, sizeof time); }

// The launcher gives the main class or the jar, and then the arguments. A jar may move, and change its version.
std::string program() {
  std::string_view command = program_invocation_short_name;
  for (const auto& [name, value] : options.properties) {
    if (name == "sun.java.command") command = value;
  }
  size_t jar_end = command.starts_with('/') || command.starts_with('.') ? command.find(".jar") : std::string_view::npos;
  command = command.substr(0, jar_end != std::string_view::npos ? jar_end + 4 : command.find(' '));
  std::string name(command.substr(command.rfind('/') + 1));
  if (name.ends_with(".jar")) std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name;
}

}  // namespace

// The notes hold the linker's hash of the whole library.
uint64_t build_identity() {
  const auto* start = reinterpret_cast<const char*>(&__ehdr_start);
  const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(start + __ehdr_start.e_phoff);
  uint64_t hash = 0;
  for (int i = 0; i < __ehdr_start.e_phnum; ++i) {
    if (segments[i].p_type == PT_NOTE) hash = hash_bytes(start + segments[i].p_vaddr, segments[i].p_filesz, hash);
  }
  IJEN_CHECK(hash != 0);
  return hash_words({hash, static_cast<uint64_t>(jdk_version.feature)});
}

uint64_t machine_identity() {
  // Logging exceptions moves the stubs.
  return hash_words({processor_identity(), young_boundary, options.finalization, options.show_hidden_frames,
                     options.log_exceptions, static_cast<uint64_t>(options.verification)});
}

uint64_t library_identity() {
  const struct stat& status = library_status();
  return hash_words({status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size), hash_time(status.st_ctim)});
}

std::string image_name() {
  // A copy of the JDK, as in a container, is the same JDK.
  uint64_t key = hash_words(
      {hash_text(program()), build_identity(), machine_identity(), static_cast<uint64_t>(library_status().st_size)});
  char name[32];
  std::snprintf(name, sizeof name, "ijen-%016lx", key);
  return name;
}

}  // namespace ijen::cache

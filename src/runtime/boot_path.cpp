#include "runtime/boot_path.h"

#include <list>

#include "base/check.h"
#include "base/futex.h"
#include "base/options.h"
#include "base/text.h"
#include "heap/virtual_memory.h"
#include "runtime/class_hooks.h"
#include "runtime/direct_accessors.h"
#include "runtime/jdk_image.h"
#include "runtime/lasting.h"
#include "runtime/path_entry.h"

namespace ijen {
namespace {

struct BootPath {
  JdkImage image;
  std::list<PathEntry> entries;  // Those of -Xbootclasspath/a have no module name.
  std::atomic<bool> has_entries{false};
  Mutex entries_mutex;
  std::string problem;

  BootPath() : problem(image.open(options.java_home + "/lib/modules")) {
    for (const auto& [module, paths] : options.patched_modules) add(module, paths);
    add("", options.boot_class_path_append);
  }

  void add_one(std::string_view module, std::string_view path) {
    MutexLock lock(entries_mutex);
    entries.emplace_back(module, path);
    has_entries = true;
  }

  void add(std::string_view module, std::string_view paths) {
    while (!paths.empty()) {
      std::string_view path = paths.substr(0, paths.find(':'));
      if (!path.empty()) add_one(module, path);
      paths.remove_prefix(path.size() < paths.size() ? path.size() + 1 : path.size());
    }
  }
};

BootPath& boot_path() {
  static auto* path = new BootPath;
  return *path;
}

}  // namespace

std::string open_boot_path() { return boot_path().problem; }

void append_to_boot_path(std::string_view path) { boot_path().add_one("", path); }

std::optional<BootClassBytes> read_boot_class(Thread& thread, const Module& module, std::string_view name) {
  BootPath& path = boot_path();
  BootClassBytes found;
  if (path.has_entries) {
    SafeRegion reading(thread);
    MutexLock lock(path.entries_mutex);
    for (PathEntry& entry : path.entries) {
      if (entry.module() != module.name || !entry.read(concat(name, ".class"), found.bytes)) continue;
      found.path_entry = entry.path();
      return found;
    }
  }
  if (!module.is_named()) return std::nullopt;
  found.is_from_library = true;
  if (startup_cache != nullptr && !are_classes_watched() && options.verification != Verification::All)
    found.parsed = startup_cache->find_library_class(module.name, name);
  if (found.parsed != nullptr || path.image.read_class(module.name, name, found.bytes)) return found;
  if (module.name == "java.base" && direct_accessors::write_class(name, found.bytes)) return found;
  return std::nullopt;
}

Bytes module_image() { return boot_path().image.mapping(); }

void release_module_image() {
  static const int64_t start = monotonic_nanoseconds();
  static int64_t next = 0;
  int64_t age = monotonic_nanoseconds() - start;
  if (age < next) return;
  next = age + age / 32;
  auto address = reinterpret_cast<uintptr_t>(module_image().data());
  release_pages(address, address + module_image().size());
}

}  // namespace ijen

#include "runtime/boot_path.h"

#include "base/check.h"
#include "base/futex.h"
#include "base/options.h"
#include "base/text.h"
#include "runtime/jdk_image.h"
#include "runtime/path_entry.h"

namespace ijen {
namespace {

struct BootPath {
  JdkImage image;
  std::vector<PathEntry> entries;  // Those of -Xbootclasspath/a have no module name.
  Mutex entries_mutex;
  std::string problem;

  BootPath() : problem(image.open(options.java_home + "/lib/modules")) {
    for (const auto& [module, paths] : options.patched_modules) add(module, paths);
    add("", options.boot_class_path_append);
  }

  void add(std::string_view module, std::string_view paths) {
    while (!paths.empty()) {
      std::string_view path = paths.substr(0, paths.find(':'));
      if (!path.empty()) entries.emplace_back(module, path);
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

std::optional<BootClassBytes> read_boot_class(Thread& thread, const Module& module, std::string_view name) {
  BootPath& path = boot_path();
  BootClassBytes found;
  for (PathEntry& entry : path.entries) {
    if (entry.module() != module.name) continue;
    SafeRegion reading(thread);
    MutexLock lock(path.entries_mutex);
    if (entry.read(concat(name, ".class"), found.bytes)) {
      found.path_entry = entry.path();
      return found;
    }
  }
  if (module.is_named() && path.image.read_class(module.name, name, found.bytes)) return found;
  return std::nullopt;
}

}  // namespace ijen

#include "runtime/boot_path.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include <cstdio>

#include "base/check.h"
#include "base/futex.h"
#include "base/options.h"
#include "base/text.h"
#include "runtime/jdk_image.h"

namespace ijen {
namespace {

// The JDK's libzip, loaded only if a jar is on the boot path.
struct ZipLibrary {
  void* (*open)(const char* path, char** message);
  void* (*find_entry)(void* archive, const char* name, int32_t* size, int32_t* name_length);
  uint8_t (*read_entry)(void* archive, void* entry, uint8_t* out, char* name_out);  // Frees the entry.

  ZipLibrary() {
    void* library = dlopen(concat(options.java_home, "/lib/libzip.so").c_str(), RTLD_LAZY);
    if (library == nullptr) fatal(dlerror());
    open = reinterpret_cast<decltype(open)>(dlsym(library, "ZIP_Open"));
    find_entry = reinterpret_cast<decltype(find_entry)>(dlsym(library, "ZIP_FindEntry"));
    read_entry = reinterpret_cast<decltype(read_entry)>(dlsym(library, "ZIP_ReadEntry"));
  }
};

// A directory or a jar. One that is neither holds nothing.
class PathEntry {
 public:
  PathEntry(std::string_view module, std::string_view path) : module_(module), path_(path) {}

  std::string_view module() const { return module_; }
  std::string_view path() const { return path_; }

  bool read(const std::string& file, std::vector<uint8_t>& out) {
    if (!opened_) open();
    return archive_ != nullptr ? read_from_archive(file, out) : read_from_directory(file, out);
  }

 private:
  static const ZipLibrary& zip() {
    static const ZipLibrary library;
    return library;
  }

  static bool is_file(const std::string& path, struct stat& status) {
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  }

  void open() {
    opened_ = true;
    struct stat status {};
    char* message = nullptr;
    if (is_file(path_, status)) archive_ = zip().open(path_.c_str(), &message);
  }

  bool read_from_archive(const std::string& file, std::vector<uint8_t>& out) const {
    int32_t size = 0, name_length = 0;
    void* entry = zip().find_entry(archive_, file.c_str(), &size, &name_length);
    if (entry == nullptr) return false;
    out.resize(size);
    std::string name(name_length, '\0');
    return zip().read_entry(archive_, entry, out.data(), name.data()) != 0;
  }

  bool read_from_directory(const std::string& file, std::vector<uint8_t>& out) const {
    std::string path = concat(path_, "/", file);
    struct stat status {};
    std::FILE* stream = is_file(path, status) ? std::fopen(path.c_str(), "rbe") : nullptr;
    if (stream == nullptr) return false;
    out.resize(status.st_size);
    out.resize(std::fread(out.data(), 1, out.size(), stream));
    std::fclose(stream);
    return true;
  }

  std::string module_, path_;
  void* archive_ = nullptr;
  bool opened_ = false;
};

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

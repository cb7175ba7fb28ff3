#include "runtime/path_entry.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include <cstdio>

#include "base/check.h"
#include "base/options.h"
#include "base/text.h"

namespace ijen {
namespace {

// The JDK's libzip, loaded only when a jar is first read.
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

const ZipLibrary& zip() {
  static const ZipLibrary library;
  return library;
}

bool is_file(const std::string& path, struct stat& status) {
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

bool PathEntry::read(const std::string& file, std::vector<uint8_t>& out) {
  if (!opened_) open();
  return archive_ != nullptr ? read_from_archive(file, out) : read_from_directory(file, out);
}

void PathEntry::open() {
  opened_ = true;
  struct stat status {};
  char* message = nullptr;
  if (is_file(path_, status)) archive_ = zip().open(path_.c_str(), &message);
}

bool PathEntry::read_from_archive(const std::string& file, std::vector<uint8_t>& out) const {
  int32_t size = 0, name_length = 0;
  void* entry = zip().find_entry(archive_, file.c_str(), &size, &name_length);
  if (entry == nullptr) return false;
  out.resize(size);
  std::string name(name_length, '\0');
  return zip().read_entry(archive_, entry, out.data(), name.data()) != 0;
}

bool PathEntry::read_from_directory(const std::string& file, std::vector<uint8_t>& out) const {
  std::string path = concat(path_, "/", file);
  struct stat status {};
  std::FILE* stream = is_file(path, status) ? std::fopen(path.c_str(), "rbe") : nullptr;
  if (stream == nullptr) return false;
  out.resize(status.st_size);
  out.resize(std::fread(out.data(), 1, out.size(), stream));
  std::fclose(stream);
  return true;
}

}  // namespace ijen

#pragma once

#include <string>

#include "base/function_ref.h"
#include "cache/image_file.h"

// [DESIGN] Trusting an image
// An image is code, so it is used only from a directory that nobody else can write, and only if its checksum is right.
// Reading all of it would cost a short job a good part of what it gains. So a stamp beside it records the inode and
// the change time that the file had when it was last found intact. No write leaves those alone, and a stamp from before
// the machine started does not count, since a crash may have lost data. An image is never changed in place.
namespace ijen::cache {

struct OpenedImage {
  File file;
  size_t size = 0;
  std::string_view problem;  // If there is no file.
};

class Directory {
 public:
  static Directory of_user();
  // The one that holds the base image. It is trusted as the VM's own file is.
  static Directory of_installation(std::string path) { return {std::move(path), false}; }

  const std::string& path() const { return path_; }

  // `for_stamp` keeps the stamp if this directory cannot.
  OpenedImage open_intact(const std::string& name, Directory* for_stamp = nullptr);

  // Replaces the image by what `write` writes, if that gives true. False too if another process is doing the same.
  bool replace(const std::string& name, FunctionRef<bool(const File&)> write);
  void remove(const std::string& name);
  void trim_to(size_t bytes);  // The least recently used go first.

  void print_contents();
  void clear();

 private:
  struct Entry {
    std::string name;
    size_t bytes = 0;
    int64_t last_use = 0;
  };

  Directory(std::string path, bool is_private) : path_(std::move(path)), is_private_(is_private) {}

  bool open();
  bool create();
  File open_file(const std::string& name, int flags) const;
  std::vector<Entry> entries();  // The most recently used first.

  std::string path_;
  bool is_private_;
  File directory_;
  std::string_view problem_;
};

}  // namespace ijen::cache

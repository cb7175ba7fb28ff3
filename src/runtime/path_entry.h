#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ijen {

// A directory or a jar. One that is neither holds nothing.
class PathEntry {
 public:
  PathEntry(std::string_view module, std::string_view path) : module_(module), path_(path) {}

  std::string_view module() const { return module_; }
  std::string_view path() const { return path_; }

  bool read(const std::string& file, std::vector<uint8_t>& out);

 private:
  void open();
  bool read_from_archive(const std::string& file, std::vector<uint8_t>& out) const;
  bool read_from_directory(const std::string& file, std::vector<uint8_t>& out) const;

  std::string module_, path_;
  void* archive_ = nullptr;
  bool opened_ = false;
};

}  // namespace ijen

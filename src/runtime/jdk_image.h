#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ijen {

// The JDK's lib/modules file. The VM reads classes with system calls and not through the mapping: they are scattered,
// and the kernel maps the neighbours of each page that is touched, which would keep megabytes resident.
class JdkImage {
 public:
  // Sets jdk_version. Returns a message for the user if the file cannot serve, else "".
  std::string open(const std::string& path);

  // The class `name` ("p/C") of `module`. False if there is none. Any thread.
  bool read_class(std::string_view module, std::string_view name, std::vector<uint8_t>& out) const;

  std::span<const uint8_t> mapping() const { return mapping_; }

 private:
  std::string_view string_at(uint64_t offset) const { return strings_ + offset; }
  bool decompress(std::vector<uint8_t>& resource) const;

  int descriptor_ = -1;
  std::span<const uint8_t> mapping_;
  size_t index_size_ = 0;
  uint32_t table_length_ = 0;
  const int32_t* redirects_ = nullptr;
  const uint32_t* location_offsets_ = nullptr;
  const uint8_t* locations_ = nullptr;
  const char* strings_ = nullptr;
};

}  // namespace ijen

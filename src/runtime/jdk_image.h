#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "classfile/class_file.h"

namespace ijen {

// The JDK's lib/modules file, mapped. Reading it here saves loading libjimage and a copy of every class.
class JdkImage {
 public:
  // Returns a message for the user if the file cannot serve, else "".
  std::string open(const std::string& path);

  // The class `name` ("p/C") of `module`; data() is null if there is none. A compressed class is put in `storage`.
  Bytes find_class(std::string_view module, std::string_view name, std::vector<uint8_t>& storage) const;

 private:
  std::string_view string_at(uint64_t offset) const { return strings_ + offset; }
  Bytes decompress(Bytes resource, std::vector<uint8_t>& storage) const;

  uint32_t table_length_ = 0;
  const int32_t* redirects_ = nullptr;
  const uint32_t* location_offsets_ = nullptr;
  const uint8_t* locations_ = nullptr;
  const char* strings_ = nullptr;
  Bytes resources_;
};

}  // namespace ijen

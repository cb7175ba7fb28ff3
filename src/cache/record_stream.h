#pragma once

#include <string_view>
#include <vector>

#include "classfile/class_file.h"
#include "runtime/site_format.h"

// Numbers and texts, one after another, for the parts of an image that are read from front to back.
namespace ijen::cache {

class RecordWriter {
 public:
  void number(uint64_t value) { site_format::write_number(bytes, value); }
  void text(std::string_view value) {
    number(value.size());
    bytes.insert(bytes.end(), value.begin(), value.end());
  }

  std::vector<uint8_t> bytes;
};

class RecordReader {
 public:
  explicit RecordReader(Bytes bytes) : in_(bytes.data()) {}

  uint64_t number() { return in_.next(); }
  std::string_view text() {
    size_t size = number();
    return {reinterpret_cast<const char*>(in_.skip(size)), size};
  }

 private:
  site_format::Reader in_;
};

}  // namespace ijen::cache

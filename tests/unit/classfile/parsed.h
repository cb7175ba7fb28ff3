#pragma once

#include <vector>

#include "classfile/parser.h"
#include "runtime/jdk_image.h"

namespace ijen {

// The block has exactly the size asked for, so a sanitizer sees any read past it.
struct Parsed {
  explicit Parsed(Bytes bytes, const ParseOptions& parse_options = {}) {
    auto allocate = [this](size_t size) {
      block.resize(size);
      return static_cast<void*>(block.data());
    };
    file = parse_class(bytes, parse_options, allocate, error);
  }
  Code code(int method = 0) const { return file->code(file->methods()[method]); }

  std::vector<uint8_t> block;
  ClassError error;
  const ClassFile* file;
};

inline std::vector<uint8_t> library_bytes(std::string_view name) {
  static JdkImage image;
  static std::string problem = image.open(IJEN_JDK "/lib/modules");
  std::vector<uint8_t> bytes;
  if (!problem.empty() || !image.read_class("java.base", name, bytes)) bytes.clear();
  return bytes;
}

}  // namespace ijen

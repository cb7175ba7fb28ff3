#pragma once

#include <string_view>
#include <vector>

#include "classfile/class_file.h"

namespace ijen {

bool has_subroutines(Code code);

struct ExpandedCode {
  std::string_view error;              // If not empty, the rest is.
  std::vector<uint8_t> body;           // Of a Code attribute.
  std::vector<bool> return_addresses;  // By new bci: this aconst_null stands for the address that a jsr pushed.
};

// The code need not be verified, but its instructions, operands and jump targets must be well formed.
ExpandedCode expand_subroutines(const ClassFile& file, Code code);

}  // namespace ijen

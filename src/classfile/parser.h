#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "classfile/class_file.h"

namespace ijen {

// The Java error that a bad class earns.
struct ClassError {
  std::string_view class_name;  // "java/lang/ClassFormatError"
  std::string message;
};

struct ParseOptions {
  std::string_view expected_name;  // For messages; may be empty.
  bool check_format = true;        // Without it, only what keeps the parser inside the bytes is checked.
  bool privileged = false;         // Honour the VM's annotations.
  bool enable_preview = false;
  bool from_library = false;  // The bytes are those in the JDK's module image.
  uint64_t content_hash = 0;
};

// Builds the flat block in the memory that `allocate` gives (once, 8-aligned). Returns null and fills `error` on
// failure.
const ClassFile* parse_class(Bytes bytes, const ParseOptions& parse_options, FunctionRef<void*(size_t)> allocate,
                             ClassError& error);

// Whether a block that was parsed earlier, from the same bytes, is what these options would give.
bool can_stand_for(const ClassFile& file, const ParseOptions& wanted);

std::vector<uint8_t> original_bytes(const ClassFile& file);

size_t entry_size(const uint8_t* tag);  // Of a well-formed constant, with its tag.

}  // namespace ijen

#include "classfile/class_file.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "classfile/attribute_kind.h"

namespace ijen {
namespace {

struct KnownAttribute {
  std::string_view name;
  int first_version;
};

constexpr KnownAttribute kAttributes[] = {
#define IJEN_DESCRIBE(name, version) {#name, version},
    IJEN_ATTRIBUTES(IJEN_DESCRIBE)
#undef IJEN_DESCRIBE
};

bool is_too_new(std::string_view name, int major_version) {
  for (const KnownAttribute& known : kAttributes) {
    if (known.name == name) return known.first_version > major_version;
  }
  return false;
}

}  // namespace

AttributeKind attribute_kind(std::string_view name, int major_version) {
  for (const KnownAttribute& known : kAttributes) {
    if (known.name == name && known.first_version <= major_version) {
      return static_cast<AttributeKind>(&known - kAttributes);
    }
  }
  return AttributeKind::Other;
}

uint32_t member_hash(std::string_view name, std::string_view descriptor) {
  if (descriptor.empty()) return static_cast<uint32_t>(XXH3_64bits(name.data(), name.size()));
  // Two independent hashes overlap in the pipeline, which one seeded with the other would not.
  return static_cast<uint32_t>(XXH3_64bits(name.data(), name.size()) +
                               3 * XXH3_64bits(descriptor.data(), descriptor.size()));
}

Bytes ClassFile::find_attribute(const uint8_t* table, std::string_view name) const {
  for (Attribute attribute : Attributes(table)) {
    if (utf8(attribute.name) == name) return is_too_new(name, major_version) ? Bytes() : attribute.body;
  }
  return {};
}

Bytes ClassFile::attribute(std::string_view name) const { return find_attribute(attributes(), name); }

// In an excerpt, the offset of the whole body comes before each copy.
Code ClassFile::whole_code(Code code) const {
  const uint8_t* body = code.bytes().data() - Code::kBytecodeOffset;
  if (whole_ == 0 || body < at(0) || body >= at(block_size)) return code;
  return Code(at(read_u32(body - 4)));
}

int ClassFile::line_number(Code code, int bci) const {
  int best_start = 0;
  int best_line = -1;
  // A method may have several tables, and their rows come in any order.
  for (Attribute attribute : Attributes(whole_code(code).attributes())) {
    if (utf8(attribute.name) != "LineNumberTable") continue;
    for (size_t row = 2; row + 4 <= attribute.body.size(); row += 4) {
      int start = read_u16(&attribute.body[row]);
      int line = read_u16(&attribute.body[row + 2]);
      if (start == bci) return line;
      if (start < bci && start >= best_start) {
        best_start = start;
        best_line = line;
      }
    }
  }
  return best_line;
}

}  // namespace ijen

#include "classfile/comparison.h"

#include <algorithm>
#include <vector>

#include "classfile/bytecodes.h"
#include "classfile/reader.h"

namespace ijen {
namespace {

// A dynamic constant may be its own argument.
constexpr int kDeepestConstant = 8;

bool names_constant(Bytecode bytecode) {
  using enum Bytecode;
  return in_range(bytecode, ldc, ldc2_w) || in_range(bytecode, getstatic, new_) || bytecode == anewarray ||
         in_range(bytecode, checkcast, instanceof) || bytecode == multianewarray;
}

std::vector<uint8_t> line_tables(const ClassFile& file, Code code) {
  std::vector<uint8_t> tables;
  for (Attribute attribute : Attributes(file.whole_code(code).attributes())) {
    if (file.utf8(attribute.name) != "LineNumberTable") continue;
    tables.insert(tables.end(), attribute.body.begin(), attribute.body.end());
  }
  return tables;
}

std::string_view source_file(const ClassFile& file) {
  Bytes attribute = file.attribute("SourceFile");
  return attribute.size() == 2 ? file.utf8(read_u16(attribute.data())) : std::string_view();
}

// The first entry tells an empty list from none.
std::vector<std::string_view> listed_classes(const ClassFile& file, std::string_view name, size_t start) {
  Bytes attribute = file.attribute(name);
  std::vector<std::string_view> names(attribute.empty() ? 0 : 1);
  for (size_t at = start; at < attribute.size(); at += 2) names.push_back(file.class_name(read_u16(&attribute[at])));
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<std::string_view> record_components(const ClassFile& file) {
  Reader in(file.attribute("Record"));
  std::vector<std::string_view> texts(in.left() == 0 ? 0 : 1);
  for (int count = in.u16(); count > 0; --count) {
    texts.push_back(file.utf8(in.u16()));
    texts.push_back(file.utf8(in.u16()));
    for (int attributes = in.u16(); attributes > 0 && in.skip(2); --attributes) in.skip(in.u32());
  }
  return texts;
}

}  // namespace

bool ClassComparison::same_constant(PoolIndex in_first, PoolIndex in_second, int depth) const {
  Tag tag = first_.tag(in_first);
  if (tag != second_.tag(in_second) || depth > kDeepestConstant) return false;
  if (tag == Tag::Unused) return true;
  const uint8_t *first = first_.entry(in_first), *second = second_.entry(in_second);
  auto same_at = [&](int at) { return same_constant(read_u16(first + at), read_u16(second + at), depth); };
  switch (tag) {
    case Tag::Utf8: return first_.utf8(in_first) == second_.utf8(in_second);
    case Tag::Integer:
    case Tag::Float:
    case Tag::Long:
    case Tag::Double: return first_.number_bits(in_first) == second_.number_bits(in_second);
    case Tag::Fieldref:
    case Tag::Methodref:
    case Tag::InterfaceMethodref:
    case Tag::NameAndType: return same_at(0) && same_at(2);
    case Tag::MethodHandle: return *first == *second && same_at(1);
    case Tag::Dynamic:
    case Tag::InvokeDynamic: return same_at(2) && same_bootstrap(read_u16(first), read_u16(second), depth + 1);
    default: return same_at(0);
  }
}

bool ClassComparison::same_bootstrap(uint16_t in_first, uint16_t in_second, int depth) const {
  const uint8_t *first = first_.bootstrap_method(in_first), *second = second_.bootstrap_method(in_second);
  int arguments = read_u16(first + 2);
  if (arguments != read_u16(second + 2) || !same_constant(read_u16(first), read_u16(second), depth)) return false;
  for (int at = 4; at < 4 + 2 * arguments; at += 2) {
    if (!same_constant(read_u16(first + at), read_u16(second + at), depth)) return false;
  }
  return true;
}

bool ClassComparison::same_instructions(Bytes in_first, Bytes in_second) const {
  if (in_first.size() != in_second.size()) return false;
  for (int bci = 0; bci < std::ssize(in_first); bci = Instruction(in_first, bci).next_bci()) {
    Instruction first(in_first, bci), second(in_second, bci);
    Bytecode bytecode = first.raw_bytecode();
    if (bytecode != second.raw_bytecode()) return false;
    int compared = 1;
    if (names_constant(bytecode)) {
      if (!same_constant(first.pool_index(), second.pool_index())) return false;
      compared = bytecode == Bytecode::multianewarray ? 3 : first.length();
    }
    if (!std::equal(first.bytes() + compared, first.bytes() + first.length(), second.bytes() + compared)) return false;
  }
  return true;
}

bool ClassComparison::same_code(Code in_first, Code in_second) const {
  if (in_first.handler_count() != in_second.handler_count()) return false;
  for (int i = 0; i < in_first.handler_count(); ++i) {
    Handler first = in_first.handler(i), second = in_second.handler(i);
    if (first.from != second.from || first.to != second.to || first.target != second.target) return false;
    if (!same_constant(first.type, second.type)) return false;
  }
  return same_instructions(in_first.bytes(), in_second.bytes()) && source_file(first_) == source_file(second_) &&
         line_tables(first_, in_first) == line_tables(second_, in_second);
}

bool ClassComparison::same_relations() const {
  auto same_list = [&](std::string_view name, size_t start) {
    return listed_classes(first_, name, start) == listed_classes(second_, name, start);
  };
  return same_list("NestHost", 0) && same_list("NestMembers", 2) && same_list("PermittedSubclasses", 2) &&
         record_components(first_) == record_components(second_);
}

}  // namespace ijen

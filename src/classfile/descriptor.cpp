#include "classfile/descriptor.h"

#include "base/text.h"

namespace ijen {

std::string_view primitive_name(Kind kind) {
  static constexpr std::string_view kNames[] = {"boolean", "byte", "char",   "short",  "int",
                                                "float",   "long", "double", "object", "void"};
  return kNames[static_cast<int>(kind)];
}

std::string source_type_name(std::string_view type) {
  size_t dimensions = type.find_first_not_of('[');
  std::string_view element = type.substr(dimensions);
  Kind kind = kind_of(element);
  std::string name =
      kind == Kind::Reference ? replaced(class_name_of(element), '/', '.') : std::string(primitive_name(kind));
  for (size_t i = 0; i < dimensions; ++i) name += "[]";
  return name;
}

}  // namespace ijen

#pragma once

#include <span>
#include <string_view>

#include "runtime/class.h"

// [DESIGN] Field layout
// A class's fields follow its superclass's, widest first. Alignment leaves at most one hole each of 1, 2 and 4 bytes
// (the word after the header is one), and later fields, a subclass's too, fill them.
namespace ijen {

// Storage that the VM adds to one of the JDK's classes.
struct HiddenField {
  std::string_view holder, name, descriptor;
};
std::span<const HiddenField> hidden_fields_of(const Class& type);

// Makes the class's Fields, places the instance ones and fills its Shape.
void lay_out_instance_fields(Class& type);

struct StaticLayout {
  uint32_t mirror_bytes = 0;
  uint32_t reference_count = 0;
};
// Places the static fields in the class's mirror, which needs java.lang.Class to be laid out.
StaticLayout lay_out_static_fields(Class& type, const Class& class_class);

}  // namespace ijen

#pragma once

#include <vector>

#include "runtime/class.h"

// What the InnerClasses attribute says about a class.
namespace ijen {

constexpr uint16_t kModifiersKnown = 0x8000;  // Set in Class::modifiers once that has been worked out.

// Class.getModifiers: a nested class has the flags that its source gave it. Never collects.
int32_t class_modifiers(Class& type);
// The name in the source. Null data() for a class that is anonymous or not nested.
std::string_view simple_name(const Class& type);

Result<Class*> declaring_class(Thread& thread, Class& type);  // Null unless it is a member class.
Result<std::vector<Class*>> member_classes(Thread& thread, Class& type);

}  // namespace ijen

#pragma once

#include <span>
#include <vector>

#include "runtime/method.h"

// JVMS 5.4.5: overriding.
namespace ijen {

// The vtable of a class that is being defined. Sets the vtable_index of each of `methods` that a subclass can override.
// A method may fill several entries, when it overrides package-private methods that do not override each other.
std::vector<Low<Method>> build_vtable(const ClassFile& file, std::span<Method> methods, Class* super,
                                      const Package& package);

// A final method of a superclass that `type` overrides, or null.
Method* overridden_final_method(const Class& type);

}  // namespace ijen

#pragma once

#include <string_view>

#include "runtime/class_loader.h"

// JVMS 5.3.4: loaders whose classes exchange values must agree on what the names in the descriptors mean.
namespace ijen {

// Only the JDK's loaders define classes under java/, and never the same one, so such names need no constraint.
bool needs_constraints(std::string_view descriptor);

// One of the JDK's three. They agree on every name.
bool is_built_in(const ClassLoader& loader);

// Whether the descriptor's constraints could ever make a program fail.
bool may_disagree(std::string_view descriptor, const ClassLoader& first, const ClassLoader& second);

// Constrains every class name in a field or method descriptor. Returns the first name on which the two loaders
// already disagree, or an empty one.
std::string_view add_constraints(std::string_view descriptor, ClassLoader& first, ClassLoader& second);

// With the loading lock held, before `loader` records `type`: returns the other class that its name must mean there;
// or null, and then the name means `type` in all loaders tied to this one.
Class* bind_constraint(ClassLoader& loader, Class& type);
Thrown throw_constraint_violation(Thread& thread, ClassLoader& loader, Class& wanted, Class& existing);

void forget_dead_constraints();  // While classes are unloaded.

}  // namespace ijen

#pragma once

#include <vector>

#include "runtime/method.h"

// [DESIGN] Class versions
// Redefining a class changes nothing that a frame, a trace or a compiler may be reading. The new class file gets a
// *version*: a Class of its own that has no instances and is only the context in which that file's constants resolve.
// Each method whose code differs gets a successor that reads its constants there. The first Method stays the one that
// vtables, caches, handles and reflection name, and its entry forwards to its successor. So old frames simply go
// on, and only optimized code that has taken in an old body must be thrown away.
namespace ijen {

// The class itself unless it has been redefined.
Class& newest_version(Class& type);
void set_newest_version(Class& type, Class& version);
Result<void> link_version(Thread& thread, Class& version);
// For an agent's code that is not verified, as on the boot path. Some understate max_stack, which HotSpot forgives.
void make_stack_room(const Class& version);
inline bool is_version(const Class& origin) { return &class_of_mirror(origin.mirror) != &origin; }

// Where reflection reads a member's attributes.
struct Declaration {
  Class& version;
  const uint8_t* attributes;
};
Declaration newest_declaration(const Method& method);
Declaration newest_declaration(const Field& field);

// Reflection objects keep annotations as bytes and look their constants up later, in one pool for the class. So that
// pool is the first version's, and it only grows. This gives a version's annotation attribute with indexes into it.
std::vector<uint8_t> annotations_for_reflection(Class& version, std::string_view attribute_name, Bytes body);
struct ReflectedConstant {
  const ClassFile* file;  // Null for an index out of range.
  PoolIndex index;
};
ReflectedConstant reflected_constant(const Class& type, int32_t index);

// The class file that a retransformation starts from.
std::vector<uint8_t> initial_class_file(Class& type);
// Empty bytes stand for those of the newest version.
void set_initial_class_file(Class& type, Bytes bytes);

void forget_dead_versions();  // While classes are unloaded.

}  // namespace ijen

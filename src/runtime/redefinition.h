#pragma once

#include <span>

#include "runtime/class.h"

// Gives loaded classes new class files; class_versions.h explains how. Only code, constants and attributes may change.
namespace ijen {

enum class RedefinitionError : uint8_t {
  None,
  Unmodifiable,
  OutOfMemory,
  Format,
  Version,
  Name,
  Hierarchy,
  ClassModifiers,
  Relations,
  Fields,
  MethodAdded,
  MethodDeleted,
  MethodModifiers,
  Verification,
};

struct Redefinition {
  Class* type;  // The caller keeps it loaded.
  Bytes bytes;
};

inline bool is_modifiable(const Class& type) { return type.file != nullptr && !type.is_hidden; }

// All of them at one instant, or none. Throws nothing.
RedefinitionError redefine_classes(Thread& thread, std::span<const Redefinition> redefinitions);

}  // namespace ijen

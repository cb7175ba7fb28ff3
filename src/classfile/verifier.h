#pragma once

#include <string_view>

#include "base/result.h"
#include "classfile/class_file.h"
#include "classfile/parser.h"

// [DESIGN] Verifier
// Types are names, and a class is loaded only when two different names must be compared: programs rely on a class that
// they never use being absent, so the verifier asks for no class that HotSpot's would not. One set of instruction rules
// serves two drivers: the checker of stack maps (JVMS 4.10.1) and, for old class files, type inference (JVMS 4.10.2).
namespace ijen {

// What the verifier may ask about classes and interfaces. It never asks about arrays.
class TypeOracle {
 public:
  using Type = void*;  // The oracle's own name for a loaded class; equal exactly when the classes are the same.

  virtual Type current() = 0;  // The class being verified. Its supertypes are loaded.
  // A hidden class's differs from the one in its file, so that no descriptor means it.
  virtual std::string_view current_name() = 0;
  // Loads, but does not link, through the current class's loader. Never asked for the current class's own name.
  virtual Result<Type> load(std::string_view name) = 0;
  virtual Type super_of(Type type) = 0;  // Null for Object.
  virtual const ClassFile& file_of(Type type) = 0;
  virtual bool in_current_package(Type type) = 0;  // The same loader and the same package name.

 protected:
  ~TypeOracle() = default;
};

// Checks every method of the oracle's current class, as it was parsed (before inline_subroutines). Gives false and
// fills `error` for a bad class, and fails if loading did.
Result<bool> verify_class(TypeOracle& oracle, ClassError& error);

}  // namespace ijen

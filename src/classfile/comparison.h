#pragma once

#include "classfile/class_file.h"

// Compares parts of two class files by what they mean, since equal constants may have different indexes.
namespace ijen {

class ClassComparison {
 public:
  ClassComparison(const ClassFile& first, const ClassFile& second) : first_(first), second_(second) {}

  bool same_constant(PoolIndex in_first, PoolIndex in_second, int depth = 0) const;
  // The instructions, handlers and source lines. False may also stand for code that only encodes them differently.
  bool same_code(Code in_first, Code in_second) const;
  // NestHost, NestMembers, PermittedSubclasses and the components of Record.
  bool same_relations() const;

 private:
  bool same_bootstrap(uint16_t in_first, uint16_t in_second, int depth) const;
  bool same_instructions(Bytes in_first, Bytes in_second) const;

  const ClassFile& first_;
  const ClassFile& second_;
};

}  // namespace ijen

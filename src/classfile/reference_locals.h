#pragma once

#include <map>
#include <vector>

#include "classfile/class_file.h"
#include "classfile/descriptor.h"

namespace ijen {

// The locals that hold a reference on every path to an instruction, whether or not it will be read again. The code is
// verified and has no subroutines.
class ReferenceLocals {
 public:
  using Set = std::vector<bool>;

  ReferenceLocals(Code code, const Set& arguments);
  void add_to(std::span<Kind> slot_kinds, int bci) const;

 private:
  Set at(int bci) const;
  void flow_to(int bci, const Set& locals);
  void walk_from(int bci);

  Code code_;
  std::vector<bool> starts_block_;
  std::map<int, Set> at_block_;  // Of those that can be reached.
  std::vector<int> work_;
};

}  // namespace ijen

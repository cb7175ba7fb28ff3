#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "classfile/class_file.h"
#include "classfile/descriptor.h"

// Flow analysis of verified code without subroutines.
namespace ijen {

// What one cheap forward pass learns about each bytecode index.
struct FlowPoint {
  uint16_t stack_depth;  // In slots, before the instruction.
  bool reachable : 1;    // An instruction starts here and can run.
  bool jump_target : 1;  // Of a branch, a switch or a reachable handler row.
  bool loop_head : 1;    // The target of a jump from this index or a later one.
  bool handler : 1;
};
std::vector<FlowPoint> analyze_flow(const ClassFile& file, Code code);

// The kinds in a frame's slots. The collector, deoptimization and on-stack replacement all start from this view of a
// frame, so they agree on which slots matter.
class SlotKinds {
 public:
  SlotKinds(const ClassFile& file, Code code);
  ~SlotKinds();

  // The locals (max_locals of them), then the operand stack, before the instruction at a reachable `bci`. Each is Int,
  // Float, Long, Double or Reference; or Void for a dead local and for the second slot of a long or double. A local is
  // live if a load may read it, here or in a handler that covers this instruction or a later one.
  std::vector<Kind> at(int bci) const;

 private:
  struct Tables;
  std::unique_ptr<Tables> tables_;
};

// The body of a Code attribute that does the same without jsr and ret (line numbers kept). Empty if `code` has none.
std::vector<uint8_t> inline_subroutines(const ClassFile& file, Code code);

}  // namespace ijen

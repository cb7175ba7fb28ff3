#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "optimizer/lir/lir.h"

// What instruction selection and emission agree on.
namespace ijen {
class OptimizedCode;
}

namespace ijen::x64 {

enum : lir::Register { kRax, kRcx, kRdx, kRbx, kRsp, kRbp, kRsi, kRdi, kR8, kR9, kR10, kR11, kR12, kR13, kR14, kR15 };
constexpr lir::Register kXmm0 = 16;
// Never allocated: one parks a value while a cycle of moves is broken, and the other carries memory to memory.
constexpr lir::Register kCycleScratch = kXmm0 + 14, kScratch = kXmm0 + 15;

inline constexpr lir::RegisterFile kRegisterFile = {
    .general = 0xFFFF & ~(lir::set_of(kRsp) | lir::set_of(kRbp) | lir::set_of(kR15)),
    .floating = 0xFFFF0000 & ~(lir::set_of(kCycleScratch) | lir::set_of(kScratch)),
    .often_destroyed = lir::set_of(kRax),
};
constexpr lir::RegisterSet kDestroyedByJava = kRegisterFile.general | kRegisterFile.floating;
constexpr lir::RegisterSet kDestroyedByC =
    kDestroyedByJava & ~(lir::set_of(kRbx) | lir::set_of(kR12) | lir::set_of(kR13) | lir::set_of(kR14));

// Where the arguments of a call go, one after the other.
class ArgumentCursor {
 public:
  explicit ArgumentCursor(const ir::Node& call)
      : is_c_(call.is(ir::Op::CallLeaf) || call.is(ir::Op::CallPure) || call.is(ir::Op::ArrayCopy)),
        until_callee_(call.is(ir::Op::CallUnboxed) ? call.inputs.size() : SIZE_MAX) {}

  struct Place {
    lir::Register reg;
    int slot;  // In Thread::arguments, if there is no register.
  };
  Place next(ir::Rep rep);
  bool is_c() const { return is_c_; }

 private:
  bool is_c_;
  size_t until_callee_;
  int general_ = 0, floating_ = 0;
};
lir::Register java_argument_register(int slot);  // None past the last.

// Instruction::variant. Without one, an instruction does what its operation says, with its operands in the same
// order; an address is one Memory operand.
enum Variant : uint8_t {
  kPlain,
  kLoadAddress,  // An Add that gives its address.
  kBitTest,      // A test of the bits that the first two operands have in common, against zero.
  kField,        // An access whose index register is the object.
  kUpdate,       // An arithmetic operation whose first operand is in memory and is replaced by the result.
};

inline bool fits_immediate(const ir::Node& node) {
  if (!node.is_immediate() || ir::is_floating(node.rep)) return false;
  return node.rep != ir::Rep::Long || node.integer() == static_cast<int32_t>(node.integer());
}

// The class that a subtype test can look for with one comparison, or null.
const Class* displayed_class(const ir::Node& super);

void select_instructions(lir::Function& function);
OptimizedCode* emit_code(lir::Function& function);
void print_machine_code(const OptimizedCode& code, std::string_view name);

}  // namespace ijen::x64

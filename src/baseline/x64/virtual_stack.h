#pragma once

#include <optional>
#include <vector>

#include "codegen/x64/macro_assembler.h"

namespace ijen {

// The operand stack while code for it is being emitted. A slot's value may still be in a register, in a local or in
// the instruction stream; it reaches the frame only when control flow, a call or the collector needs it there.
// Values use rsi, rdi and r8 to r11. Moving one from memory to memory (flush and its kin, pop_into_slot, pop_arguments)
// uses rbx. Nothing here changes the flags or any other register.
class VirtualStack {
 public:
  using Reg64 = Xbyak::Reg64;

  // Slot 0 is at `origin`, and each later one 8 bytes lower.
  VirtualStack(MacroAssembler& masm, const Xbyak::RegExp& origin) : masm_(masm), origin_(origin) {}

  int depth() const { return static_cast<int>(slots_.size()); }
  Xbyak::RegExp address(int slot) const { return origin_ - 8 * slot; }
  static Xbyak::RegExp local_address(int index);

  void reset(int depth);        // Every slot is in the frame.
  void flush();                 // Makes that so.
  void flush_local(int index);  // Before the local changes.

  // The register is the caller's until it is pushed or the instruction ends. This may emit a spill.
  Reg64 allocate();
  void end_instruction();

  void push(Kind kind, const Reg64& value);
  void push_constant(Kind kind, uint64_t bits);
  void push_local(Kind kind, int index);

  Reg64 pop(Kind kind);
  std::optional<int32_t> pop_small_constant(Kind kind);
  void pop_into(Kind kind, const Reg64& target);
  void pop_into(Kind kind, const Xbyak::Xmm& target);
  void pop_into_slot(Kind kind, const Xbyak::RegExp& target);
  void drop(int slots);
  // Moves the top slots to where a callee expects them, and the rest to the frame.
  void pop_arguments(int slots);

  // Copies the top `count` slots to below the `skipped` slots under them.
  void duplicate(int count, int skipped);
  void swap();

 private:
  enum class Place : uint8_t { Frame, Register, Constant, Local, Unused };
  struct Slot {
    Place place;
    uint64_t value;  // The register's number, the constant's bits or the local's index.
  };

  void push_slot(Kind kind, Slot slot);
  void drop_second_half(Kind kind);
  void load(int slot, const Reg64& target);
  void store(int slot, const Xbyak::RegExp& target);
  void spill(int slot);
  void lift(int slot);

  MacroAssembler& masm_;
  Xbyak::RegExp origin_;
  std::vector<Slot> slots_;
  uint32_t taken_ = 0;  // Bit sets of registers: all that are in use, and those of them that no slot names.
  uint32_t held_ = 0;
};

}  // namespace ijen

#pragma once

#include <string_view>

#include "classfile/bytecodes.h"

// What an instruction does to the operand stack, to the locals and to the flow of control. The pool entries that it
// names must be of the right kinds.
namespace ijen {

struct StackEffect {
  int pops;     // In slots.
  Kind result;  // As the stack holds it, or Void.
  // For pop, dup, swap and their kin: the popped slots that are pushed again, in order, as digits. '0' is the deepest.
  std::string_view shuffle;

  int pushes() const { return slots_of(result) + static_cast<int>(shuffle.size()); }
};
StackEffect variable_stack_effect(const ClassFile& file, Instruction instruction);
inline StackEffect stack_effect(const ClassFile& file, Instruction instruction) {
  const BytecodeTraits& fixed = traits(instruction.bytecode());
  return fixed.pops >= 0 ? StackEffect{fixed.pops, fixed.result} : variable_stack_effect(file, instruction);
}

// Applies `effect` to a vector with one element for each slot. A long or double is `result` and then `filler`.
template <class Stack, class Slot>
void apply_effect(const StackEffect& effect, Stack& stack, const Slot& result, const Slot& filler) {
  const size_t base = stack.size() - effect.pops;
  Slot popped[4]{};
  for (int i = 0; !effect.shuffle.empty() && i < effect.pops; ++i) popped[i] = stack[base + i];
  stack.resize(base);
  for (char digit : effect.shuffle) stack.push_back(popped[digit - '0']);
  if (effect.result != Kind::Void) stack.push_back(result);
  if (is_wide(effect.result)) stack.push_back(filler);
}

Kind constant_kind(const ClassFile& file, PoolIndex index);  // Of a loadable constant.

constexpr bool is_load(Bytecode b) { return in_range(b, Bytecode::iload, Bytecode::aload_3); }
constexpr bool is_store(Bytecode b) { return in_range(b, Bytecode::istore, Bytecode::astore_3); }
constexpr bool is_switch(Bytecode b) { return b == Bytecode::tableswitch || b == Bytecode::lookupswitch; }
constexpr bool is_jsr(Bytecode b) { return b == Bytecode::jsr || b == Bytecode::jsr_w; }
inline Kind local_kind(Bytecode b) { return traits(b).local_kind; }

// Every place that the instruction may jump to; not the next instruction.
template <class Visitor>
void for_each_target(Instruction instruction, const Visitor& visit) {
  const BytecodeTraits::Jumps jumps = traits(instruction.raw_bytecode()).jumps;
  if (jumps == BytecodeTraits::kNever) return;
  if (jumps == BytecodeTraits::kToTarget) {
    visit(instruction.target());
  } else {
    for (int i = 0, count = instruction.case_count(); i < count; ++i) visit(instruction.case_target(i));
    visit(instruction.default_target());
  }
}

}  // namespace ijen

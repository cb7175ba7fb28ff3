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
StackEffect stack_effect(const ClassFile& file, Instruction instruction);

// Applies `effect` to a vector with one element for each slot. A long or double is `result` and then `filler`.
template <class Stack, class Slot>
void apply_effect(const StackEffect& effect, Stack& stack, const Slot& result, const Slot& filler) {
  size_t base = stack.size() - effect.pops;
  for (char digit : effect.shuffle) stack.push_back(Slot(stack[base + (digit - '0')]));
  stack.erase(stack.begin() + base, stack.begin() + base + effect.pops);
  if (effect.result != Kind::Void) stack.push_back(result);
  if (is_wide(effect.result)) stack.push_back(filler);
}

Kind constant_kind(const ClassFile& file, PoolIndex index);  // Of a loadable constant.

constexpr bool is_load(Bytecode b) { return in_range(b, Bytecode::iload, Bytecode::aload_3); }
constexpr bool is_store(Bytecode b) { return in_range(b, Bytecode::istore, Bytecode::astore_3); }
constexpr bool is_switch(Bytecode b) { return b == Bytecode::tableswitch || b == Bytecode::lookupswitch; }
constexpr bool is_jsr(Bytecode b) { return b == Bytecode::jsr || b == Bytecode::jsr_w; }
// Whether Instruction::target applies.
constexpr bool has_target(Bytecode b) { return in_range(b, Bytecode::ifeq, Bytecode::jsr) || b >= Bytecode::ifnull; }
// Of the local that a load or store names.
constexpr Kind local_kind(Bytecode b) { return kind_of(is_load(b) ? info(b).pushes : info(b).pops); }

// Every place that the instruction may jump to; not the next instruction.
template <class Visitor>
void for_each_target(Instruction instruction, const Visitor& visit) {
  if (has_target(instruction.raw_bytecode())) {
    visit(instruction.target());
  } else if (is_switch(instruction.raw_bytecode())) {
    for (int i = 0, count = instruction.case_count(); i < count; ++i) visit(instruction.case_target(i));
    visit(instruction.default_target());
  }
}

}  // namespace ijen

#include "baseline/x64/virtual_stack.h"

#include <algorithm>
#include <bit>

#include "base/check.h"
#include "runtime/unoptimized_frame.h"

namespace ijen {
namespace {

using namespace Xbyak::util;
using Xbyak::Operand;

constexpr uint32_t kValueRegisters = 1 << Operand::RSI | 1 << Operand::RDI | 0xF << Operand::R8;
// Carries a slot from memory to memory, so that spilling never needs a value register.
constexpr Xbyak::Reg64 kCarrier = rbx;

bool fits_immediate(uint64_t bits) { return static_cast<int64_t>(bits) == static_cast<int32_t>(bits); }

Xbyak::Reg64 register_number(uint64_t number) { return Xbyak::Reg64(static_cast<int>(number)); }

}  // namespace

Xbyak::RegExp VirtualStack::local_address(int index) { return rbp + UnoptimizedFrame::slot_offset(index); }

void VirtualStack::reset(int depth) {
  slots_.assign(depth, {Place::Frame, 0});
  taken_ = held_ = 0;
}

void VirtualStack::load(int slot, const Reg64& target) {
  auto [place, value] = slots_[slot];
  switch (place) {
    case Place::Frame: return masm_.mov(target, qword[address(slot)]);
    case Place::Local: return masm_.mov(target, qword[local_address(static_cast<int>(value))]);
    case Place::Constant: return masm_.mov(target, value);
    case Place::Register:
      if (register_number(value) != target) masm_.mov(target, register_number(value));
      return;
    case Place::Unused: return;
  }
}

void VirtualStack::store(int slot, const Xbyak::RegExp& target) {
  auto [place, value] = slots_[slot];
  if (place == Place::Unused) return;
  if (place == Place::Register) return masm_.mov(qword[target], register_number(value));
  if (place == Place::Constant && fits_immediate(value)) return masm_.mov(qword[target], value);
  load(slot, kCarrier);
  masm_.mov(qword[target], kCarrier);
}

void VirtualStack::spill(int slot) {
  Slot& entry = slots_[slot];
  if (entry.place == Place::Frame) return;
  store(slot, address(slot));
  if (entry.place == Place::Register) taken_ &= ~(1 << entry.value);
  entry.place = Place::Frame;
}

void VirtualStack::flush() {
  for (int slot = 0; slot < depth(); ++slot) spill(slot);
}

void VirtualStack::flush_local(int index) {
  for (int slot = 0; slot < depth(); ++slot) {
    if (slots_[slot].place == Place::Local && slots_[slot].value == static_cast<uint64_t>(index)) spill(slot);
  }
}

Xbyak::Reg64 VirtualStack::allocate() {
  for (int slot = 0; taken_ == kValueRegisters; ++slot) {
    IJEN_CHECK(slot < depth());
    if (slots_[slot].place == Place::Register) spill(slot);
  }
  int number = std::countr_zero(kValueRegisters & ~taken_);
  taken_ |= 1 << number;
  held_ |= 1 << number;
  return Reg64(number);
}

void VirtualStack::end_instruction() {
  taken_ &= ~held_;
  held_ = 0;
}

void VirtualStack::push_slot(Kind kind, Slot slot) {
  slots_.push_back(slot);
  if (is_wide(kind)) slots_.push_back({Place::Unused, 0});
}

void VirtualStack::push(Kind kind, const Reg64& value) {
  Reg64 home = value;
  if ((held_ >> value.getIdx() & 1) == 0) {
    home = allocate();
    masm_.mov(home, value);
  }
  held_ &= ~(1 << home.getIdx());
  push_slot(kind, {Place::Register, static_cast<uint64_t>(home.getIdx())});
}

void VirtualStack::push_constant(Kind kind, uint64_t bits) {
  push_slot(kind, {Place::Constant, is_wide(kind) ? bits : static_cast<uint32_t>(bits)});
}

void VirtualStack::push_local(Kind kind, int index) { push_slot(kind, {Place::Local, static_cast<uint64_t>(index)}); }

void VirtualStack::drop(int slots) {
  for (; slots > 0; --slots) {
    if (slots_.back().place == Place::Register) held_ |= 1 << slots_.back().value;
    slots_.pop_back();
  }
}

void VirtualStack::drop_second_half(Kind kind) { drop(is_wide(kind) ? 1 : 0); }

Xbyak::Reg64 VirtualStack::pop(Kind kind) {
  Slot top = slots_[depth() - slots_of(kind)];
  Reg64 result = top.place == Place::Register ? register_number(top.value) : allocate();
  pop_into(kind, result);
  return result;
}

std::optional<int32_t> VirtualStack::pop_small_constant(Kind kind) {
  Slot top = slots_[depth() - slots_of(kind)];
  if (top.place != Place::Constant || (is_wide(kind) && !fits_immediate(top.value))) return std::nullopt;
  drop(slots_of(kind));
  return static_cast<int32_t>(top.value);
}

void VirtualStack::pop_into(Kind kind, const Reg64& target) {
  drop_second_half(kind);
  load(depth() - 1, target);
  drop(1);
}

void VirtualStack::pop_into(Kind kind, const Xbyak::Xmm& target) { masm_.movq(target, pop(kind)); }

void VirtualStack::pop_into_slot(Kind kind, const Xbyak::RegExp& target) {
  drop_second_half(kind);
  store(depth() - 1, target);
  drop(1);
}

void VirtualStack::pop_arguments(int slots) {
  int first = depth() - slots;
  int in_registers = std::min(slots, kArgumentRegisterCount);
  for (int slot = 0; slot < first; ++slot) spill(slot);
  for (int i = in_registers; i < slots; ++i) store(first + i, MacroAssembler::thread_argument(i));
  // Registers move first, by exchange where a later argument still sits in the target.
  std::span<Slot> arguments(slots_.data() + first, in_registers);
  for (int i = 0; i < in_registers; ++i) {
    if (arguments[i].place != Place::Register) continue;
    const Reg64& target = kArgumentRegisters[i];
    auto occupant = std::find_if(arguments.begin() + i + 1, arguments.end(), [&](Slot other) {
      return other.place == Place::Register && register_number(other.value) == target;
    });
    if (occupant == arguments.end()) {
      load(first + i, target);
    } else {
      masm_.xchg(target, register_number(arguments[i].value));
      occupant->value = arguments[i].value;
    }
  }
  for (int i = 0; i < in_registers; ++i) {
    if (arguments[i].place != Place::Register) load(first + i, kArgumentRegisters[i]);
  }
  reset(first);
}

// Takes the value out of the frame, so that the slot can change places.
void VirtualStack::lift(int slot) {
  if (slots_[slot].place != Place::Frame) return;
  Reg64 value = allocate();
  load(slot, value);
  held_ &= ~(1 << value.getIdx());
  slots_[slot] = {Place::Register, static_cast<uint64_t>(value.getIdx())};
}

// At most six registers take part, and allocate() spills from the bottom, so it never undoes a lift.
void VirtualStack::duplicate(int count, int skipped) {
  int top = depth();
  for (int slot = top - count; slot < top; ++slot) {
    Slot copy = slots_[slot];
    if (copy.place == Place::Frame || copy.place == Place::Register) {
      Reg64 value = allocate();
      load(slot, value);
      push(Kind::Int, value);
    } else {
      slots_.push_back(copy);
    }
  }
  if (skipped == 0) return;
  int first = top - count - skipped;
  for (int slot = first; slot < depth(); ++slot) lift(slot);
  std::rotate(slots_.begin() + first, slots_.begin() + top, slots_.end());
}

void VirtualStack::swap() {
  lift(depth() - 2);
  lift(depth() - 1);
  std::swap(slots_[depth() - 2], slots_[depth() - 1]);
}

}  // namespace ijen

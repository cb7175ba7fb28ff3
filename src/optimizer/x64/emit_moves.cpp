// Operands, constants and moves.

#include <algorithm>

#include "base/check.h"
#include "optimizer/portable.h"
#include "optimizer/x64/emitter.h"
#include "runtime/site_format.h"

namespace ijen::x64 {

using ir::Rep;

lir::Register java_argument_register(int slot) {
  return slot < kArgumentRegisterCount ? kArgumentRegisters[slot].getIdx() : lir::kNoRegister;
}

ArgumentCursor::Place ArgumentCursor::next(Rep rep) {
  constexpr lir::Register kCRegisters[] = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
  if (is_c_) return {static_cast<lir::Register>(ir::is_floating(rep) ? kXmm0 + floating_++ : kCRegisters[general_++])};
  if (--until_callee_ == 0) return {kRbx};
  int slot = std::exchange(general_, general_ + ir::slots_of(rep));
  return {java_argument_register(slot), slot};
}

Emitter::Place Emitter::place_of(const Operand& source) const {
  if (source.is_constant()) return {Place::Where::Constant, 0, source.constant};
  return source.reg != lir::kNoRegister ? Place::of(source.reg) : slot_of(source.value);
}

// Sixteen bytes, since a mask is read as a whole vector.
Xbyak::RegExp Emitter::literal(uint64_t bits) {
  if (ir::Portability* portability = function_.graph.portability) {
    if (const uint64_t* lasting = lasting_literal(bits)) return absolute(lasting);
    portability->refuse();
  }
  for (uint64_t* known : literals_) {
    if (*known == bits) return absolute(known);
  }
  literals_.push_back(metaspace_.make_array<uint64_t>(2).data());
  *literals_.back() = bits;
  return absolute(literals_.back());
}

Xbyak::RegExp Emitter::location(const Place& place) {
  switch (place.where) {
    case Place::Where::Slot:
      IJEN_CHECK(place.index >= 0);
      return rbp + site_format::stack_place_offset(site_format::kFirstStackPlace + place.index);
    case Place::Where::Argument: return thread_argument(place.index);
    default: return place.constant->root != nullptr ? absolute(place.constant->root) : literal(place.constant->bits);
  }
}

Xbyak::RegExp Emitter::address() const {
  const lir::Address& parts = instruction_->address;
  RegExp result(static_cast<size_t>(int64_t{parts.displacement}));
  if (parts.base == lir::Address::kThread) result = r15 + result;
  if (parts.base >= 0) result = Reg64(operand(parts.base).reg) + result;
  if (parts.index >= 0) result = result + Reg64(operand(parts.index).reg) * (1 << parts.shift);
  return result;
}

// The address, for the very next machine instruction, which is the instruction's first access to it.
Xbyak::RegExp Emitter::access() {
  if (instruction_->null_check != nullptr) {
    exits_.push_back({instruction_, instruction_->null_check, {}, static_cast<uint32_t>(getSize())});
  }
  return address();
}

Emitter::RegisterOrMemory Emitter::source(const Operand& from, int bits) {
  if (from.reg >= kXmm0) return {floating(from.reg)};
  if (from.reg != lir::kNoRegister) return {Reg64(from.reg).changeBit(bits)};
  return {{}, Address(bits, false, from.is_memory() ? access() : location(place_of(from)))};
}

void Emitter::load_constant(lir::Register to, const ir::Node& constant, Flags flags) {
  if (to >= kXmm0) {
    if (constant.is_zero()) return vxorps(floating(to), floating(to), floating(to));
    if (constant.root != nullptr) return vmovd(floating(to), dword[absolute(constant.root)]);
    return vmovsd(floating(to), qword[literal(constant.bits)]);
  }
  if (constant.root != nullptr) return mov(Reg32(to), dword[absolute(constant.root)]);
  if (constant.bits == 0 && flags == Flags::Free) return xor_(Reg32(to), Reg32(to));
  mov(Reg64(to), constant.bits);
}

void Emitter::transfer_vector(const Place& to, const Place& from) {
  Xbyak::Ymm carrier((from.is_register() ? from.index : to.is_register() ? to.index : kScratch) - kXmm0);
  if (!from.is_register()) vmovups(carrier, ptr[location(from)]);
  if (!to.is_register()) return vmovups(ptr[location(to)], carrier);
  if (from.is_register()) vmovaps(Xbyak::Ymm(to.index - kXmm0), carrier);
}

// Slots are always written whole, so an Int or a Ref in one is zero-extended as it is in a register.
void Emitter::transfer(const Transfer& move, Flags flags) {
  auto [to, from, rep] = move;
  if (to == from) return;
  if (rep == Rep::Vector) return transfer_vector(to, from);
  int bits = bits_of(rep);
  if (from.where == Place::Where::Constant) {
    if (to.is_register()) return load_constant(to.index, *from.constant, flags);
    auto value = static_cast<int64_t>(from.constant->bits);
    if (from.constant->is_immediate() && value == static_cast<int32_t>(value)) return mov(qword[location(to)], value);
    load_constant(kScratch, *from.constant, flags);
    return vmovsd(qword[location(to)], floating(kScratch));
  }
  if (to.is_general()) {
    Reg32e target = general(to.index, bits);
    if (from.is_general()) return mov(target, general(from.index, bits));
    if (!from.is_register()) return mov(target, ptr[location(from)]);
    return bits == 64 ? vmovq(Reg64(to.index), floating(from.index)) : vmovd(target.cvt32(), floating(from.index));
  }
  if (to.is_register()) {
    Xmm target = floating(to.index);
    if (from.is_general()) return vmovq(target, Reg64(from.index));
    if (from.is_register()) return vmovaps(target, floating(from.index));
    return bits == 64 ? vmovsd(target, qword[location(from)]) : vmovss(target, dword[location(from)]);
  }
  if (from.is_general()) return mov(qword[location(to)], Reg64(from.index));
  if (!from.is_register()) {
    transfer({Place::of(kScratch), from, rep});
  } else if (rep == Rep::Float && to.where == Place::Where::Argument) {
    clear_upper_lanes(floating(kScratch), floating(from.index));
  } else {
    return vmovsd(qword[location(to)], floating(from.index));
  }
  vmovsd(qword[location(to)], floating(kScratch));
}

void Emitter::copy(lir::Register to, const Operand& from, Rep rep, Flags flags) {
  if (!from.is_memory()) return transfer({Place::of(to), place_of(from), rep}, flags);
  if (to < kXmm0) return mov(general(to, bits_of(rep)), ptr[access()]);
  bits_of(rep) == 64 ? vmovsd(floating(to), qword[access()]) : vmovss(floating(to), dword[access()]);
}

// False if there is nothing to do.
bool Emitter::add_transfer(const lir::Move& move) {
  const lir::Value& value = function_.values[move.to_value];
  if (move.is_spill() && value.is_stored_at_definition) return false;
  Place to = move.to != lir::kNoRegister ? Place::of(move.to) : slot_of(move.to_value);
  Place from = move.constant != nullptr        ? Place{Place::Where::Constant, 0, move.constant}
               : move.from != lir::kNoRegister ? Place::of(move.from)
                                               : slot_of(move.from_value);
  if (to == from) return false;
  transfers_.push_back({to, from, value.rep});
  return true;
}

void Emitter::transfer_all_at_once() {
  transfers_.erase_if([](const Transfer& move) { return move.to == move.from; });
  auto is_read = [&](const Place& place) {
    for (const Transfer& move : transfers_) {
      if (move.from == place) return true;
    }
    return false;
  };
  while (!transfers_.empty()) {
    size_t before = transfers_.size();
    for (size_t i = 0; i < transfers_.size();) {
      if (is_read(transfers_[i].to)) {
        ++i;
      } else {
        transfer(transfers_[i]);
        transfers_.erase(i);
      }
    }
    if (transfers_.size() != before) continue;

    // Only cycles are left, in which each place is read exactly once.
    Transfer first = transfers_[0];
    Place parked = Place::of(kCycleScratch);
    if (first.to.is_general() && first.from.is_general()) {
      xchg(Reg64(first.to.index), Reg64(first.from.index));
      parked = first.from;
    } else {
      auto reader =
          std::find_if(transfers_.begin(), transfers_.end(), [&](auto& move) { return move.from == first.to; });
      transfer({parked, first.to, reader->rep == Rep::Vector ? Rep::Vector : Rep::Long});
      transfer(first);
    }
    transfers_.erase(0);
    for (Transfer& move : transfers_) {
      if (move.from == first.to) move.from = parked;
    }
    transfers_.erase_if([](const Transfer& move) { return move.to == move.from; });
  }
}

void Emitter::store_at_definition(lir::ValueId value, lir::Register reg) {
  const lir::Value& info = function_.values[value];
  if (info.is_stored_at_definition) transfer({slot_of(value), Place::of(reg), info.rep});
}

}  // namespace ijen::x64

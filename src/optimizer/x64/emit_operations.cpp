// Arithmetic, tests and memory accesses.

#include <utility>

#include "base/check.h"
#include "codegen/x64/stubs.h"
#include "optimizer/x64/emitter.h"

namespace ijen::x64 {
namespace {

using ir::Condition;
using ir::Op;
using ir::Rep;

// By ir::Condition.
constexpr JumpCondition kIntegerConditions[] = {
    JumpCondition::Equal,   JumpCondition::NotEqual,    JumpCondition::Less,  JumpCondition::GreaterOrEqual,
    JumpCondition::Greater, JumpCondition::LessOrEqual, JumpCondition::Below, JumpCondition::AboveOrEqual,
    JumpCondition::Above,   JumpCondition::BelowOrEqual};
constexpr JumpCondition kFloatingConditions[] = {JumpCondition::Equal, JumpCondition::NotEqual,
                                                 JumpCondition::Below, JumpCondition::AboveOrEqual,
                                                 JumpCondition::Above, JumpCondition::BelowOrEqual};

}  // namespace

template <class Source>
void Emitter::arithmetic(Op op, const Xbyak::Operand& target, const Source& value) {
  switch (op) {
    case Op::Add: return add(target, value);
    case Op::Sub: return sub(target, value);
    case Op::And: return and_(target, value);
    case Op::Or: return or_(target, value);
    case Op::Xor: return xor_(target, value);
    default: fatal("not an operation on two integers");
  }
}

void Emitter::emit_with_immediate(const Operand& a, int32_t b) {
  Reg32e result = output();
  Op op = instruction_->op;
  int bits = result.getBit();
  bool in_other_register = a.reg != lir::kNoRegister && a.reg != result.getIdx();
  if (op == Op::Mul) {
    if (a.reg == lir::kNoRegister || (b != 3 && b != 5 && b != 9)) return imul(result, source(a, bits), b);
    return lea(result, ptr[Reg64(a.reg) + Reg64(a.reg) * (b - 1)]);
  }
  if (op == Op::Add && in_other_register) return lea(result, ptr[Reg64(a.reg) + static_cast<size_t>(int64_t{b})]);
  if (op == Op::And && (b == 0xFF || b == 0xFFFF)) return movzx(result.cvt32(), source(a, b == 0xFF ? 8 : 16));
  copy(result.getIdx(), a, instruction_->rep);
  if (op == Op::Xor && b == -1) return not_(result);
  arithmetic(op, result, static_cast<uint32_t>(b));
}

void Emitter::emit_integer_arithmetic() {
  const Instruction& instruction = *instruction_;
  int bits = bits_of(instruction.rep);
  if (instruction.variant == kUpdate) {
    Address target(bits, false, access());
    if (operand(1).is_constant()) return arithmetic(instruction.op, target, immediate(operand(1)));
    return arithmetic(instruction.op, target, general(operand(1).reg, bits));
  }
  Reg32e result = output();
  if (instruction.variant == kLoadAddress) {
    const lir::Address& parts = instruction.address;
    bool only_shifts = parts.base < 0 && parts.displacement == 0 && operand(parts.index).reg == result.getIdx();
    return only_shifts ? shl(result, parts.shift) : lea(result, ptr[address()]);
  }
  const Operand* a = &operand(0);
  const Operand* b = &operand(1);
  if (is_immediate(*b)) return emit_with_immediate(*a, static_cast<int32_t>(immediate(*b)));
  if (instruction.op == Op::And && b->is_constant() && b->constant->bits == UINT32_MAX) {
    return mov(result.cvt32(), source(*a, 32));
  }

  // The output may have the register of the second operand, or of its address, only if the operation commutes.
  bool commutes = instruction.op != Op::Sub;
  if (commutes && a->reg != result.getIdx() && (b->reg == result.getIdx() || b->reg == lir::kNoRegister)) {
    std::swap(a, b);
  }
  if (instruction.op == Op::Add && a->reg != result.getIdx() && a->reg != lir::kNoRegister &&
      b->reg != lir::kNoRegister) {
    return lea(result, ptr[Reg64(a->reg) + Reg64(b->reg)]);
  }
  copy(result.getIdx(), *a, instruction.rep);
  RegisterOrMemory other = source(*b, bits);
  if (instruction.op == Op::Mul) return imul(result, other);
  if (instruction.op != Op::Min && instruction.op != Op::Max) {
    return arithmetic<Xbyak::Operand>(instruction.op, result, other);
  }
  cmp(result, other);
  instruction.op == Op::Min ? cmovg(result, other) : cmovl(result, other);
}

void Emitter::emit_floating_arithmetic() {
  bool single = instruction_->rep == Rep::Float;
  Xmm result = floating(instruction_->output_register);
  // Only the second operand can be in memory. If the first is there, the operation commutes.
  const Operand* first = &operand(0);
  const Operand* second = &operand(1);
  if (first->reg == lir::kNoRegister) std::swap(first, second);
  Xmm a = first->reg != lir::kNoRegister ? floating(first->reg) : result;
  if (first->reg == lir::kNoRegister) copy(instruction_->output_register, *first, instruction_->rep);
  RegisterOrMemory b = source(*second, bits_of(instruction_->rep));
  switch (instruction_->op) {
    case Op::Add: return single ? vaddss(result, a, b) : vaddsd(result, a, b);
    case Op::Sub: return single ? vsubss(result, a, b) : vsubsd(result, a, b);
    case Op::Mul: return single ? vmulss(result, a, b) : vmulsd(result, a, b);
    case Op::Min: return single ? vminss(result, a, b) : vminsd(result, a, b);
    case Op::Max: return single ? vmaxss(result, a, b) : vmaxsd(result, a, b);
    case Op::Div: return single ? vdivss(result, a, b) : vdivsd(result, a, b);
    default: fatal("not an operation on two floating-point numbers");
  }
}

void Emitter::emit_wide_arithmetic() {
  Rep rep = instruction_->rep;
  copy(kRax, operand(0), rep);
  if (instruction_->op == Op::MulHigh) return imul(source(operand(1), 64));
  const ir::Node& divisor = *instruction_->node->input(1);
  if (divisor.is_immediate() ? divisor.integer() == -1 : divisor.type.contains(-1)) {
    return divide(rep == Rep::Long ? Kind::Long : Kind::Int, Reg64(operand(1).reg));
  }
  rep == Rep::Long ? cqo() : cdq();
  idiv(general(operand(1).reg, bits_of(rep)));
}

void Emitter::emit_shift() {
  Reg32e result = output();
  int bits = result.getBit();
  Op op = instruction_->op;
  const Operand& value = operand(0);
  if (operand(1).is_constant()) {
    int count = static_cast<int>(immediate(operand(1))) & (bits - 1);
    if (op == Op::RotateLeft && is_modern) return rorx(result, source(value, bits), -count & (bits - 1));
    copy(result.getIdx(), value, instruction_->rep);
    if (op == Op::RotateLeft) return rol(result, count);
    return op == Op::Shl ? shl(result, count) : op == Op::Shr ? sar(result, count) : shr(result, count);
  }
  Reg32e count = general(operand(1).reg, bits);
  if (is_modern && op == Op::Shl) return shlx(result, source(value, bits), count);
  if (is_modern && op == Op::Shr) return sarx(result, source(value, bits), count);
  if (is_modern && op == Op::Ushr) return shrx(result, source(value, bits), count);
  mov(ecx, count.cvt32());
  copy(result.getIdx(), value, instruction_->rep);
  if (op == Op::RotateLeft) return rol(result, cl);
  op == Op::Shl ? shl(result, cl) : op == Op::Shr ? sar(result, cl) : shr(result, cl);
}

void Emitter::emit_unary() {
  Reg32e result = output();
  int bits = bits_of(instruction_->operand_rep);
  Reg32e wide_result = general(instruction_->output_register, bits);
  switch (instruction_->op) {
    case Op::BitCount: return popcnt(wide_result, source(operand(0), bits));
    case Op::LeadingZeros: return lzcnt(wide_result, source(operand(0), bits));
    case Op::TrailingZeros: return tzcnt(wide_result, source(operand(0), bits));
    case Op::Narrow: return movsx(result, source(operand(0), 8 << size_shift(instruction_->node->access.kind)));
    case Op::ZeroExtend: return mov(result.cvt32(), source(operand(0), 32));
    default: break;
  }
  copy(result.getIdx(), operand(0), instruction_->rep);
  if (instruction_->op == Op::ReverseBytes) return bswap(result);
  neg(result);
  if (instruction_->op == Op::Abs) cmovs(result, source(operand(0), bits));
}

void Emitter::emit_floating_unary() {
  bool single = instruction_->rep == Rep::Float;
  Xmm result = floating(instruction_->output_register);
  Xmm value = floating(operand(0).reg);
  uint64_t sign = uint64_t{1} << (bits_of(instruction_->rep) - 1);
  switch (instruction_->op) {
    case Op::Neg: return vxorps(result, value, mask(ptr[literal(sign)]));
    case Op::Abs: return vandps(result, value, mask(ptr[literal(sign - 1)]));
    case Op::Sqrt: return single ? vsqrtss(result, value, value) : vsqrtsd(result, value, value);
    case Op::Rint:
    case Op::Floor:
    case Op::Ceil: return round(single ? Kind::Float : Kind::Double, result, value, rounding_mode(instruction_->op));
    default: fatal("not an operation on one floating-point number");
  }
}

void Emitter::emit_fused_multiply_add() {
  bool single = instruction_->rep == Rep::Float;
  Xmm result = floating(instruction_->output_register);
  Xmm a = floating(operand(0).reg), b = floating(operand(1).reg), c = floating(operand(2).reg);
  if (result == b) std::swap(a, b);
  if (result == a) return single ? vfmadd213ss(result, b, c) : vfmadd213sd(result, b, c);
  if (result != c) vmovaps(result, c);
  single ? vfmadd231ss(result, a, b) : vfmadd231sd(result, a, b);
}

void Emitter::emit_conversion() {
  Rep from = instruction_->operand_rep, to = instruction_->rep;
  auto kind = [](Rep rep) {
    return rep == Rep::Int ? Kind::Int : rep == Rep::Long ? Kind::Long : rep == Rep::Float ? Kind::Float : Kind::Double;
  };
  if (!ir::is_floating(to)) {
    Reg64 result(instruction_->output_register);
    if (ir::is_floating(from)) return truncate(kind(from), kind(to), result, floating(operand(0).reg));
    return to == Rep::Long ? movsxd(result, source(operand(0), 32)) : mov(result.cvt32(), source(operand(0), 32));
  }
  Xmm result = floating(instruction_->output_register);
  if (ir::is_floating(from)) {
    Xmm value = floating(operand(0).reg);
    return to == Rep::Float ? vcvtsd2ss(result, value, value) : vcvtss2sd(result, value, value);
  }
  vxorps(result, result, result);  // The conversion keeps the upper lanes, and so would wait for them.
  RegisterOrMemory value = source(operand(0), bits_of(from));
  to == Rep::Float ? vcvtsi2ss(result, result, value) : vcvtsi2sd(result, result, value);
}

void Emitter::emit_three_way_comparison() {
  Reg32e result = output();
  Rep rep = instruction_->operand_rep;
  if (!ir::is_floating(rep)) {
    cmp(general(operand(0).reg, bits_of(rep)), general(operand(1).reg, bits_of(rep)));
    setg(result.cvt8());
    setl(temporary(0).cvt8());
  } else {
    // A NaN reads as "below", so the operands are ordered to make that the answer that it should give.
    bool swapped = instruction_->node->if_unordered;
    Xmm a = floating(operand(swapped ? 1 : 0).reg), b = floating(operand(swapped ? 0 : 1).reg);
    rep == Rep::Float ? vucomiss(a, b) : vucomisd(a, b);
    seta(swapped ? temporary(0).cvt8() : result.cvt8());
    setb(swapped ? result.cvt8() : temporary(0).cvt8());
  }
  sub(result.cvt8(), temporary(0).cvt8());
  movsx(result, result.cvt8());
}

// Gives the condition under which the class is a subtype.
JumpCondition Emitter::emit_subtype_test() {
  Reg64 type(operand(0).reg);
  Label done;
  if (operand(1).is_constant()) {
    if (const Class* super = displayed_class(*operand(1).constant)) {
      cmp(dword[type + offsetof(Class, display) + 4 * super->depth], low_address(super));
      return JumpCondition::Equal;
    }
    mov(eax, type.cvt32());
    probe_supertype(*from_low_address<const Class>(immediate(operand(1))));
    return JumpCondition::NotEqual;
  }
  // This is mostly an array store, and so the same class or one in the display.
  Reg64 super(operand(1).reg);
  Label slow;
  movzx(eax, byte[super + offsetof(Class, depth)]);
  cmp(al, Class::kNotInDisplay);
  je(slow, T_SHORT);
  cmp(dword[type + rax * 4 + offsetof(Class, display)], super.cvt32());
  jmp(done, T_SHORT);
  L(slow);
  mov(eax, type.cvt32());
  mov(ebx, super.cvt32());
  call_code(stubs.subtype_test);
  cmp(ebx, 1);
  L(done);
  return JumpCondition::Equal;
}

JumpCondition Emitter::emit_floating_test() {
  bool single = instruction_->operand_rep == Rep::Float;
  Condition condition = instruction_->condition;
  Xmm a = floating(operand(0).reg);
  RegisterOrMemory b = source(operand(1), single ? 32 : 64);
  if (condition > Condition::NotEqual || (condition == Condition::Equal) == instruction_->node->if_unordered) {
    single ? vucomiss(a, b) : vucomisd(a, b);
    return kFloatingConditions[static_cast<int>(condition)];
  }
  // Java's equality would take two flags. The mask for "equal" is a NaN, which takes one.
  Xmm equal = floating(kScratch);
  single ? vcmpeqss(equal, a, b) : vcmpeqsd(equal, a, b);
  vucomiss(equal, equal);
  return condition == Condition::Equal ? JumpCondition::Parity : JumpCondition::NoParity;
}

// Sets the flags, and gives the condition under which the test holds.
JumpCondition Emitter::emit_test() {
  Condition condition = instruction_->condition;
  if (condition == Condition::Subtype) return emit_subtype_test();
  if (condition == Condition::NotSubtype) return opposite(emit_subtype_test());
  if (ir::is_floating(instruction_->operand_rep)) return emit_floating_test();
  const Operand& a = operand(0);
  const Operand& b = operand(1);
  int bits = a.is_memory() ? 8 << size_shift(instruction_->address.kind) : bits_of(instruction_->operand_rep);
  if (instruction_->variant == kBitTest) {
    if (!b.is_constant()) {
      test(source(a, bits), general(b.reg, bits));
    } else {
      test(source(a, immediate(b) <= INT8_MAX ? 8 : bits), immediate(b));
    }
  } else if (!is_immediate(b)) {
    cmp(general(a.reg, bits), source(b, bits));
  } else if (immediate(b) == 0 && a.reg != lir::kNoRegister) {
    test(general(a.reg, bits), general(a.reg, bits));
  } else {
    cmp(source(a, bits), immediate(b));
  }
  return kIntegerConditions[static_cast<int>(condition)];
}

void Emitter::emit_choice() {
  JumpCondition condition = emit_test();
  Rep rep = instruction_->rep;
  lir::Register result = instruction_->output_register;
  // The output starts as `base`, and becomes `other` if the condition holds.
  const Operand* other = &operand(2);
  const Operand* base = &operand(3);
  bool is_boolean = other->is_constant() && base->is_constant() && !ir::is_floating(rep);
  if (is_boolean ? other->constant->bits == 0 : other->reg == result || other->is_constant()) {
    std::swap(other, base);
    condition = opposite(condition);
  }
  if (is_boolean) {
    set_if(condition, Reg64(result).cvt8());
    return movzx(Reg32(result), Reg64(result).cvt8());
  }
  if (!ir::is_floating(rep)) {
    copy(result, *base, rep, Flags::Keep);
    return move_if(condition, output(), source(*other, bits_of(rep)));
  }
  Label done;
  if (other->reg == result) {
    std::swap(other, base);
    condition = opposite(condition);
  }
  copy(result, *base, rep, Flags::Keep);
  jump_if(opposite(condition), done, T_SHORT);
  copy(result, *other, rep);
  L(done);
}

void Emitter::emit_load() {
  if (ir::is_floating(instruction_->rep)) return copy(instruction_->output_register, operand(0), instruction_->rep);
  load_value(instruction_->address.kind, Reg64(instruction_->output_register), access());
  if (instruction_->op == Op::ClassOf) and_(output(), header::kClassMask);
}

void Emitter::emit_barrier() {
  if (!instruction_->node->access.needs_barrier) return;
  if (instruction_->variant != kField) return mark_card(address(), temporary(0));
  write_barrier(Reg64(operand(instruction_->address.index).reg), address(), temporary(0));
}

void Emitter::emit_store() {
  Kind kind = instruction_->address.kind;
  const Operand& value = operand(1);
  int bits = 8 << size_shift(kind);
  if (value.is_constant()) {
    int unused_bits = 64 - bits;
    mov(Address(bits, false, access()), static_cast<int64_t>(value.constant->bits << unused_bits) >> unused_bits);
  } else if (value.reg < kXmm0) {
    store_value(kind, access(), Reg64(value.reg));
  } else {
    bits == 64 ? vmovsd(qword[access()], floating(value.reg)) : vmovss(dword[access()], floating(value.reg));
  }
  emit_barrier();
}

void Emitter::emit_atomic() {
  Kind kind = instruction_->address.kind;
  int bits = 8 << size_shift(kind);
  Reg old = Reg64(instruction_->output_register).changeBit(bits);
  copy(instruction_->output_register, operand(1), instruction_->rep);
  Address target(bits, false, access());
  if (instruction_->op == Op::Exchange) {
    xchg(target, old);
  } else {
    lock();
    instruction_->op == Op::FetchAdd ? xadd(target, old) : cmpxchg(target, Reg64(operand(2).reg).changeBit(bits));
  }
  if (kind == Kind::Byte || kind == Kind::Short) movsx(output(), old);
  if (kind == Kind::Boolean || kind == Kind::Char) movzx(output(), old);
  emit_barrier();
}

}  // namespace ijen::x64

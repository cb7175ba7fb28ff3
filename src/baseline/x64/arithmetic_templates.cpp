// The templates for arithmetic, conversions and comparisons.

#include "baseline/x64/templates.h"
#include "runtime/math_functions.h"

namespace ijen {
namespace {

using B = Bytecode;

Xbyak::Reg32e sized(const Xbyak::Reg64& value, Kind kind) {
  return Xbyak::Reg32e(value.getIdx(), is_wide(kind) ? 64 : 32);
}

bool is_floating(Kind kind) { return kind == Kind::Float || kind == Kind::Double; }

}  // namespace

template <class Emit>
void Templates::integer_operation(Kind kind, const Emit& operation) {
  std::optional<int32_t> constant = stack_.pop_small_constant(kind);
  Reg64 right = constant ? rax : stack_.pop(kind);
  Reg64 left = stack_.pop(kind);
  constant ? operation(sized(left, kind), *constant) : operation(sized(left, kind), sized(right, kind));
  stack_.push(kind, left);
}

void Templates::arithmetic(Bytecode bytecode) {
  Kind kind = kind_of(info(bytecode).pops);
  if (bytecode >= B::lcmp) return compare(bytecode, kind);
  if (bytecode >= B::i2b)
    return convert(kind, bytecode == B::i2b ? Kind::Byte : bytecode == B::i2c ? Kind::Char : Kind::Short);
  if (bytecode >= B::i2l) return convert(kind, kind_of(info(bytecode).pushes));
  if (in_range(bytecode, B::ishl, B::lushr)) return shift(bytecode, kind);
  if (in_range(bytecode, B::ineg, B::dneg)) return negate(kind);
  if (is_floating(kind)) return floating_operation(bytecode, kind);
  // Each long operation follows the int one.
  switch (static_cast<Bytecode>(static_cast<int>(bytecode) - (kind == Kind::Long ? 1 : 0))) {
    case B::iadd: return integer_operation(kind, [&](auto left, auto right) { add(left, right); });
    case B::isub: return integer_operation(kind, [&](auto left, auto right) { sub(left, right); });
    case B::iand: return integer_operation(kind, [&](auto left, auto right) { and_(left, right); });
    case B::ior: return integer_operation(kind, [&](auto left, auto right) { or_(left, right); });
    case B::ixor: return integer_operation(kind, [&](auto left, auto right) { xor_(left, right); });
    case B::imul:
      return integer_operation(kind, [&](auto left, auto right) {
        if constexpr (std::is_integral_v<decltype(right)>) {
          imul(left, left, right);
        } else {
          imul(left, right);
        }
      });
    case B::idiv: return integer_division(kind, rax);
    default: return integer_division(kind, rdx);
  }
}

void Templates::integer_division(Kind kind, const Reg64& result) {
  Reg64 divisor = stack_.pop(kind);
  stack_.pop_into(kind, rax);
  test(sized(divisor, kind), sized(divisor, kind));
  jz(thrower(RuntimeCall::ThrowDivisionByZero));
  divide(kind, divisor);
  stack_.push(kind, result);
}

// The processor masks the count as Java does.
void Templates::shift(Bytecode bytecode, Kind kind) {
  std::optional<int32_t> constant = stack_.pop_small_constant(Kind::Int);
  if (!constant) stack_.pop_into(Kind::Int, rcx);
  Reg64 value = stack_.pop(kind);
  auto shift_by = [&](const auto& count) {
    if (bytecode <= B::lshl) return shl(sized(value, kind), count);
    bytecode <= B::lshr ? sar(sized(value, kind), count) : shr(sized(value, kind), count);
  };
  constant ? shift_by(*constant & 63) : shift_by(cl);
  stack_.push(kind, value);
}

void Templates::push_floating(Kind kind) {
  Reg64 result = stack_.allocate();
  kind == Kind::Float ? movd(result.cvt32(), xmm0) : movq(result, xmm0);
  stack_.push(kind, result);
}

void Templates::floating_operation(Bytecode bytecode, Kind kind) {
  bool single = kind == Kind::Float;
  stack_.pop_into(kind, xmm1);
  stack_.pop_into(kind, xmm0);
  if (bytecode <= B::dadd) {
    single ? addss(xmm0, xmm1) : addsd(xmm0, xmm1);
  } else if (bytecode <= B::dsub) {
    single ? subss(xmm0, xmm1) : subsd(xmm0, xmm1);
  } else if (bytecode <= B::dmul) {
    single ? mulss(xmm0, xmm1) : mulsd(xmm0, xmm1);
  } else if (bytecode <= B::ddiv) {
    single ? divss(xmm0, xmm1) : divsd(xmm0, xmm1);
  } else {
    stack_.flush();
    call_leaf(single ? reinterpret_cast<const void*>(&float_remainder)
                     : reinterpret_cast<const void*>(&double_remainder));
  }
  push_floating(kind);
}

void Templates::negate(Kind kind) {
  Reg64 value = stack_.pop(kind);
  is_floating(kind) ? btc(sized(value, kind), is_wide(kind) ? 63 : 31) : neg(sized(value, kind));
  stack_.push(kind, value);
}

void Templates::narrow(Kind kind, const Reg64& value) {
  switch (kind) {
    case Kind::Boolean: return and_(value.cvt32(), 1);
    case Kind::Byte: return movsx(value.cvt32(), value.cvt8());
    case Kind::Char: return movzx(value.cvt32(), value.cvt16());
    case Kind::Short: return movsx(value.cvt32(), value.cvt16());
    default: return;
  }
}

void Templates::convert(Kind from, Kind to) {
  Reg64 value = stack_.pop(from);
  if (is_floating(from)) movq(xmm0, value);
  if (is_floating(to)) {
    if (is_floating(from)) {
      to == Kind::Float ? cvtsd2ss(xmm0, xmm0) : cvtss2sd(xmm0, xmm0);
    } else {
      xorps(xmm0, xmm0);  // The conversion would otherwise wait for the register's old value.
      to == Kind::Float ? cvtsi2ss(xmm0, sized(value, from)) : cvtsi2sd(xmm0, sized(value, from));
    }
    return push_floating(to);
  }
  if (is_floating(from)) {
    truncate(from, to, value, xmm0);
  } else if (to == Kind::Long) {
    movsxd(value, value.cvt32());
  } else {
    to == Kind::Int ? mov(value.cvt32(), value.cvt32()) : narrow(to, value);
  }
  stack_.push(to, value);
}

void Templates::compare(Bytecode bytecode, Kind kind) {
  Reg64 right = stack_.pop(kind);
  Reg64 left = stack_.pop(kind);
  // An unordered pair looks "below". Swapping the operands and negating the answer makes it "greater".
  bool nan_is_greater = bytecode == B::fcmpg || bytecode == B::dcmpg;
  if (kind == Kind::Long) {
    cmp(left, right);
    setg(al);
    setl(cl);
  } else {
    movq(nan_is_greater ? xmm1 : xmm0, left);
    movq(nan_is_greater ? xmm0 : xmm1, right);
    kind == Kind::Float ? ucomiss(xmm0, xmm1) : ucomisd(xmm0, xmm1);
    seta(nan_is_greater ? cl : al);
    setb(nan_is_greater ? al : cl);
  }
  sub(al, cl);
  movsx(left.cvt32(), al);
  stack_.push(Kind::Int, left);
}

}  // namespace ijen

// Division by a constant becomes a multiplication by its scaled reciprocal (Granlund and Montgomery, 1994).

#include <bit>

#include "optimizer/simplifier.h"
#include "optimizer/types.h"

namespace ijen::ir {
namespace {

__extension__ using UnsignedWide = unsigned __int128;

// The divisor is 2 or more.
Node* quotient(Simplifier& s, Node* dividend, uint64_t divisor) {
  int width = dividend->rep == Rep::Int ? 32 : 64;
  int log = std::bit_width(divisor - 1);
  bool may_be_negative = s.type_of(dividend).min < 0;
  if (std::has_single_bit(divisor)) {
    if (!may_be_negative) return s.binary(Op::Shr, dividend, log);
    Node* bias = s.binary(Op::Ushr, log == 1 ? dividend : s.binary(Op::Shr, dividend, width - 1), width - log);
    return s.binary(Op::Shr, s.binary(Op::Add, dividend, bias), log);
  }
  // Between 2^(width-1) and 2^width, so as a Long's operand it has wrapped, which the addition below makes good.
  auto multiplier = static_cast<int64_t>((UnsignedWide{1} << (width + log - 1)) / divisor + 1);
  Node* floor = nullptr;
  if (width == 32) {
    Node* product = s.binary(Op::Mul, s.convert(Rep::Long, dividend), multiplier);
    floor = s.convert(Rep::Int, s.binary(Op::Shr, product, width + log - 1));
  } else {
    floor = s.binary(Op::Shr, s.binary(Op::Add, s.binary(Op::MulHigh, dividend, multiplier), dividend), log - 1);
  }
  return may_be_negative ? s.binary(Op::Sub, floor, s.binary(Op::Shr, dividend, width - 1)) : floor;
}

}  // namespace

Node* fold_division(Simplifier& simplifier, Node* node) {
  Node* dividend = node->input(0);
  int64_t divisor = node->input(1)->integer();
  if (divisor == 0 || divisor == any_value(node->rep).min) return nullptr;
  int64_t size = divisor < 0 ? -divisor : divisor;
  if (node->is(Op::Rem) && std::has_single_bit<uint64_t>(size) && simplifier.type_of(dividend).min >= 0) {
    return simplifier.binary(Op::And, dividend, size - 1);
  }
  Type result_range = infer_range(simplifier.facts, node);
  Node* result = size == 1 ? dividend : quotient(simplifier, dividend, size);
  if (node->is(Op::Rem)) {
    result = simplifier.binary(Op::Sub, dividend, simplifier.binary(Op::Mul, result, size));
  } else if (divisor < 0) {
    result = simplifier.add(Op::Neg, node->rep, {result});
  }
  simplifier.facts.refine(result, result_range);
  return result;
}

}  // namespace ijen::ir

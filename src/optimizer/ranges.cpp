// The ranges of integer operations.

#include <algorithm>
#include <bit>

#include "optimizer/simplifier.h"
#include "optimizer/types.h"

namespace ijen::ir {
namespace {

__extension__ using Wide = __int128;

// An operation that may wrap around can give anything.
Type span_of(Rep rep, std::initializer_list<Wide> values) {
  auto [least, greatest] = std::minmax(values);
  Type all = any_value(rep);
  return least < all.min || greatest > all.max ? all
                                               : range(static_cast<int64_t>(least), static_cast<int64_t>(greatest));
}

Type product(Rep rep, const Type& a, const Type& b) {
  return span_of(rep, {Wide{a.min} * b.min, Wide{a.min} * b.max, Wide{a.max} * b.min, Wide{a.max} * b.max});
}

int64_t fill_low_bits(int64_t value) { return value == 0 ? 0 : INT64_MAX >> (std::countl_zero<uint64_t>(value) - 1); }

Type shift_range(const Node* node, const Type& a, const Type& count) {
  Type all = any_value(node->rep);
  if (!is_single(count)) {
    bool shrinks = node->is(Op::Shr) || (node->is(Op::Ushr) && a.min >= 0);
    return shrinks ? range(std::min<int64_t>(a.min, 0), std::max<int64_t>(a.max, 0)) : all;
  }
  int bits = static_cast<int>(count.min & (node->rep == Rep::Int ? 31 : 63));
  if (node->is(Op::Shl)) return span_of(node->rep, {a.min * (Wide{1} << bits), a.max * (Wide{1} << bits)});
  if (node->is(Op::Shr) || a.min >= 0 || bits == 0) return range(a.min >> bits, a.max >> bits);
  return range(0, all.max >> (bits - 1));
}

Type binary_range(const Node* node, const Type& a, const Type& b) {
  Rep rep = node->rep;
  Type all = any_value(rep);
  switch (node->op) {
    case Op::Add: return span_of(rep, {Wide{a.min} + b.min, Wide{a.max} + b.max});
    case Op::Sub: return span_of(rep, {Wide{a.min} - b.max, Wide{a.max} - b.min});
    case Op::Mul: return product(rep, a, b);
    case Op::Div:
      if (b.min < 0) return all;
      return range(std::min<int64_t>(a.min / std::max<int64_t>(b.min, 1), 0),
                   std::max<int64_t>(a.max / std::max<int64_t>(b.min, 1), 0));
    case Op::Rem: {
      auto bound = static_cast<int64_t>(std::max({Wide{b.max}, -Wide{b.min}, Wide{1}}) - 1);
      return range(std::clamp<int64_t>(a.min, -bound, 0), std::clamp<int64_t>(a.max, 0, bound));
    }
    case Op::Min: return range(std::min(a.min, b.min), std::min(a.max, b.max));
    case Op::Max: return range(std::max(a.min, b.min), std::max(a.max, b.max));
    case Op::And:
      if (a.min < 0 && b.min < 0) return all;
      return range(0, std::min(a.min < 0 ? all.max : a.max, b.min < 0 ? all.max : b.max));
    case Op::Or:
    case Op::Xor: return a.min < 0 || b.min < 0 ? all : range(0, fill_low_bits(a.max | b.max));
    case Op::Shl:
    case Op::Shr:
    case Op::Ushr: return shift_range(node, a, b);
    case Op::Compare: return range(-1, 1);
    default: return all;
  }
}

Type unary_range(const Node* node, const Type& a) {
  Rep from = node->input(0)->rep;
  Type all = any_value(node->rep);
  switch (node->op) {
    case Op::Neg: return span_of(node->rep, {-Wide{a.min}, -Wide{a.max}});
    case Op::Abs: return span_of(node->rep, {0, std::max(-Wide{a.min}, Wide{a.max})});
    case Op::Convert: return is_integral(from) ? span_of(node->rep, {a.min, a.max}) : all;
    case Op::ZeroExtend: return a.min >= 0 ? a : range(0, UINT32_MAX);
    case Op::Narrow: return type_of_kind(node->access.kind);
    case Op::BitCount:
    case Op::LeadingZeros:
    case Op::TrailingZeros: return range(0, from == Rep::Int ? 32 : 64);
    case Op::ArrayLength: return range(0, kMaxArrayLength);
    default: return all;
  }
}

}  // namespace

Type infer_range(const Facts& facts, const Node* node) {
  if (node->is(Op::Select)) return join(facts.type_of(node->input(2)), facts.type_of(node->input(3)));
  if (node->inputs.size() == 1) return unary_range(node, facts.type_of(node->input(0)));
  if (node->inputs.size() == 2) return binary_range(node, facts.type_of(node->input(0)), facts.type_of(node->input(1)));
  return any_value(node->rep);
}

}  // namespace ijen::ir

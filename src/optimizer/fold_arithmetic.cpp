// Constant folding and algebraic rules. A rule keeps the representation and moves toward fewer or cheaper nodes, or
// moves a constant outward, so rewriting ends.

#include <algorithm>
#include <bit>
#include <cmath>

#include "optimizer/simplifier.h"
#include "optimizer/types.h"
#include "runtime/value.h"

namespace ijen::ir {
namespace {

int width_of(Rep rep) { return rep == Rep::Int ? 32 : 64; }
bool is_integer(const Node* node, int64_t value) { return node->is_immediate() && node->integer() == value; }
bool has_constant(const Node* node, Op op) { return node->is(op) && node->input(1)->is_immediate(); }

double real_of(const Node* node) {
  return node->rep == Rep::Float ? Value{node->bits}.as<float>() : Value{node->bits}.as<double>();
}

// Rounding a double result of two floats to a float gives the same as rounding once.
Node* real_constant(Graph& graph, Rep rep, double value) {
  return graph.constant(rep, rep == Rep::Float ? Value::of(static_cast<float>(value)).bits : Value::of(value).bits);
}

std::optional<int64_t> evaluate(Op op, Rep rep, int64_t a, int64_t b) {
  auto x = static_cast<uint64_t>(a);
  auto y = static_cast<uint64_t>(b);
  int count = static_cast<int>(b & (width_of(rep) - 1));
  switch (op) {
    case Op::Add: return x + y;
    case Op::Sub: return x - y;
    case Op::Mul: return x * y;
    case Op::Div: return b == 0 ? std::nullopt : std::optional<int64_t>(b == -1 ? static_cast<int64_t>(-x) : a / b);
    case Op::Rem: return b == 0 ? std::nullopt : std::optional<int64_t>(b == -1 ? 0 : a % b);
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Shl: return x << count;
    case Op::Shr: return a >> count;
    case Op::Ushr: return (rep == Rep::Int ? static_cast<uint32_t>(a) : x) >> count;
    case Op::RotateLeft: return rep == Rep::Int ? std::rotl(static_cast<uint32_t>(a), count) : std::rotl(x, count);
    default: return std::nullopt;
  }
}

Node* fold_real(Simplifier& s, Node* node) {
  Node* a = node->input(0);
  Node* b = node->input(1);
  if (!b->is_immediate()) return nullptr;
  double y = real_of(b);
  if (a->is_immediate()) {
    double x = real_of(a);
    return real_constant(s.graph, node->rep,
                         node->is(Op::Add)   ? x + y
                         : node->is(Op::Sub) ? x - y
                         : node->is(Op::Mul) ? x * y
                                             : x / y);
  }
  int exponent = 0;
  // The reciprocal of a power of two is exact, well inside the normal range of a float.
  if (node->is(Op::Div) && std::frexp(y, &exponent) == 0.5 && std::abs(exponent) < 100) {
    return s.binary(Op::Mul, a, real_constant(s.graph, node->rep, 1 / y));
  }
  return nullptr;
}

// (x << n) | (x >>> -n), and the same with + or ^ when n is a constant.
Node* fold_rotation(Simplifier& s, Node* node) {
  Node* left = node->input(0);
  Node* right = node->input(1);
  if (left->is(Op::Ushr)) std::swap(left, right);
  if (!left->is(Op::Shl) || !right->is(Op::Ushr) || left->input(0) != right->input(0)) return nullptr;
  Node* up = left->input(1);
  Node* down = right->input(1);
  auto negates = [](const Node* x, const Node* y) { return x->is(Op::Neg) && x->input(0) == y; };
  bool matches = up->is_immediate() && down->is_immediate()
                     ? up->integer() + down->integer() == width_of(node->rep)
                     : node->is(Op::Or) && (negates(up, down) || negates(down, up));
  return matches ? s.binary(Op::RotateLeft, left->input(0), up) : nullptr;
}

Node* fold_shift(Simplifier& s, Node* node, Node* a, int64_t count) {
  int width = width_of(node->rep);
  if ((count & (width - 1)) != count) return s.binary(node->op, a, count & (width - 1));
  if (count == 0) return a;
  if (!node->is(Op::RotateLeft) && has_constant(a, node->op) && a->input(1)->integer() + count < width) {
    return s.binary(node->op, a->input(0), a->input(1)->integer() + count);
  }
  if (!has_constant(a, Op::Shl) || a->input(1)->integer() != count || node->op < Op::Shr || node->op > Op::Ushr)
    return nullptr;
  Type kept = s.type_of(a->input(0));
  bool loses_nothing = kept.min >= 0 && kept.max <= any_value(node->rep).max >> count;
  return loses_nothing ? a->input(0) : nullptr;
}

Node* fold_mask(Simplifier& s, Node* a, int64_t mask) {
  if (mask == 0) return s.graph.integer(a->rep, 0);
  Type type = s.type_of(a);
  bool is_low_bits = (mask & (static_cast<uint64_t>(mask) + 1)) == 0;
  if (mask == -1 || (is_low_bits && is_within(type, range(0, mask)))) return a;
  if (a->is(Op::Narrow) && mask > 0 && mask <= 2 * type_of_kind(a->access.kind).max + 1)
    return s.binary(Op::And, a->input(0), mask);
  if (mask == UINT32_MAX && a->is(Op::Convert) && a->input(0)->rep == Rep::Int) {
    return s.add(Op::ZeroExtend, Rep::Long, {a->input(0)});
  }
  return nullptr;
}

Node* fold_with_constant(Simplifier& s, Node* node, Node* a, int64_t b) {
  if (node->has(effect::kCommutes) && has_constant(a, node->op)) {
    if (auto both = evaluate(node->op, node->rep, a->input(1)->integer(), b))
      return s.binary(node->op, a->input(0), *both);
  }
  switch (node->op) {
    case Op::Add:
    case Op::Xor: return b == 0 ? a : nullptr;
    case Op::Or: return b == 0 ? a : b == -1 ? node->input(1) : nullptr;
    case Op::Sub: return s.binary(Op::Add, a, static_cast<int64_t>(-static_cast<uint64_t>(b)));
    case Op::Mul:
      if (b == 0) return node->input(1);
      if (b == -1) return s.add(Op::Neg, a->rep, {a});
      return b > 0 && std::has_single_bit<uint64_t>(b) ? s.binary(Op::Shl, a, std::countr_zero<uint64_t>(b)) : nullptr;
    case Op::Div:
    case Op::Rem: return fold_division(s, node);
    case Op::And: return fold_mask(s, a, b);
    case Op::Shl:
    case Op::Shr:
    case Op::Ushr:
    case Op::RotateLeft: return fold_shift(s, node, a, b);
    default: return nullptr;
  }
}

Node* fold_subtraction(Simplifier& s, Node* a, Node* b) {
  if (a == b) return s.graph.integer(a->rep, 0);
  if (a->is_zero()) return s.add(Op::Neg, b->rep, {b});
  if (a->is(Op::Add) && a->input(0) == b) return a->input(1);
  if (a->is(Op::Add) && a->input(1) == b) return a->input(0);
  return nullptr;
}

Node* fold_integer(Simplifier& s, Node* node) {
  Node* a = node->input(0);
  Node* b = node->input(1);
  if (node->is(Op::Min) || node->is(Op::Max)) {
    if (auto is_less = s.facts.decide({Condition::LessEqual, a, b})) return *is_less == node->is(Op::Min) ? a : b;
    if (s.facts.decide({Condition::LessEqual, b, a}) == true) return node->is(Op::Min) ? b : a;
  }
  if (b->is_immediate()) {
    auto value = a->is_immediate() ? evaluate(node->op, node->rep, a->integer(), b->integer()) : std::nullopt;
    return value ? s.graph.integer(node->rep, *value) : fold_with_constant(s, node, a, b->integer());
  }
  switch (node->op) {
    case Op::Sub: return fold_subtraction(s, a, b);
    case Op::And: return a == b ? a : nullptr;
    case Op::Or: return a == b ? a : fold_rotation(s, node);
    case Op::Xor: return a == b ? s.graph.integer(node->rep, 0) : fold_rotation(s, node);
    case Op::Add:
      if (a->is(Op::Sub) && a->input(1) == b) return a->input(0);
      if (b->is(Op::Sub) && b->input(1) == a) return b->input(0);
      return fold_rotation(s, node);
    case Op::Shl:
    case Op::Shr:
    case Op::Ushr: {
      int64_t used_bits = width_of(node->rep) - 1;
      bool is_masked = has_constant(b, Op::And) && (b->input(1)->integer() & used_bits) == used_bits;
      return is_masked ? s.binary(node->op, a, b->input(0)) : nullptr;
    }
    default: return nullptr;
  }
}

Node* convert_constant(Graph& graph, Rep to, const Node* value) {
  if (is_integral(value->rep)) {
    if (is_integral(to)) return graph.integer(to, value->integer());
    return real_constant(
        graph, to, to == Rep::Float ? static_cast<float>(value->integer()) : static_cast<double>(value->integer()));
  }
  double real = real_of(value);
  if (is_floating(to)) return real_constant(graph, to, real);
  Type limits = any_value(to);
  if (std::isnan(real)) return graph.integer(to, 0);
  if (real >= static_cast<double>(limits.max)) return graph.integer(to, limits.max);
  return graph.integer(to, real <= static_cast<double>(limits.min) ? limits.min : static_cast<int64_t>(real));
}

Node* fold_conversion(Simplifier& s, Node* node, Node* a) {
  if (a->is_immediate()) return convert_constant(s.graph, node->rep, a);
  bool is_widened =
      (a->is(Op::Convert) || a->is(Op::ZeroExtend)) && a->rep == Rep::Long && a->input(0)->rep == Rep::Int;
  if (node->rep == Rep::Int && is_widened) return a->input(0);
  if (node->rep != Rep::Float || a->rep != Rep::Double) return nullptr;
  auto is_float = [](const Node* x) { return x->is(Op::Convert) && x->input(0)->rep == Rep::Float; };
  // A double has more than twice a float's digits, so rounding a square root twice does no harm.
  return a->is(Op::Sqrt) && is_float(a->input(0)) ? s.add(Op::Sqrt, Rep::Float, {a->input(0)->input(0)}) : nullptr;
}

Node* fold_unary(Simplifier& s, Node* node) {
  Node* a = node->input(0);
  Graph& graph = s.graph;
  bool is_known = a->is_immediate();
  int unused_bits = 64 - width_of(a->rep);
  switch (node->op) {
    case Op::Convert: return fold_conversion(s, node, a);
    case Op::ZeroExtend: return is_known ? graph.constant(Rep::Long, a->bits) : nullptr;
    case Op::Bits:
      if (a->is(Op::Bits) && a->input(0)->rep == node->rep) return a->input(0);
      return is_known ? graph.constant(node->rep, a->bits) : nullptr;
    case Op::Narrow:
      if (is_within(s.type_of(a), type_of_kind(node->access.kind))) return a;
      if (!is_known) return nullptr;
      return graph.int_constant(node->access.kind == Kind::Byte ? static_cast<int8_t>(a->bits)
                                                                : static_cast<int16_t>(a->bits));
    case Op::Neg:
      if (a->is(Op::Neg)) return a->input(0);
      if (!is_known) return nullptr;
      return is_floating(a->rep) ? real_constant(graph, a->rep, -real_of(a))
                                 : graph.integer(a->rep, static_cast<int64_t>(-a->bits));
    case Op::Abs: return is_integral(a->rep) && s.type_of(a).min >= 0 ? a : nullptr;
    case Op::BitCount: return is_known ? graph.int_constant(std::popcount(a->bits)) : nullptr;
    case Op::LeadingZeros: return is_known ? graph.int_constant(std::countl_zero(a->bits) - unused_bits) : nullptr;
    case Op::TrailingZeros: return is_known && a->bits != 0 ? graph.int_constant(std::countr_zero(a->bits)) : nullptr;
    default: return nullptr;
  }
}

Node* fold_comparison(Graph& graph, const Node* node) {
  const Node* a = node->input(0);
  const Node* b = node->input(1);
  if (!a->is_immediate() || !b->is_immediate()) return nullptr;
  std::partial_ordering order = a->rep == Rep::Long ? a->integer() <=> b->integer() : real_of(a) <=> real_of(b);
  if (order == std::partial_ordering::unordered) return graph.int_constant(node->if_unordered ? 1 : -1);
  return graph.int_constant(std::is_lt(order) ? -1 : std::is_gt(order) ? 1 : 0);
}

Node* fold_select(Simplifier& s, Node* node) {
  Test test = Test::of(node);
  Node* if_true = node->input(2);
  Node* if_false = node->input(3);
  if (if_true == if_false) return if_true;
  if (std::optional<bool> answer = s.decide(test)) return *answer ? if_true : if_false;
  test.store_in(node);
  bool copies_flag = test.condition == Condition::NotEqual && test.b->is_zero() && test.a->rep == Rep::Int &&
                     node->rep == Rep::Int && is_integer(if_true, 1) && if_false->is_zero() &&
                     is_within(s.type_of(test.a), range(0, 1));
  if (copies_flag) return test.a;
  if (node->rep == Rep::Ref) node->type = meet(node->type, join(s.type_of(if_true), s.type_of(if_false)));
  return nullptr;
}

}  // namespace

Node* fold_arithmetic(Simplifier& simplifier, Node* node) {
  if (node->is(Op::Select)) return fold_select(simplifier, node);
  if (node->is(Op::Compare)) return fold_comparison(simplifier.graph, node);
  if (node->is(Op::CallPure)) return nullptr;
  if (node->inputs.size() == 1) return fold_unary(simplifier, node);
  if (node->inputs.size() != 2) return nullptr;
  if (node->has(effect::kCommutes)) {
    auto rank = [](const Node* input) { return input->is_immediate() ? UINT32_MAX : input->id; };
    if (rank(node->input(0)) > rank(node->input(1))) std::swap(node->inputs[0], node->inputs[1]);
  }
  return is_floating(node->rep) ? fold_real(simplifier, node) : fold_integer(simplifier, node);
}

}  // namespace ijen::ir

#include "base/futex.h"
#include "optimizer/back_end.h"
#include "optimizer/intrinsics.h"
#include "optimizer/types.h"
#include "runtime/boxes.h"

namespace ijen::ir {
namespace {

constexpr int64_t kNanosecondsPerMillisecond = 1'000'000;
const LeafFunction kMonotonicClock{"monotonic_nanoseconds", reinterpret_cast<const void*>(&monotonic_nanoseconds)};
const LeafFunction kWallClock{"wall_clock_nanoseconds", reinterpret_cast<const void*>(&wall_clock_nanoseconds)};

template <Op kOp>
bool operation(const IntrinsicCall& call) {
  if ((kOp == Op::Fma || kOp == Op::LeadingZeros || kOp == Op::TrailingZeros) && !has_all_operations()) return false;
  return call.give(
      call.builder.add(call.graph.new_node(kOp, rep_of(call.invocation.result), call.invocation.arguments)));
}

bool nano_time(const IntrinsicCall& call) {
  return call.give(call.builder.call_leaf(Op::CallLeaf, kMonotonicClock, Rep::Long, {}));
}

bool current_time_millis(const IntrinsicCall& call) {
  Node* now = call.builder.call_leaf(Op::CallLeaf, kWallClock, Rep::Long, {});
  return call.give(call.builder.binary(Op::Div, now, kNanosecondsPerMillisecond));
}

// valueOf is inlined as it is written, cache and all. The mark lets unboxing skip that, and escape analysis remove it.
bool box(const IntrinsicCall& call) {
  Method& value_of = *call.invocation.target;
  if (!is_enabled("inlining") || !value_of.holder->is_initialized()) return false;
  Outcomes boxes(call.graph.arena);
  Invocation inner{&value_of, call.invocation.arguments, Kind::Reference, call.invocation.frequency, boxes};
  Parser(call.builder, call.builder.bytecode_graph(value_of), &call.parser, inner.frequency).parse_inlined(inner);
  Node* object = call.builder.merge(boxes.span());
  Field& field = value_field(*value_of.holder);
  Node* boxed = call.graph.new_node(Op::Boxed, Rep::Ref, {object, call.builder.narrow(field.kind, call[0])});
  boxed->field = &field;
  boxed->access = call.builder.compilation.access_to(field);
  boxed->type = exact_instance(*value_of.holder);
  return call.give(call.builder.append(boxed));
}

// Numbers that differ need one instruction. Equal ones may be zeros of either sign, and a NaN wins over anything.
template <Condition kWins>
bool floating_extreme(const IntrinsicCall& call) {
  constexpr float kDiffer = 0.95F, kNotANumber = 0.01F;
  GraphBuilder& builder = call.builder;
  Outcomes results(call.graph.arena);
  Block* others = builder.fork({Condition::NotEqual, call[0], call[1]}, kDiffer);
  builder.yield(results, builder.select({kWins, call[0], call[1]}, call[0], call[1]));
  for (size_t i : {0, 1}) {
    builder.resume(others);
    others = builder.fork({Condition::NotEqual, call[i], call[i], true}, kNotANumber);
    builder.yield(results, call[i]);
  }
  builder.resume(others);
  auto bits = [&](Node* value) {
    return builder.add(Op::Bits, value->rep == Rep::Float ? Rep::Int : Rep::Long, {value});
  };
  Node* combined = builder.binary(kWins == Condition::Less ? Op::Or : Op::And, bits(call[0]), bits(call[1]));
  builder.yield(results, builder.add(Op::Bits, call[0]->rep, {combined}));
  return call.give(builder.merge(results.span()));
}

// The library divides to find an overflow.
bool multiply_exact(const IntrinsicCall& call) {
  if (call.parser.saw(Surprise::OtherThrow)) return false;
  Node* product = call.builder.binary(Op::Mul, call[0], call[1]);
  Node* high = call.builder.binary(Op::MulHigh, call[0], call[1]);
  call.parser.guard({Condition::Equal, high, call.builder.binary(Op::Shr, product, 63)}, Surprise::OtherThrow);
  return call.give(product);
}

constexpr std::string_view kMath = "java/lang/Math", kInteger = "java/lang/Integer", kLong = "java/lang/Long";

constexpr Intrinsic kIntrinsics[] = {
    {kMath, "min", "(I", operation<Op::Min>},
    {kMath, "min", "(J", operation<Op::Min>},
    {kMath, "max", "(I", operation<Op::Max>},
    {kMath, "max", "(J", operation<Op::Max>},
    {kMath, "min", "", floating_extreme<Condition::Less>},
    {kMath, "max", "", floating_extreme<Condition::Greater>},
    {kMath, "multiplyExact", "(JJ)", multiply_exact},
    {kMath, "abs", "", operation<Op::Abs>},
    {kMath, "sqrt", "", operation<Op::Sqrt>},
    {kMath, "floor", "", operation<Op::Floor>},
    {kMath, "ceil", "", operation<Op::Ceil>},
    {kMath, "rint", "", operation<Op::Rint>},
    {kMath, "fma", "", operation<Op::Fma>},
    {kMath, "multiplyHigh", "", operation<Op::MulHigh>},
    {"java/lang/StrictMath", "sqrt", "", operation<Op::Sqrt>},
    {kInteger, "valueOf", "(I)", box},
    {kLong, "valueOf", "(J)", box},
    {"java/lang/Short", "valueOf", "(S)", box},
    {"java/lang/Character", "valueOf", "(C)", box},
    {kInteger, "bitCount", "", operation<Op::BitCount>},
    {kInteger, "numberOfLeadingZeros", "", operation<Op::LeadingZeros>},
    {kInteger, "numberOfTrailingZeros", "", operation<Op::TrailingZeros>},
    {kInteger, "reverseBytes", "", operation<Op::ReverseBytes>},
    {kLong, "bitCount", "", operation<Op::BitCount>},
    {kLong, "numberOfLeadingZeros", "", operation<Op::LeadingZeros>},
    {kLong, "numberOfTrailingZeros", "", operation<Op::TrailingZeros>},
    {kLong, "reverseBytes", "", operation<Op::ReverseBytes>},
    {"java/lang/Float", "floatToRawIntBits", "", operation<Op::Bits>},
    {"java/lang/Float", "intBitsToFloat", "", operation<Op::Bits>},
    {"java/lang/Double", "doubleToRawLongBits", "", operation<Op::Bits>},
    {"java/lang/Double", "longBitsToDouble", "", operation<Op::Bits>},
    {"java/lang/System", "nanoTime", "", nano_time},
    {"java/lang/System", "currentTimeMillis", "", current_time_millis},
};

}  // namespace

std::span<const Intrinsic> number_intrinsics() { return kIntrinsics; }

}  // namespace ijen::ir

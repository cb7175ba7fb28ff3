#include "runtime/math_functions.h"

#include <bit>
#include <cmath>

namespace ijen {
namespace {

double sine(double x) { return std::sin(x); }
double cosine(double x) { return std::cos(x); }
double tangent(double x) { return std::tan(x); }
double exponential(double x) { return std::exp(x); }
double logarithm(double x) { return std::log(x); }

double power(double x, double y) {
  if (y == 2) return x * x;
  // In C, a power of one is one even if the exponent is infinite or not a number.
  return std::fabs(x) == 1 && !std::isfinite(y) ? NAN : std::pow(x, y);
}

template <auto kFunction>
Result<Value> handle(Thread& /*thread*/, Method& /*method*/, Arguments arguments) {
  if constexpr (std::is_invocable_v<decltype(kFunction), double>) {
    return Value::of(kFunction(arguments[0].as<double>()));
  } else {
    return Value::of(kFunction(arguments[0].as<double>(), arguments[2].as<double>()));
  }
}

template <auto kFunction>
MathFunction row(std::string_view name) {
  return {name, reinterpret_cast<const void*>(kFunction), handle<kFunction>};
}

// StrictMath is specified to the bit, by these constants and by the order of each operation on them.
constexpr double kHalfPi = 1.57079632679489655800e+00, kHalfPiRest = 6.12323399573676603587e-17;
constexpr double kNumerator[] = {3.47933107596021167570e-05,
                                 7.91534994289814532176e-04,
                                 -4.00555345006794114027e-02,
                                 2.01212532134862925881e-01,
                                 -3.25565818622400915405e-01,
                                 1.66666666666666657415e-01,
                                 0};
constexpr double kDenominator[] = {7.70381505559019352791e-02, -6.88283971605453293030e-01, 2.02094576023350569471e+00,
                                   -2.40339491173441421878e+00, 1};

double polynomial(std::span<const double> coefficients, double x) {
  double sum = coefficients[0];
  for (double coefficient : coefficients.subspan(1)) sum = coefficient + x * sum;
  return sum;
}

// asin(x) / x - 1, from the square of an x that is at most a half.
double arc_excess(double square) { return polynomial(kNumerator, square) / polynomial(kDenominator, square); }

// Nearer to one, both functions come from the arc of the square root of half the distance to it.
struct HalfAngle {
  explicit HalfAngle(double x) : square((1 - std::fabs(x)) / 2), sine(std::sqrt(square)), excess(arc_excess(square)) {}

  // The sine in two parts, of which the first can be squared exactly.
  double head() const { return std::bit_cast<double>(std::bit_cast<uint64_t>(sine) >> 32 << 32); }
  double tail() const { return (square - head() * head()) / (sine + head()); }

  double square, sine, excess;
};

}  // namespace

double double_remainder(double a, double b) {
  // Scripting languages take remainders of whole numbers this way, and fmod works bit by bit.
  constexpr double kExactLimit = 0x1p53;
  if (std::fabs(a) < kExactLimit && std::fabs(b) < kExactLimit) {
    auto whole_a = static_cast<int64_t>(a), whole_b = static_cast<int64_t>(b);
    if (whole_b != 0 && static_cast<double>(whole_a) == a && static_cast<double>(whole_b) == b) {
      return std::copysign(static_cast<double>(whole_a % whole_b), a);
    }
  }
  return std::fmod(a, b);
}

// A remainder is exact, so the wider type changes nothing.
float float_remainder(float a, float b) { return static_cast<float>(double_remainder(a, b)); }

const MathFunction* find_math_function(const Method& method) {
  if (!method.has_hint(hint::kIntrinsicCandidate) || method.holder->name != "java/lang/Math") return nullptr;
  static const MathFunction kFunctions[] = {row<sine>("sin"),        row<cosine>("cos"),    row<tangent>("tan"),
                                            row<exponential>("exp"), row<logarithm>("log"), row<power>("pow")};
  for (const MathFunction& function : kFunctions) {
    if (function.name == method.name()) return &function;
  }
  return nullptr;
}

double strict_asin(double x) {
  constexpr double kNearlyOne = 0x1.f3333p-1;
  if (std::fabs(x) < 0.5) return std::fabs(x) < 0x1p-27 ? x : x + x * arc_excess(x * x);
  HalfAngle half(x);
  if (!(std::fabs(x) < kNearlyOne)) {
    return std::copysign(kHalfPi - (2 * (half.sine + half.sine * half.excess) - kHalfPiRest), x);
  }
  double small_terms = 2 * half.sine * half.excess - (kHalfPiRest - 2 * half.tail());
  return std::copysign(kHalfPi / 2 - (small_terms - (kHalfPi / 2 - 2 * half.head())), x);
}

double strict_acos(double x) {
  if (std::fabs(x) < 0.5) return kHalfPi - (x - (kHalfPiRest - x * arc_excess(x * x)));
  if (x == 1) return 0;
  HalfAngle half(x);
  if (x < 0) return 2 * kHalfPi - 2 * (half.sine + (half.excess * half.sine - kHalfPiRest));
  return 2 * (half.head() + (half.excess * half.sine + half.tail()));
}

}  // namespace ijen

#pragma once

#include "runtime/method.h"

// Floating-point functions that generated code calls directly. Each gives the same result in every tier.
namespace ijen {

float float_remainder(float a, float b);
double double_remainder(double a, double b);

// The class library hands Math.sin and its kin to StrictMath. The C library's are several times faster and closer to
// the true value, so the VM treats these methods as native.
struct MathFunction {
  std::string_view name;
  const void* function;  // Takes and gives doubles.
  NativeHandler handler;
};
const MathFunction* find_math_function(const Method& method);

// Exactly StrictMath's results. The class library's own spend most of their time on a square root in software.
double strict_asin(double x);
double strict_acos(double x);

}  // namespace ijen

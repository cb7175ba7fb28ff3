#pragma once

#include <string>
#include <vector>

#include "runtime/dynamic_site.h"
#include "runtime/method.h"

namespace ijen {

// The arguments of LambdaMetafactory, resolved and found consistent.
struct LambdaShape {
  Class* caller = nullptr;
  MethodType factory;  // From the captured values to the functional interface.
  std::string_view method_name;
  std::vector<MethodType> methods;  // The interface's method, then the bridges.
  MethodType instantiated;          // What their arguments are cast to.
  std::vector<Class*> interfaces;   // The functional interface, then the markers.
  bool is_serializable = false;

  ReferenceKind target_kind = ReferenceKind::InvokeStatic;
  Class* target_class = nullptr;  // As the caller names it.
  Method* target = nullptr;
  MethodType target_type;  // With the receiver first; a constructor's result is its class.
};

struct LambdaClass {
  std::string name;
  std::vector<uint8_t> bytes;  // The first method is the factory.
  PoolIndex instance = 0;      // If nothing is captured: the constant that the factory returns, to be preset.
};
LambdaClass write_lambda_class(const LambdaShape& shape);

}  // namespace ijen

#pragma once

#include <span>

#include "base/function_ref.h"
#include "runtime/thread.h"

namespace ijen {

class OptimizedCode;

// Something that optimized code relies on without checking, and that may stop being true.
struct Assumption {
  enum class Type : uint8_t { NotOverridden, SoleImplementor, CallSiteTarget, NotReplaced };

  static Assumption not_overridden(const Method& method);
  // Of each method whose body the code has taken in or reasoned about, its own too unless it is a loop's code.
  static Assumption not_replaced(const Method& method) { return {Type::NotReplaced, &method, nullptr}; }
  static Assumption sole_implementor(const Class& type, const Class& implementor) {
    return {Type::SoleImplementor, &type, &implementor};
  }
  // Both slots are among the code's constants.
  static Assumption call_site_target(const Ref* call_site, const Ref* target) {
    return {Type::CallSiteTarget, call_site, target};
  }

  bool operator==(const Assumption&) const = default;

  Type type;
  const void* subject;
  const void* expected;
};

// Makes `code` the one that runs, unless an assumption has failed since the compiler made it.
bool install_code(Thread& thread, OptimizedCode& code, std::span<const Assumption> assumptions);

// Linking calls this before the class can have instances. `change` updates sole_implementor and
// is_overridden and never collects; then all code that assumed otherwise is invalidated, running frames too.
void change_hierarchy(Thread& thread, Class& linked, FunctionRef<void()> change);

// Stores a call site's target and invalidates the code that folded the old one.
void set_call_site_target(Thread& thread, Handle call_site, Handle target);

void forget_dead_dependents();  // With the world stopped, after sweep_optimized_code.

}  // namespace ijen

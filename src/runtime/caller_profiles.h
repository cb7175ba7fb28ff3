#pragma once

#include "base/function_ref.h"
#include "runtime/feedback.h"

// [DESIGN] Profiles for one caller
// Shared code such as HashMap.get sees every caller's classes, so its call sites look megamorphic although each caller
// brings one class. Shortly before a method is optimized, its hot sites that lead to such code are pointed at private
// baseline copies of the callees, each with a vector of its own. After a few hundred calls a copy forwards to the
// method again. The optimizer then reads receivers from the copy's vector when it inlines the callee at that site.
namespace ijen {

struct CallerProfile {
  static constexpr uint32_t kCalls = 400;  // How many a copy serves.

  const uint8_t* entry;  // Where Method has its entry, so that a call site can hold either.
  Low<Method> method;
  Low<FeedbackVector> vector;
  Low<const FeedbackVector> caller;  // The root's vector, or that of another of its profiles.
  int32_t bci;                       // In the caller.
  Low<CallerProfile> next;           // All that one root has.
};

// They live in the root's arena. Never collects.
void start_caller_profiles(FeedbackVector& root);

// Those of every version of the class's methods, and those of their profiles.
void for_each_vector(const Class& type, FunctionRef<void(FeedbackVector&)> visit);

// The vector of `callee` for the call at `bci` in `caller`, or null.
FeedbackVector* find_caller_profile(const FeedbackVector& root, const FeedbackVector* caller, int bci,
                                    const Method& callee);

}  // namespace ijen

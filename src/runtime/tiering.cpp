#include "runtime/tiering.h"

#include <algorithm>

#include "base/options.h"
#include "runtime/caller_profiles.h"
#include "runtime/cold_code.h"
#include "runtime/engine.h"
#include "runtime/feedback.h"
#include "runtime/lasting.h"
#include "runtime/optimized_code.h"
#include "runtime/resumption.h"
#include "runtime/unoptimized_frame.h"

// [DESIGN] Tiering
// Below the optimizer, each call and each loop iteration takes one from the method's budget, and the code comes here
// when that runs out. The budget is always small, so it doubles as the safepoint poll of loops. A method is optimized
// for its entry when it is hot and gets called, and for a loop head only when one activation stays hot on its own.
namespace ijen {
namespace {

constexpr int32_t kLongestBudget = 1000;
// One activation must be this many times over the threshold before its loop gets code of its own.
constexpr uint32_t kLoopPatience = 2;

// A compiler with nothing to do may as well take lukewarm methods: they make up much of a flat profile.
constexpr int32_t kIdleSpeedup = 3;

std::atomic<bool> optimizer_is_idle{false};

int32_t budget_step() {
  bool is_idle = optimizer_is_idle.load(std::memory_order_relaxed);
  return std::min(options.optimizer_threshold, is_idle ? kLongestBudget / 2 : kLongestBudget);
}

// Two threads may compile one method at once. Both results work on the same frames, so either may win.
BaselineCode* ensure_baseline(Method& method, FeedbackVector& vector) {
  if (BaselineCode* code = vector.baseline.acquire()) return code;
  BaselineCode* code = engine.compile_baseline(vector);
  if (code == nullptr) return nullptr;
  vector.baseline.publish(code);
  const uint8_t* expected = engine.interpreter_entry;
  method.entry.compare_exchange_strong(expected, code->code);
  return code;
}

void enter_loop_code(Thread& thread, StackFrame* base, const uint8_t* entry) {
  UnoptimizedFrame& frame = UnoptimizedFrame::of(base);
  Code code = frame.method->code();
  Resumption& next = divert(thread, entry, base->caller, &base->return_address);
  for (int i = 0; i < code.max_locals() + code.max_stack(); ++i) next.storage.push_back(frame.slot(i).bits);
  next.result = reinterpret_cast<uint64_t>(next.storage.data());
}

void restart_call(Thread& thread, StackFrame* base) {
  UnoptimizedFrame& frame = UnoptimizedFrame::of(base);
  for (int i = 0; i < frame.method->argument_slots; ++i) thread.arguments[i] = frame.slot(i);
  divert(thread, engine.restart_call, base->caller, &base->return_address).result = low_address(frame.method);
}

// True if the method has no need of this run's compilers, for now.
bool use_saved_code(Thread& thread, const Frame& frame, Method& method, int bci) {
  constexpr int32_t kCallsForEachTry = 3;
  uint8_t tries = method.saved_code_tries;
  if (method.holder->number == 0 || (bci == kEntryBci && tries == 0)) return false;
  StartupCache::Offer offer = startup_cache->offer_code(thread, method, bci);
  if (offer.code != nullptr) {
    method.budget = options.baseline_threshold - 1;
    if (bci == kEntryBci) method.saved_code_tries = 0;
    bci == kEntryBci ? restart_call(thread, frame.base) : enter_loop_code(thread, frame.base, offer.code);
    return true;
  }
  bool gives_up = bci == kEntryBci && !offer.may_come_later;
  method.saved_code_tries = gives_up ? 0 : tries > 1 ? tries - 1 : tries;
  if (tries <= 1) return false;
  method.budget = (gives_up ? tries : 1) * kCallsForEachTry - 1;
  return true;
}

void request_code(Thread& thread, FeedbackVector& vector, int bci) {
  auto threshold = static_cast<uint32_t>(options.optimizer_threshold);
  vector.heat += budget_step() * (optimizer_is_idle.load(std::memory_order_relaxed) ? kIdleSpeedup : 1);
  if (vector.calls != vector.calls_at_last_look) {
    vector.calls_at_last_look = vector.calls;
    vector.heat_at_last_call = vector.heat;
  }
  if (vector.heat >= threshold / 3 * 2) start_caller_profiles(vector);
  if (vector.heat < threshold || vector.not_optimizable) return;
  if (bci != kEntryBci && vector.heat - vector.heat_at_last_call >= kLoopPatience * threshold) {
    engine.request_optimization(thread, *vector.method, bci);
  } else if (vector.optimized == nullptr && (bci == kEntryBci || vector.calls > 1)) {
    engine.request_optimization(thread, *vector.method, kEntryBci);
  }
}

}  // namespace

void set_optimizer_idle(bool is_idle) { optimizer_is_idle.store(is_idle, std::memory_order_relaxed); }

void consider_higher_tier(Thread& thread) {
  Frame frame = caller_of(thread.exit_frame);
  auto [method, bci] = position_of(frame);
  method->budget = kLongestBudget;
  if (options.highest_tier == Tier::Interpreter || use_saved_code(thread, frame, *method, bci)) return;

  bool has_counted = method->feedback != nullptr;
  FeedbackVector& vector = FeedbackVector::of(*method);
  make_room_for_code(thread);
  if (wake_code(vector)) return;
  if (startup_cache != nullptr && has_counted && vector.optimized == nullptr) startup_cache->profile_callees(vector);
  BaselineCode* baseline = ensure_baseline(*method, vector);
  if (options.highest_tier == Tier::Optimizer) method->budget = budget_step() - 1;
  if (frame.kind() == FrameKind::Interpreted) {
    if (baseline != nullptr) continue_in_frame(thread, frame.base, baseline->address_of(bci));
    return;
  }
  if (options.highest_tier != Tier::Optimizer) return;

  const uint8_t* loop_entry = bci == kEntryBci ? nullptr : find_osr_entry(*method, bci);
  if (loop_entry == nullptr) return request_code(thread, vector, bci);
  if (vector.optimized == nullptr && vector.calls > 1 && !vector.not_optimizable) {
    // Asking may wait for the compiler, and meanwhile the loop's code may be invalidated.
    engine.request_optimization(thread, *method, kEntryBci);
    loop_entry = find_osr_entry(*method, bci);
  }
  if (loop_entry != nullptr) enter_loop_code(thread, frame.base, loop_entry);
}

const uint8_t* lower_tier_entry(const Method& method) {
  const FeedbackVector* vector = method.feedback.acquire();
  const BaselineCode* baseline = vector != nullptr ? vector->baseline.acquire() : nullptr;
  return baseline != nullptr ? baseline->code : engine.interpreter_entry;
}

void return_to_lower_tier(Method& method) {
  if (method.is_replaced()) return;
  FeedbackVector& vector = FeedbackVector::of(method);
  method.entry.store(lower_tier_entry(method), std::memory_order_release);
  // The old feedback still counts, so half the usual wait is enough to learn what has changed.
  vector.heat = vector.heat_at_last_call = options.optimizer_threshold / 2;
  method.budget = budget_step() - 1;
}

}  // namespace ijen

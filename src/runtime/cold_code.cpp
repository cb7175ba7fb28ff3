#include "runtime/cold_code.h"

#include "base/futex.h"
#include "runtime/caller_profiles.h"
#include "runtime/class_group.h"
#include "runtime/code_space.h"
#include "runtime/collection.h"
#include "runtime/engine.h"
#include "runtime/optimized_code.h"
#include "runtime/safepoint.h"

namespace ijen {
namespace {

constexpr int64_t kColdNanoseconds = 120'000'000'000;
// The metaspace cannot take back the tables of freed code, so a method that keeps coming back stays.
constexpr uint8_t kMostEvictions = 4;

// These change only with the world stopped.
int64_t last_ageing = 0;
size_t requested_at_ageing = 0;

// Past half of the space, each eighth that is asked for ages the code.
bool is_space_tight() {
  CodeUsage usage = code_usage();
  return usage.live > usage.limit / 2 && usage.requested - requested_at_ageing > usage.limit / 8;
}

void for_all_vectors(FunctionRef<void(FeedbackVector&)> visit) {
  for_each_group([&](ClassGroup& group) {
    for (Class* type = group.newest_class(); type != nullptr; type = type->next_in_group) for_each_vector(*type, visit);
  });
}

// A frame of a caller's private copy goes to the method's own code for a handler.
void keep_handlers_of_copy(FeedbackVector& vector) {
  const FeedbackVector& own = *vector.method->feedback;
  if (&own != &vector && own.baseline != nullptr && vector.method->code().handler_count() != 0)
    own.baseline->has_frames = true;
}

void free_baseline_code(FeedbackVector& vector) {
  BaselineCode* code = vector.baseline;
  if (code == nullptr || code->has_frames) return;
  free_code(code->code, code->size);
  vector.baseline = nullptr;
}

void evict(FeedbackVector& vector) {
  ++vector.evictions;
  free_baseline_code(vector);
  if (vector.optimized != nullptr && !vector.optimized->has_frames) vector.optimized->retire();
  for (OptimizedCode* code = vector.osr_list; code != nullptr; code = code->next_osr) {
    if (!code->has_frames) code->retire();
  }
}

void age(FeedbackVector& vector) {
  Method& method = *vector.method;
  if (vector.evictions == kMostEvictions || method.is_replaced()) return;
  const uint8_t* entry = method.entry;
  if (entry == engine.interpreter_entry) {
    if (vector.baseline != nullptr || vector.optimized != nullptr) evict(vector);
    return;
  }
  bool is_optimized = vector.optimized != nullptr && entry == vector.optimized->start;
  if (!is_optimized && (vector.baseline == nullptr || entry != vector.baseline->code)) return;
  if (is_optimized) free_baseline_code(vector);
  method.entry = engine.interpreter_entry;
  method.budget = 0;
}

}  // namespace

void age_code() {
  int64_t now = monotonic_nanoseconds();
  if (last_ageing == 0) last_ageing = now;
  bool is_due = now - last_ageing > kColdNanoseconds || is_space_tight();
  if (is_due) {
    last_ageing = now;
    requested_at_ageing = code_usage().requested;
  }
  if (is_due) for_all_vectors([](FeedbackVector& vector) { keep_handlers_of_copy(vector); });
  for_all_vectors([&](FeedbackVector& vector) {
    if (is_due && vector.method->feedback == &vector) age(vector);
    if (vector.baseline != nullptr) vector.baseline->has_frames = false;
  });
}

void make_room_for_code(Thread& thread) {
  if (!is_space_tight()) return;
  with_world_stopped(thread, [&] {
    if (is_space_tight()) collect_for_code(thread);
  });
}

}  // namespace ijen

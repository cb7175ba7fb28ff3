#include "explain/memory_history.h"

#include <algorithm>

#include "base/futex.h"
#include "heap/statistics.h"

namespace ijen::explain {
namespace {

// Walks of the heap stop the program. Together they get a small share of the run, and none is long.
constexpr int64_t kFirstAllowance = 4'000'000, kRunForEachWalkNanosecond = 200, kLongestWalk = 100'000'000;
// A small heap is always counted exactly at the end.
constexpr int64_t kLastWalk = 16'000'000;

MemoryHistory::Level level_of(int64_t time, const HeapUsage& heap, const Usage& metaspace) {
  return {time, heap.eden.used, heap.survivor.used, heap.old.used, metaspace.used};
}

}  // namespace

void MemoryHistory::add_level() {
  Level level = level_of(monotonic_nanoseconds(), heap_usage(), metaspace_usage());
  peak = std::max(peak, level.weight());
  levels.add(level);
}

void MemoryHistory::add_pause(Extent extent, Cause cause) {
  const CollectorStatistics& last = collector_statistics(extent);
  Pause pause{level_of(heap_start_time() + last.last_start, last.before_last, last.metaspace_before_last),
              level_of(heap_start_time() + last.last_end, last.after_last, last.metaspace_after_last), extent, cause};
  pauses.add(pause);
  paused += pause.weight();
  longest_pause = std::max(longest_pause, pause.weight());
  peak = std::max(peak, pause.before.weight());
}

void MemoryHistory::take_census(int64_t elapsed, Census::Subject subject) {
  HeapUsage usage = heap_usage();
  auto cost = static_cast<int64_t>(usage.old.used + usage.survivor.used);
  bool may_walk = cost < kLongestWalk && census_time_ + cost < kFirstAllowance + elapsed / kRunForEachWalkNanosecond;
  may_walk |= subject == Census::Subject::ObjectsAndLoaders && cost < kLastWalk;
  Census census = Census::take(may_walk ? Census::Method::Walk : Census::Method::Estimate, subject);
  census_time_ += monotonic_nanoseconds() - census.time;
  if (census.bytes >= fullest.bytes) {
    fullest = std::move(census);
  } else {
    fullest.loaders = std::move(census.loaders);
  }
}

void MemoryHistory::consider_census(int64_t elapsed) {
  size_t used = heap_usage().used();
  if (used < used_at_census_ + used_at_census_ / 2) return;
  used_at_census_ = used;
  take_census(elapsed, Census::Subject::Objects);
}

}  // namespace ijen::explain

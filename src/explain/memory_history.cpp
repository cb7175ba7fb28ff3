#include "explain/memory_history.h"

#include <algorithm>

#include "base/bits.h"
#include "base/futex.h"
#include "heap/statistics.h"

namespace ijen::explain {
namespace {

// A census stops the program for about a nanosecond a byte. All of them together get a small share of the run.
constexpr size_t kLargestCountedHeap = 256 * kMegabyte;
constexpr int64_t kCensusAllowance = 60'000'000, kRunForEachCensusNanosecond = 100;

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

void MemoryHistory::consider_census(int64_t elapsed) {
  size_t used = heap_usage().used();
  if (used < used_at_census_ + used_at_census_ / 2 || used > kLargestCountedHeap) return;
  if (census_time_ + static_cast<int64_t>(used) > kCensusAllowance + elapsed / kRunForEachCensusNanosecond) return;
  used_at_census_ = used;
  Census census = Census::take(Census::Subject::Objects);
  census_time_ += monotonic_nanoseconds() - census.time;
  if (census.bytes > fullest.bytes) fullest = std::move(census);
}

void MemoryHistory::take_last_census() {
  Census last = Census::take(Census::Subject::ObjectsAndLoaders);
  if (last.bytes >= fullest.bytes) {
    fullest = std::move(last);
  } else {
    fullest.loaders = std::move(last.loaders);
  }
}

}  // namespace ijen::explain

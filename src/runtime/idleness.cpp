#include "runtime/idleness.h"

#include <malloc.h>

#include <algorithm>
#include <ctime>

#include "base/bits.h"
#include "base/clock.h"
#include "base/options.h"
#include "heap/statistics.h"
#include "runtime/collection.h"
#include "runtime/safepoint.h"

namespace ijen {
namespace {

constexpr int64_t kMillisecond = 1'000'000;
// A request may arrive during the collection, so a larger heap, with its longer pause, waits longer for one.
constexpr size_t kBytesPerDelay = 128 * kMegabyte;
constexpr size_t kWorthReturning = 4 * kMegabyte;

uint64_t collections() { return collector_statistics(Extent::Young).count + collector_statistics(Extent::Full).count; }

// Whether the process used under a fiftieth of a processor meanwhile.
bool sleep_and_find_idle(Thread& thread) {
  SafeRegion region(thread);
  int64_t before = processor_nanoseconds();
  Permit().take(Deadline::after_milliseconds(options.idle_delay_ms));
  return processor_nanoseconds() - before < options.idle_delay_ms * kMillisecond / 50;
}

void watch(Thread& thread) {
  uint64_t collections_when_trimmed = 0;
  size_t used_when_trimmed = 0;
  for (size_t idle_delays = 0;;) {
    idle_delays = sleep_and_find_idle(thread) ? idle_delays + 1 : 0;
    HeapUsage usage = heap_usage();
    bool has_changed = collections() != collections_when_trimmed || usage.used() > used_when_trimmed + kWorthReturning;
    if (!has_changed || idle_delays <= usage.old.used / kBytesPerDelay || usage.committed() <= usage.initial) continue;
    collect_while_idle(thread);
    collections_when_trimmed = collections();
    used_when_trimmed = heap_usage().used();
    SafeRegion region(thread);
    malloc_trim(0);
  }
}

}  // namespace

void watch_for_idleness() {
  static std::atomic<bool> is_watching{false};
  if (options.idle_delay_ms != 0 && !is_watching.exchange(true)) start_service_thread("Ijen Idle", watch);
}

}  // namespace ijen

#pragma once

#include <cstddef>
#include <cstdint>

#include "heap/root_set.h"

// The heap's figures, for java.lang.Runtime, the management beans and the log.
namespace ijen {

struct Usage {
  size_t used = 0, committed = 0, maximum = 0;
};

struct HeapUsage {
  Usage eden, survivor, old;
  size_t initial = 0, maximum = 0;

  size_t used() const { return eden.used + survivor.used + old.used; }
  size_t committed() const { return eden.committed + survivor.committed + old.committed; }
};

struct CollectorStatistics {
  uint64_t count = 0;
  int64_t total_nanoseconds = 0;
  int64_t last_start = 0, last_end = 0;  // In nanoseconds since heap_start_time().
  HeapUsage before_last, after_last;
  Usage metaspace_before_last, metaspace_after_last;
};

// For a thread that is not in a safe region.
HeapUsage heap_usage();
Usage metaspace_usage();       // Its maximum is zero unless one was given.
HeapUsage& peak_heap_usage();  // Each space at its fullest. Assigning to one resets it.
const CollectorStatistics& collector_statistics(Extent extent);
int64_t heap_start_time();  // On the monotonic clock.

}  // namespace ijen

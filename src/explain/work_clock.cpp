#include "explain/work_clock.h"

#include <atomic>
#include <ctime>

#include "base/futex.h"

namespace ijen::explain {
namespace {

constinit thread_local std::atomic<Work> innermost{Work::None};

}  // namespace

void WorkClock::begin(Work work, const Class* subject) {
  open_.push_back({work, subject, monotonic_nanoseconds()});
  innermost.store(work, std::memory_order_relaxed);
}

WorkClock::Piece WorkClock::finish() {
  Piece piece = open_.back();
  open_.pop_back();
  int64_t whole = monotonic_nanoseconds() - piece.start;
  piece.nanoseconds += whole;
  if (!open_.empty()) open_.back().nanoseconds -= whole;
  innermost.store(open_.empty() ? Work::None : open_.back().work, std::memory_order_relaxed);
  return piece;
}

Work current_work() { return innermost.load(std::memory_order_relaxed); }

}  // namespace ijen::explain

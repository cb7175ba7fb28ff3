#include "base/futex.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <ctime>

#include "base/clock.h"
#include "base/control_group.h"
#include "base/options.h"

namespace ijen {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kNanosPerMillisecond = 1'000'000;
// Even the longest timeout differs from none, since Thread.getState tells them apart.
constexpr int64_t kLatest = Deadline::kNever - 1;

int64_t saturating_nanoseconds(int64_t milliseconds) {
  return milliseconds >= kLatest / kNanosPerMillisecond ? kLatest : milliseconds * kNanosPerMillisecond;
}

}  // namespace

int64_t monotonic_nanoseconds() { return read_clock(CLOCK_MONOTONIC); }
int64_t wall_clock_nanoseconds() { return read_clock(CLOCK_REALTIME); }

Deadline Deadline::after_nanoseconds(int64_t nanoseconds) {
  int64_t end;
  return {__builtin_add_overflow(monotonic_nanoseconds(), nanoseconds, &end) || end > kLatest ? kLatest : end};
}

Deadline Deadline::after_milliseconds(int64_t milliseconds) {
  return after_nanoseconds(saturating_nanoseconds(milliseconds));
}

Deadline Deadline::at_epoch_milliseconds(int64_t milliseconds) { return {saturating_nanoseconds(milliseconds), true}; }

bool futex_wait(std::atomic<uint32_t>& word, uint32_t expected, Deadline deadline) {
  timespec end{deadline.nanoseconds / kNanosPerSecond, deadline.nanoseconds % kNanosPerSecond};
  int operation = FUTEX_WAIT_BITSET_PRIVATE | (deadline.on_wall_clock ? FUTEX_CLOCK_REALTIME : 0);
  // Native code may read errno after a JNI call that stopped at a safepoint.
  int saved_errno = errno;
  bool timed_out =
      syscall(SYS_futex, &word, operation, expected, deadline.nanoseconds == Deadline::kNever ? nullptr : &end, nullptr,
              FUTEX_BITSET_MATCH_ANY) != 0 &&
      errno == ETIMEDOUT;
  errno = saved_errno;
  return !timed_out;
}

void futex_wake_one(std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); }
void futex_wake_all(std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX); }

int available_processors() {
  if (options.active_processor_count > 0) return options.active_processor_count;
  static const int quota = options.use_container_limits ? control_group_processor_limit() : INT_MAX;
  cpu_set_t sets[8];  // The kernel supports at most 8192 processors.
  int allowed = sched_getaffinity(0, sizeof sets, sets) == 0 ? CPU_COUNT_S(sizeof sets, sets) : 1;
  return allowed < quota ? allowed : quota;
}

void Mutex::lock_contended() {
  constexpr int kSpins = 40;
  for (int i = 0; i < kSpins; ++i) {
    spin_pause();
    if (state_.load(std::memory_order_relaxed) == kFree && try_lock()) return;
  }
  while (state_.exchange(kContended, std::memory_order_acquire) != kFree) futex_wait(state_, kContended);
}

bool Permit::take(Deadline deadline) {
  uint32_t expected = kAbsent;
  if (state_.compare_exchange_strong(expected, kSleeping)) {
    while (futex_wait(state_, kSleeping, deadline) && state_.load() == kSleeping) {
    }
  }
  return state_.exchange(kAbsent) == kGiven;
}

bool Permit::take_soon(Deadline deadline) {
  constexpr int64_t kSpinNanoseconds = 30'000;
  constexpr int kPausesBetweenClocks = 16, kMostBackoff = 127;
  if (try_take()) return true;
  if (waits_before_spinning_ != 0) {
    --waits_before_spinning_;
    return take(deadline);
  }
  int64_t end = std::min(monotonic_nanoseconds() + kSpinNanoseconds, deadline.nanoseconds);
  do {
    for (int i = 0; i < kPausesBetweenClocks; ++i) {
      spin_pause();
      if (try_take()) {
        backoff_ /= 2;
        return true;
      }
    }
    sched_yield();  // With more threads than processors, the one that will give the permit may be waiting for this one.
  } while (monotonic_nanoseconds() < end);
  waits_before_spinning_ = backoff_;
  backoff_ = std::min(2 * backoff_ + 1, kMostBackoff);
  return take(deadline);
}

}  // namespace ijen

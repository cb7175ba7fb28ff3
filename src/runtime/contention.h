#pragma once

#include <algorithm>
#include <cstdint>

#include "base/futex.h"

namespace ijen {

// One wait for a lock that need not be fair. Threads that take turns at every round spend their time moving the lock
// and its data between processors. So a thread that keeps meeting an owner stays away for a few microseconds, in which
// the owner gets through many rounds undisturbed.
class Contention {
 public:
  Contention() : start_(monotonic_nanoseconds()) {
    int64_t undisturbed = start_ - last_end;
    if (undisturbed < kAtOnce) delay = std::min(2 * delay + kAtOnce / 4, kLongestDelay);
    if (undisturbed > kAtOnce + 4 * delay) delay = undisturbed > kAtOnce + 16 * delay ? 0 : delay / 2;
  }
  ~Contention() { last_end = monotonic_nanoseconds(); }
  Contention(const Contention&) = delete;
  Contention& operator=(const Contention&) = delete;

  // Before trying the lock again.
  void give_way() const {
    while (delay != 0 && monotonic_nanoseconds() < start_ + delay) spin_pause();
  }

 private:
  static constexpr int64_t kAtOnce = 1000, kLongestDelay = 16'000;  // In nanoseconds, as all times here.
  static inline constinit thread_local int64_t last_end = 0, delay = 0;

  int64_t start_;
};

}  // namespace ijen

#pragma once

#include <cstdint>
#include <ctime>

namespace ijen {

inline int64_t nanoseconds_of(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

inline int64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return nanoseconds_of(time);
}

// What all threads of the process have used.
inline int64_t processor_nanoseconds() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

}  // namespace ijen

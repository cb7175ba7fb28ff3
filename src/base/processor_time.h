#pragma once

#include <cstdint>
#include <ctime>

namespace ijen {

// What all threads of the process have used.
inline int64_t processor_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace ijen

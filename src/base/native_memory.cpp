#include "base/native_memory.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <new>

namespace ijen {

size_t address_space_limit() {
  static const size_t limit = [] {
    rlimit addresses{RLIM_INFINITY, RLIM_INFINITY}, data = addresses;
    getrlimit(RLIMIT_AS, &addresses);
    getrlimit(RLIMIT_DATA, &data);
    return std::min(addresses.rlim_cur, data.rlim_cur);
  }();
  return limit;
}

void out_of_native_memory() {
  std::fputs("Ijen is out of native memory. Raise ulimit -v or -d, or use a smaller -Xmx or fewer threads.\n", stderr);
  _exit(1);
}

void prepare_native_memory() {
  std::set_new_handler(out_of_native_memory);
  // Each arena takes 64 MB of addresses, and there would be eight for each processor.
  if (address_space_limit() != SIZE_MAX) mallopt(M_ARENA_MAX, 2);
}

}  // namespace ijen

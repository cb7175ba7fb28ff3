#include "heap/prefault.h"

#include <pthread.h>

#include "base/bits.h"
#include "base/futex.h"
#include "heap/virtual_memory.h"

namespace ijen {
namespace {

Mutex lock;
Permit requested;
uintptr_t next_page = 0, last_end = 0;

// Zero if there is none.
uintptr_t take_page() {
  MutexLock guard(lock);
  if (next_page >= last_end) return 0;
  next_page += kHugePageSize;
  return next_page - kHugePageSize;
}

[[noreturn]] void* serve(void* /*unused*/) {
  pthread_setname_np(pthread_self(), "Ijen Prefault");
  while (true) {
    requested.take();
    while (uintptr_t page = take_page()) populate_pages(page, page + kHugePageSize);
  }
}

}  // namespace

void prefault_in_background(uintptr_t start, uintptr_t end) {
  MutexLock guard(lock);
  next_page = align_up(start, kHugePageSize);
  last_end = end;
  if (next_page >= last_end) return;
  static pthread_t thread;
  [[maybe_unused]] static int error = pthread_create(&thread, nullptr, serve, nullptr);
  requested.give();
}

}  // namespace ijen

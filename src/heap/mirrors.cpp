#include "heap/mirrors.h"

#include "base/free_ranges.h"
#include "base/futex.h"
#include "heap/lifetime.h"

namespace ijen {
namespace {

constinit Mutex lock;
constinit FreeRanges* freed = nullptr;

}  // namespace

Ref allocate_fixed(size_t bytes) {
  MutexLock guard(lock);
  uintptr_t start = freed != nullptr ? freed->take(bytes) : 0;
  Ref object = object_at(start != 0 ? start : spaces.fixed.claim(bytes));
  if (object) object_starts.record(object, bytes);
  return object;
}

void free_unreached_mirrors() {
  if (freed == nullptr) freed = new FreeRanges;
  for_each_mirror([](Ref mirror) {
    if (!is_unreached(lifetime_of_mirror(mirror))) return;
    size_t bytes = size_of_mirror(mirror);
    std::memset(mirror.address(), 0, bytes);
    object_starts.bits_of_card(mirror.bits() >> 6) &= ~(uint64_t{1} << (mirror.bits() & 63));
    freed->add(address_of(mirror), bytes);
  });
}

}  // namespace ijen

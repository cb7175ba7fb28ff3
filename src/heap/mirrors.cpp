#include "heap/mirrors.h"

#include "base/free_ranges.h"
#include "base/futex.h"
#include "heap/lifetime.h"

namespace ijen {
namespace {

constinit Mutex lock;
constinit FreeRanges* freed = nullptr;
constinit uint32_t end_of_set_aside = 0;

}  // namespace

void set_aside_fixed(uint32_t end) {
  end_of_set_aside = end;
  spaces.fixed.claim(end - spaces.fixed.top());
}

Ref allocate_fixed(size_t bytes, uint32_t address) {
  MutexLock guard(lock);
  uintptr_t start = address == 0 && freed != nullptr ? freed->take(bytes) : address;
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
    if (address_of(mirror) >= end_of_set_aside) freed->add(address_of(mirror), bytes);
  });
}

}  // namespace ijen

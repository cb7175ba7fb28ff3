#include "heap/virtual_memory.h"

#include <sys/mman.h>

#include "base/bits.h"
#include "base/check.h"

namespace ijen {
namespace {

constexpr int kLazy = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

void advise(uintptr_t start, uintptr_t end, int advice) {
  start = align_up(start, kPageSize);
  end &= ~(kPageSize - 1);
  if (start < end) madvise(pointer_to(start), end - start, advice);
}

}  // namespace

bool reserve_at(uintptr_t start, size_t bytes) {
  void* wanted = pointer_to(start);
  return mmap(wanted, bytes, PROT_READ | PROT_WRITE, kLazy | MAP_FIXED_NOREPLACE, -1, 0) == wanted;
}

void* reserve_anywhere(size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, kLazy, -1, 0);
  if (start == MAP_FAILED) fatal("out of address space");
  return start;
}

void unreserve(void* start, size_t bytes) { munmap(start, bytes); }

void release_pages(uintptr_t start, uintptr_t end) { advise(start, end, MADV_DONTNEED); }

void populate_pages(uintptr_t start, uintptr_t end) { advise(start, end, MADV_POPULATE_WRITE); }

void prefer_huge_pages(uintptr_t start, uintptr_t end) { advise(start, end, MADV_HUGEPAGE); }

}  // namespace ijen

#include "heap/virtual_memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/bits.h"
#include "base/check.h"
#include "base/native_memory.h"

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
  if (start == MAP_FAILED) out_of_native_memory();
  return start;
}

void unreserve(void* start, size_t bytes) { munmap(start, bytes); }

void release_pages(uintptr_t start, uintptr_t end) { advise(start, end, MADV_DONTNEED); }

void populate_pages(uintptr_t start, uintptr_t end) { advise(start, end, MADV_POPULATE_WRITE); }

void prefer_huge_pages(uintptr_t start, uintptr_t end) { advise(start, end, MADV_HUGEPAGE); }

void SmallPages::place(uintptr_t start, uintptr_t end, uintptr_t range_end) {
  populated_ = start_ = start;
  end_ = std::min(end, range_end);
  prefer_huge_pages(end_, range_end);
}

void SmallPages::populate_past(uintptr_t top) {
  constexpr size_t kStep = 128 * kKilobyte;
  uintptr_t end = std::min(align_up(top, kStep), end_);
  populate_pages(populated_.exchange(end), end);
}

void SmallPages::exchange_for_huge_pages() {
  if (start_ == end_) return;
  // Its page tables must go too, or the kernel would keep to small pages.
  void* start = pointer_to(start_);
  IJEN_CHECK(mmap(start, end_ - start_, PROT_READ | PROT_WRITE, kLazy | MAP_FIXED, -1, 0) == start);
  prefer_huge_pages(start_, end_);
  end_ = start_;
}

}  // namespace ijen

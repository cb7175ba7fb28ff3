#include "heap/spaces.h"

#include <algorithm>

#include "heap/pins.h"
#include "heap/prefault.h"
#include "heap/virtual_memory.h"

namespace ijen {

Spaces spaces;

namespace {

// As a header this names no class, and as a reference it points at nothing that is mapped.
constexpr uint8_t kPoison = 0x01;
constexpr size_t kSizeForHugePages = 3 * kHugePageSize;

// The parts of a range that no stranded array occupies.
template <class Visit>
void for_each_free_range(uintptr_t start, uintptr_t end, const Visit& visit) {
  for (const StrandedArray& array : stranded_arrays()) {
    if (array.end <= start || array.start >= end) continue;
    if (start < array.start) visit(start, array.start);
    start = array.end;
  }
  if (start < end) visit(start, end);
}

}  // namespace

void Space::place(uintptr_t start, size_t reserved_bytes) {
  base_ = start_ = untouched_ = start;
  top_ = start;
  reserved_end_ = end_ = start + reserved_bytes;
}

void Space::use_huge_pages_after(size_t bytes) { small_pages_.place(start_, start_ + bytes, reserved_end_); }

uintptr_t Space::claim(size_t bytes, size_t alignment) {
  uintptr_t seen = top();
  while (true) {
    uintptr_t start = align_up(seen, alignment);
    for (const StrandedArray& array : stranded_arrays()) {
      if (array.start < start + bytes && array.end > start) start = align_up(array.end, alignment);
    }
    if (start + bytes > end_) return 0;
    if (!top_.compare_exchange_weak(seen, start + bytes, std::memory_order_relaxed)) continue;
    small_pages_.expect_up_to(start + bytes);
    return start;
  }
}

uintptr_t Space::claim_zeroed(size_t bytes) {
  uintptr_t start = claim(bytes);
  if (start != 0) zero(start, bytes);
  return start;
}

void Space::zero(uintptr_t start, size_t bytes) const {
  if (start < untouched_) std::memset(pointer_to(start), 0, std::min(bytes, untouched_ - start));
}

void Space::set_top(uintptr_t top) { untouched_ = std::max(untouched_, top_.exchange(top)); }

void Space::set_capacity(size_t bytes) {
  end_ = std::clamp(start_ + bytes, top(), reserved_end_);
  if (used() == 0 && stranded_arrays().empty() && start_ == base_ && bytes > kSizeForHugePages)
    small_pages_.exchange_for_huge_pages();
}

void Space::clear() { set_top(start_); }

void Space::clear_with_poison() {
  for_each_free_range(start_, top(),
                      [](uintptr_t start, uintptr_t end) { std::memset(pointer_to(start), kPoison, end - start); });
  size_t bytes = capacity();
  start_ = top() - base_ < (reserved_end_ - base_) / 8 && top() - base_ < 4 * kMegabyte ? top() : base_;
  clear();
  set_capacity(bytes);
}

void Space::expect(size_t bytes) {
  uintptr_t end = std::min(top() + bytes, end_);
  prefault_in_background(std::max({top(), untouched_, small_pages_.end()}), end);
  prefaulted_ = std::max(prefaulted_, end);
}

void Space::release_beyond(size_t bytes) {
  uintptr_t kept = align_up(std::max(start_ + bytes, top()), kHugePageSize);
  uintptr_t touched_end = align_up(std::max(untouched_, prefaulted_), kHugePageSize);
  if (kept >= touched_end) return;
  bool whole = true;
  for (const StrandedArray& array : stranded_arrays()) whole &= array.end <= kept || array.start >= touched_end;
  if (!whole) return;
  release_pages(kept, touched_end);
  untouched_ = std::min(untouched_, kept);
  prefaulted_ = 0;
}

}  // namespace ijen

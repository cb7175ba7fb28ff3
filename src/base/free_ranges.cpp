#include "base/free_ranges.h"

#include <algorithm>
#include <utility>

namespace ijen {
namespace {

constexpr auto kSmaller = [](auto a, auto b) { return a.bytes < b.bytes; };

}  // namespace

void FreeRanges::add(uint32_t start, uint32_t bytes) {
  ranges_.push_back({start, bytes});
  has_new_ranges_ = true;
}

uint32_t FreeRanges::take(uint32_t bytes) {
  if (std::exchange(has_new_ranges_, false)) join_neighbours();
  if (ranges_.empty() || ranges_.front().bytes < bytes) return 0;
  std::pop_heap(ranges_.begin(), ranges_.end(), kSmaller);
  Range largest = ranges_.back();
  ranges_.pop_back();
  if (largest.bytes > bytes) {
    ranges_.push_back({largest.start + bytes, largest.bytes - bytes});
    std::push_heap(ranges_.begin(), ranges_.end(), kSmaller);
  }
  return largest.start;
}

void FreeRanges::join_neighbours() {
  std::sort(ranges_.begin(), ranges_.end(), [](Range a, Range b) { return a.start < b.start; });
  size_t kept = 0;
  for (Range range : ranges_) {
    if (kept > 0 && ranges_[kept - 1].start + ranges_[kept - 1].bytes == range.start) {
      ranges_[kept - 1].bytes += range.bytes;
    } else {
      ranges_[kept++] = range;
    }
  }
  ranges_.resize(kept);
  std::make_heap(ranges_.begin(), ranges_.end(), kSmaller);
}

}  // namespace ijen

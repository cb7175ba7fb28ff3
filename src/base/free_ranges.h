#pragma once

#include <cstdint>
#include <vector>

namespace ijen {

// The freed parts of a space below 4 GB, for reuse. Its user provides the lock.
class FreeRanges {
 public:
  void add(uint32_t start, uint32_t bytes);
  uint32_t take(uint32_t bytes);  // Zero if no range is large enough.
  template <class Visit>
  void for_each(const Visit& visit) {
    join_neighbours();
    for (Range range : ranges_) visit(range.start, range.bytes);
  }

 private:
  struct Range {
    uint32_t start, bytes;
  };

  void join_neighbours();

  std::vector<Range> ranges_;  // A heap with the largest on top, unless some were added since.
  bool has_new_ranges_ = false;
};

}  // namespace ijen

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ijen::explain {

// A series of bounded length that always spans the whole run. Each item stands for `stride` neighbours, of which it
// had the greatest `weight()`; when the series is full, the stride doubles.
template <class T, size_t kCapacity>
class Thinned {
 public:
  void add(const T& item) {
    if (count_++ % stride_ != 0) {
      if (item.weight() > items_.back().weight()) items_.back() = item;
      return;
    }
    if (items_.size() == kCapacity) halve();
    items_.push_back(item);
  }

  const std::vector<T>& items() const { return items_; }
  uint64_t count() const { return count_; }  // Of all that were added.

 private:
  static_assert(kCapacity % 2 == 0);

  void halve() {
    for (size_t i = 0; i < kCapacity; i += 2) items_[i / 2] = items_[i + (items_[i + 1].weight() > items_[i].weight())];
    items_.resize(kCapacity / 2);
    stride_ *= 2;
  }

  std::vector<T> items_;
  uint64_t count_ = 0, stride_ = 1;
};

}  // namespace ijen::explain

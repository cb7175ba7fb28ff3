#pragma once

#include <cstdint>
#include <vector>

namespace ijen::explain {

// From addresses below 4 GB to numbers. It is asked for each frame of each sample and each decision of the optimizer,
// and a look-up takes one cache miss where a standard table takes three.
class AddressTable {
 public:
  // Zero if the address is new.
  uint32_t& operator[](uint32_t address) {
    if (2 * count_ >= entries_.size()) rebuild(2 * entries_.size(), [](uint32_t, uint32_t) { return true; });
    size_t mask = entries_.size() - 1, index = address * kSpreader >> 32;
    while (entries_[index &= mask].address != address && entries_[index].address != 0) ++index;
    count_ += entries_[index].address == 0;
    entries_[index].address = address;
    return entries_[index].number;
  }

  // Drops the entries for which `keep(address, number)` is false, and those whose number is zero.
  template <class Keep>
  void retain(const Keep& keep) {
    rebuild(entries_.size(), keep);
  }

 private:
  static constexpr uint64_t kSpreader = 0x9E37'79B9'7F4A'7C15;

  struct Entry {
    uint32_t address, number;
  };

  template <class Keep>
  void rebuild(size_t capacity, const Keep& keep) {
    std::vector<Entry> old(capacity);
    old.swap(entries_);
    count_ = 0;
    for (Entry entry : old) {
      if (entry.number != 0 && keep(entry.address, entry.number)) (*this)[entry.address] = entry.number;
    }
  }

  std::vector<Entry> entries_{256};
  size_t count_ = 0;
};

}  // namespace ijen::explain

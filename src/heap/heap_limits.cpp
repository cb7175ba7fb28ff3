#include "heap/heap_limits.h"

#include <unistd.h>

#include <algorithm>

#include "base/bits.h"
#include "base/control_group.h"
#include "base/native_memory.h"
#include "heap/virtual_memory.h"

namespace ijen {
namespace {

// The map has 30 GB for the heap. The rest of it lets the old generation take all of the young one at any time.
constexpr size_t kLargestHeap = 28 * kGigabyte;
constexpr size_t kSpareAddresses = address_map::kEnd - address_map::kHeap - 256 * kMegabyte;
constexpr size_t kSmallestHeap = 2 * kMegabyte;

size_t percentage_of(size_t bytes, double percentage) {
  return static_cast<size_t>(static_cast<double>(bytes) * percentage / 100);
}

}  // namespace

size_t usable_memory(const Options& given) {
  if (given.max_ram != 0) return given.max_ram;
  // The heap reserves more addresses than it uses, and a limit on those must leave room for the rest of the process.
  size_t addresses = address_space_limit() - std::min(address_space_limit(), kAddressesBesideHeap);
  size_t physical = std::min<size_t>(sysconf(_SC_PHYS_PAGES) * kPageSize, addresses / 2);
  return given.use_container_limits ? std::min(physical, control_group_memory_limit()) : physical;
}

std::string choose_heap_limits(const Options& given, size_t memory, HeapLimits& limits) {
  if (given.max_heap != 0 && given.initial_heap > given.max_heap) {
    return "Initial heap size set to a larger value than the maximum heap size";
  }
  if (given.max_heap > kLargestHeap) return "The maximum heap size (-Xmx) may be at most 28g";
  if (given.initial_heap > kLargestHeap) return "The initial heap size (-Xms) may be at most 28g";
  if (given.max_heap != 0 && given.max_heap < kSmallestHeap) return "Too small maximum heap";

  // A quarter of a small machine would be too little to run much, so such a one gives half.
  size_t automatic =
      std::max({percentage_of(memory, given.max_ram_percentage), std::min(memory / 2, 128 * kMegabyte), kSmallestHeap});
  size_t maximum = given.max_heap != 0 ? given.max_heap : std::max({automatic, given.initial_heap, given.young_size});
  limits.maximum = std::min(align_up(maximum, kHugePageSize), kLargestHeap);
  limits.initial = given.initial_heap != 0 ? given.initial_heap : percentage_of(memory, given.initial_ram_percentage);
  limits.initial = std::min(limits.initial, limits.maximum);

  limits.young_is_fixed = given.young_size != 0;
  size_t young = limits.young_is_fixed ? std::max(given.young_size, 256 * kKilobyte)
                                       : limits.maximum / (1 + (given.new_ratio != 0 ? given.new_ratio : 2));
  limits.largest_young = std::min({young, limits.maximum, (kSpareAddresses - limits.maximum) / 4});
  limits.survivor_ratio = given.survivor_ratio != 0 ? given.survivor_ratio : limits.young_is_fixed ? 8 : 4;
  limits.oldest_age = std::clamp(given.max_tenuring_threshold, 0, kAgeCount - 1);
  return "";
}

}  // namespace ijen

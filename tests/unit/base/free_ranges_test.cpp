#include "base/free_ranges.h"

#include <gtest/gtest.h>

#include <random>

namespace ijen {
namespace {

TEST(FreeRanges, JoinsOnlyNeighbours) {
  FreeRanges ranges;
  ranges.add(132, 32);
  ranges.add(100, 32);
  ranges.add(172, 32);
  EXPECT_EQ(ranges.take(65), 0U);
  EXPECT_EQ(ranges.take(64), 100U);
  EXPECT_EQ(ranges.take(32), 172U);
  EXPECT_EQ(ranges.take(1), 0U);
}

TEST(FreeRanges, NeverGivesAByteTwiceAndLosesNone) {
  constexpr uint32_t kStart = 8, kBytes = 4096;
  std::mt19937 random(5);
  FreeRanges ranges;
  ranges.add(kStart, kBytes);
  std::vector<bool> taken(kStart + kBytes);
  std::vector<std::pair<uint32_t, uint32_t>> held;
  auto give_back_one = [&] {
    std::swap(held[random() % held.size()], held.back());
    auto [start, bytes] = held.back();
    held.pop_back();
    std::fill_n(taken.begin() + start, bytes, false);
    ranges.add(start, bytes);
  };
  for (int step = 0; step < 2000; ++step) {
    uint32_t bytes = 1 + random() % 100;
    uint32_t start = ranges.take(bytes);
    for (uint32_t at = start; start != 0 && at < start + bytes; ++at) {
      ASSERT_FALSE(taken.at(at));
      taken[at] = true;
    }
    if (start != 0) held.emplace_back(start, bytes);
    if (start == 0 || random() % 3 == 0) give_back_one();
  }
  while (!held.empty()) give_back_one();
  EXPECT_EQ(ranges.take(kBytes), kStart);
}

}  // namespace
}  // namespace ijen

#include <gtest/gtest.h>

#include <climits>
#include <cstdio>
#include <filesystem>

#include "base/bits.h"
#include "base/control_group.h"
#include "heap/heap_limits.h"
#include "heap/metaspace.h"
#include "heap/sizing.h"

namespace ijen {
namespace {

constexpr PauseTimes kCostly{.running = 80'000'000, .paused = 20'000'000},
    kCheap{.running = 80'000'000, .paused = 1000};

HeapLimits limits_for(const Options& given, size_t memory = 16 * kGigabyte) {
  HeapLimits limits;
  EXPECT_EQ(choose_heap_limits(given, memory, limits), "");
  return limits;
}

Sizing past_its_small_start() {
  Sizing sizing(limits_for({}));
  sizing.after_young_collection(kCheap, kGigabyte, 0);
  return sizing;
}

size_t total_of(const Sizing& sizing) { return sizing.old_limit() + sizing.eden_size() + 2 * sizing.survivor_size(); }

TEST(HeapLimits, DefaultToAQuarterOfMemory) {
  EXPECT_EQ(limits_for({}).maximum, 4 * kGigabyte);
  EXPECT_EQ(limits_for({}, 128 * kMegabyte).maximum, 64 * kMegabyte);
  EXPECT_EQ(limits_for({}, 1024 * kGigabyte).maximum, 28 * kGigabyte);
  EXPECT_EQ(limits_for({.initial_heap = 6 * kGigabyte}).maximum, 6 * kGigabyte);
}

TEST(HeapLimits, RefuseWhatCannotBe) {
  HeapLimits limits;
  EXPECT_NE(choose_heap_limits({.max_heap = 29 * kGigabyte}, 0, limits).find("28g"), std::string::npos);
  EXPECT_NE(choose_heap_limits({.max_heap = kKilobyte}, 0, limits), "");
  EXPECT_NE(choose_heap_limits({.initial_heap = 2 * kGigabyte, .max_heap = kGigabyte}, 0, limits), "");
}

TEST(Sizing, EdenGrowsWhileCollectionsCostAndShrinksBack) {
  Sizing sizing = past_its_small_start();
  size_t first = sizing.eden_size();
  for (int i = 0; i < 3; ++i) sizing.after_young_collection(kCheap, sizing.eden_size(), 0);
  EXPECT_EQ(sizing.eden_size(), first);
  for (int i = 0; i < 3; ++i) sizing.after_young_collection(kCostly, sizing.eden_size(), 0);
  EXPECT_GE(sizing.eden_size(), 3 * first);
  for (int i = 0; i < 100; ++i) sizing.after_young_collection(kCheap, sizing.eden_size(), 0);
  EXPECT_EQ(sizing.eden_size(), first);
}

TEST(Sizing, CostlyCollectionsOfTheFirstSmallEdenAreForgotten) {
  constexpr PauseTimes kModerate{.running = 99'000'000, .paused = 1'000'000};
  Sizing sizing(limits_for({}));
  for (int i = 0; i < 10; ++i) sizing.after_young_collection(kCostly, sizing.eden_size(), 0);
  for (int i = 0; i < 200; ++i) sizing.after_young_collection(kModerate, sizing.eden_size(), 0);
  EXPECT_LT(sizing.eden_size(), 12 * kMegabyte);
}

TEST(Sizing, EdenKeepsItsPagesThroughAFewCheapCollections) {
  Sizing sizing = past_its_small_start();
  for (int i = 0; i < 3; ++i) sizing.after_young_collection(kCostly, sizing.eden_size(), 0);
  auto collections_until_shrinking = [&] {
    int count = 0;
    for (size_t before = 0; sizing.eden_size() >= before; ++count) {
      before = sizing.eden_size();
      sizing.after_young_collection(kCheap, before, 0);
    }
    return count;
  };
  int first = collections_until_shrinking();
  EXPECT_GT(first, 4);
  sizing.after_young_collection(kCostly, sizing.eden_size(), 0);
  EXPECT_GT(collections_until_shrinking(), first + 8);
}

TEST(Sizing, EdenStaysInTheCacheWhenPausesAreFrequentButTiny) {
  Sizing sizing = past_its_small_start();
  size_t first = sizing.eden_size();
  for (int i = 0; i < 20; ++i) sizing.after_young_collection({.running = 900'000, .paused = 100'000}, first, 0);
  EXPECT_EQ(sizing.eden_size(), first);
}

TEST(Sizing, EdenGrowsForShortLivedArraysButNotForHugeOnes) {
  Sizing sizing = past_its_small_start();
  size_t first = sizing.eden_size();
  sizing.after_large_garbage(500 * kMegabyte);
  EXPECT_EQ(sizing.eden_size(), first);
  sizing.after_large_garbage(10 * kMegabyte);
  for (int i = 0; i < 20; ++i) sizing.after_young_collection(kCheap, sizing.eden_size(), 0);
  EXPECT_GT(sizing.eden_size(), 20 * kMegabyte);
  sizing.after_idling();
  EXPECT_EQ(sizing.eden_size(), first);
}

TEST(Sizing, EdenGrowsSlowlyWhileEverythingSurvives) {
  Sizing sizing = past_its_small_start();
  size_t first = sizing.eden_size();
  for (int i = 0; i < 3; ++i) sizing.after_young_collection(kCostly, sizing.eden_size(), sizing.eden_size());
  EXPECT_LT(sizing.eden_size(), 3 * first);
}

TEST(Sizing, AGivenYoungSizeStays) {
  Sizing sizing(limits_for({.young_size = 50 * kMegabyte}));
  sizing.after_young_collection(kCostly, sizing.eden_size(), 0);
  EXPECT_EQ(sizing.eden_size(), 40 * kMegabyte);
  EXPECT_EQ(sizing.survivor_size(), 5 * kMegabyte);
}

TEST(Sizing, StaysBetweenTheInitialSizeAndTheMaximum) {
  Sizing sizing(limits_for({.initial_heap = 64 * kMegabyte, .max_heap = 100 * kMegabyte}));
  for (size_t live = 0; live <= 98 * kMegabyte; live += 7 * kMegabyte) {
    sizing.after_young_collection(kCostly, sizing.eden_size(), 0);
    sizing.after_full_collection(kCostly, live);
    EXPECT_GE(total_of(sizing), 63 * kMegabyte);
    EXPECT_LE(total_of(sizing), 100 * kMegabyte);
    EXPECT_GT(sizing.old_limit(), live);
    EXPECT_TRUE(sizing.can_hold(live));
  }
  EXPECT_FALSE(sizing.can_hold(99 * kMegabyte));
}

TEST(Sizing, TheOldGenerationShrinksWithItsLiveData) {
  Sizing sizing(limits_for({}));
  sizing.after_full_collection(kCostly, kGigabyte);
  EXPECT_GT(sizing.old_limit(), kGigabyte);
  sizing.after_full_collection(kCostly, kMegabyte);
  EXPECT_LT(sizing.old_limit(), 100 * kMegabyte);
}

// Runs collections in which a megabyte of new objects survives, and `share` of each older cohort.
int lowest_late_threshold(double share) {
  Tenuring tenuring(15);
  ScavengeResult previous;
  int previous_threshold = 0, lowest = INT_MAX;
  for (int round = 0; round < 30; ++round) {
    ScavengeResult result{{kMegabyte}};
    for (int age = 0; age < previous_threshold; ++age) {
      result.survived_by_age[age + 1] = static_cast<size_t>(static_cast<double>(previous.survived_by_age[age]) * share);
    }
    previous = result;
    previous_threshold = tenuring.threshold();
    tenuring.after_young_collection(result, 8 * kMegabyte);
    if (round >= 20) lowest = std::min(lowest, tenuring.threshold());
  }
  return lowest;
}

TEST(Tenuring, PromotesAtOnceWhatWillLiveAnyway) { EXPECT_EQ(lowest_late_threshold(1.0), 0); }

TEST(Tenuring, WaitsForObjectsThatKeepDying) { EXPECT_EQ(lowest_late_threshold(0.3), 15); }

TEST(MetaArena, FillsThePaddingBetweenClasses) {
  MetaArena arena;
  size_t before = metaspace_committed();
  for (int i = 0; i < 1000; ++i) {
    EXPECT_EQ(low_address(arena.allocate(300, kClassAlignment)) % kClassAlignment, 0U);
    for (int j = 0; j < 5; ++j) arena.allocate(40);
  }
  EXPECT_LT(metaspace_committed() - before, 1000 * 500 * 5 / 4);
  arena.release();
}

TEST(MetaArena, StartsTinyAndIsReusedZeroed) {
  size_t before = metaspace_committed();
  MetaArena first, second;
  auto bytes = first.make_array<uint8_t>(200);
  EXPECT_EQ(metaspace_committed() - before, kKilobyte);
  std::fill(bytes.begin(), bytes.end(), 0xFF);
  first.release();
  EXPECT_EQ(metaspace_committed(), before);
  auto again = second.make_array<uint8_t>(200);
  EXPECT_EQ(again.data(), bytes.data());
  EXPECT_EQ(std::count(again.begin(), again.end(), 0), 200);
  second.release();
}

TEST(MetaArena, ShowsItsRootsUntilReleased) {
  constexpr Ref kMarked(0xABCDE);
  auto count = [&] {
    int seen = 0;
    MetaArena::visit_all_roots([&](Ref& slot) { seen += slot == kMarked ? 1 : 0; });
    return seen;
  };
  MetaArena arena;
  for (int i = 0; i < 3000; ++i) arena.new_root(kMarked);
  EXPECT_EQ(count(), 3000);
  arena.release();
  EXPECT_EQ(count(), 0);
}

class ControlGroup : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string& path, const char* text) const {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    FILE* file = std::fopen((root + path).c_str(), "w");
    std::fputs(text, file);
    std::fclose(file);
  }

  std::string root = testing::TempDir() + "ijen-groups-" + std::to_string(getpid());
};

TEST_F(ControlGroup, Version2TakesTheTightestAncestor) {
  write("/proc/self/cgroup", "0::/slice/service\n");
  write("/sys/fs/cgroup/slice/service/memory.max", "max\n");
  write("/sys/fs/cgroup/slice/service/cpu.max", "max 100000\n");
  EXPECT_EQ(control_group_memory_limit(root), SIZE_MAX);
  EXPECT_EQ(control_group_processor_limit(root), INT_MAX);
  write("/sys/fs/cgroup/slice/memory.max", "1048576\n");
  write("/sys/fs/cgroup/slice/cpu.max", "250000 100000\n");
  EXPECT_EQ(control_group_memory_limit(root), kMegabyte);
  EXPECT_EQ(control_group_processor_limit(root), 3);
}

TEST_F(ControlGroup, Version1MountedAtTheContainersGroup) {
  write("/proc/self/cgroup", "5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n");
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "2097152\n");
  write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  write("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(control_group_memory_limit(root), 2 * kMegabyte);
  EXPECT_EQ(control_group_processor_limit(root), 1);
}

}  // namespace
}  // namespace ijen

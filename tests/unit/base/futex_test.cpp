#include "base/futex.h"

#include <gtest/gtest.h>

#include <thread>

namespace ijen {
namespace {

TEST(Mutex, ExcludesOtherThreads) {
  constexpr int kRounds = 100'000;
  Mutex mutex;
  int total = 0;
  auto count = [&] {
    for (int i = 0; i < kRounds; ++i) {
      MutexLock lock(mutex);
      ++total;
    }
  };
  std::thread first(count), second(count);
  count();
  first.join();
  second.join();
  EXPECT_EQ(total, 3 * kRounds);
}

TEST(Permit, DoesNotAccumulate) {
  Permit permit;
  permit.give();
  permit.give();
  EXPECT_TRUE(permit.take());
  EXPECT_FALSE(permit.try_take());
}

TEST(Permit, WaitsUntilItsDeadline) {
  Permit permit;
  Deadline deadline = Deadline::after_milliseconds(5);
  EXPECT_FALSE(permit.take(deadline));
  EXPECT_GE(monotonic_nanoseconds(), deadline.nanoseconds);
  EXPECT_FALSE(permit.take(Deadline::at_epoch_milliseconds(1)));
}

// The first waits spin in vain and the later ones back off; neither may end early or invent a permit.
TEST(Permit, SpinningGivesWayToSleep) {
  Permit permit;
  for (int i = 0; i < 10; ++i) {
    Deadline deadline = Deadline::after_nanoseconds(i % 2 == 0 ? 1000 : 200'000);
    EXPECT_FALSE(permit.take_soon(deadline));
    EXPECT_GE(monotonic_nanoseconds(), deadline.nanoseconds);
  }
  permit.give();
  EXPECT_TRUE(permit.take_soon());
}

TEST(Permit, HandsOverBetweenThreads) {
  constexpr int kRounds = 2000;
  Permit ping, pong;
  int turns = 0;
  std::thread other([&] {
    for (int i = 0; i < kRounds; ++i) {
      ping.take_soon();
      ++turns;
      pong.give();
    }
  });
  for (int i = 0; i < kRounds; ++i) {
    ping.give();
    pong.take();
    EXPECT_EQ(turns, i + 1);
  }
  other.join();
}

TEST(Deadline, SaturatesInsteadOfWrapping) {
  EXPECT_EQ(Deadline::after_nanoseconds(INT64_MAX - 1).nanoseconds, Deadline::kNever - 1);
  EXPECT_EQ(Deadline::after_milliseconds(INT64_MAX / 1000).nanoseconds, Deadline::kNever - 1);
  EXPECT_EQ(Deadline::at_epoch_milliseconds(INT64_MAX).nanoseconds, Deadline::kNever - 1);
}

}  // namespace
}  // namespace ijen

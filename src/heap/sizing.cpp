#include "heap/sizing.h"

#include <algorithm>

#include "base/bits.h"

namespace ijen {
namespace {

constexpr size_t kSmallestYoung = 12 * kMegabyte;
// Most programs end before a larger young generation would repay its pages. So it starts at this size, and its bound
// grows with the square of what has been allocated: by a megabyte after the first unit.
constexpr size_t kFirstYoung = 2560 * kKilobyte, kGrowthUnit = 40 * kMegabyte;
constexpr size_t kSmallestHeadroom = 16 * kMegabyte;
constexpr double kCostlyYoungShare = 0.02, kCheapYoungShare = 0.004;
// In nanoseconds for each byte allocated. Allocating in an Eden that has outgrown the cache costs about this much more,
// so collections that are cheaper than that are not worth avoiding, however large their share of the time.
constexpr double kCostlyYoungByte = 0.03, kCheapYoungByte = 0.012;
constexpr int kMostPatience = 64;
constexpr uint64_t kLastingDemand = 4;
constexpr double kWantedFullShare = 0.02;

size_t scaled(size_t bytes, double factor) { return static_cast<size_t>(static_cast<double>(bytes) * factor); }

}  // namespace

Sizing::Sizing(const HeapLimits& limits)
    : limits_(limits),
      wanted_young_(limits.young_is_fixed ? limits.largest_young : std::min(kSmallestYoung, limits.largest_young)),
      headroom_(2 * kSmallestHeadroom) {
  divide();
}

void Sizing::after_young_collection(PauseTimes times, size_t eden_used, size_t eden_survivors) {
  allocated_ += eden_used;
  if (limits_.young_is_fixed || eden_used < eden_size_ / 2) return;
  young_share_ = (young_share_ + times.share()) / 2;
  young_byte_cost_ = (young_byte_cost_ + static_cast<double>(times.paused) / static_cast<double>(eden_used)) / 2;
  double excess = std::min(young_share_ / kCostlyYoungShare, young_byte_cost_ / kCostlyYoungByte);
  // A program that keeps nearly all it allocates is building its data, and a larger Eden would not help it.
  bool is_building = eden_survivors > scaled(eden_used, 0.9);
  double factor = excess > 3 && !is_building ? 2 : excess > 1 ? 1.3 : 1;
  bool is_cheap = young_share_ < kCheapYoungShare || young_byte_cost_ < kCheapYoungByte;
  cheap_collections_ = is_cheap ? cheap_collections_ + 1 : 0;
  // What a smaller generation costs does not show that the wanted one is too small.
  if (early_bound() < wanted_young_) factor = 1;
  if (cheap_collections_ > patience_) factor = 0.8;
  // Pages that were returned too soon cost more to get back than they saved.
  if (factor > 1 && has_shrunk_) patience_ = std::min(4 * patience_, kMostPatience);
  if (factor != 1) has_shrunk_ = factor < 1 && wanted_young_ > kSmallestYoung;
  bool most_dies = eden_survivors < eden_used / 5;
  if (factor > 1 && most_dies && wanted_young_ == young_bound()) ++collections_at_bound_;
  wanted_young_ = std::min(std::max({scaled(wanted_young_, factor), kSmallestYoung, young_for_arrays_}), young_bound());
  young_share_ /= factor;
  young_byte_cost_ /= factor;
  divide();
}

void Sizing::after_full_collection(PauseTimes times, size_t live) {
  size_t wanted = scaled(headroom_, std::clamp(times.share() / kWantedFullShare, 0.5, 2.0));
  headroom_ = std::clamp(wanted, std::max(kSmallestHeadroom, live / 3), std::max(4 * kSmallestHeadroom, live));
  live_ = live;
  divide();
}

void Sizing::after_large_garbage(size_t array_bytes) {
  size_t needed = 4 * array_bytes;
  if (limits_.young_is_fixed || needed > young_bound()) return;
  young_for_arrays_ = std::max(young_for_arrays_, needed);
  wanted_young_ = std::max(wanted_young_, needed);
  divide();
}

// When most of what is allocated lives long, no size makes collections cheap, so growth needs a bound of its own.
// It gives a little if collections stay costly there although most objects die.
size_t Sizing::young_bound() const {
  return std::min(limits_.largest_young, std::max({(collections_at_bound_ >= kLastingDemand ? 216 : 144) * kMegabyte,
                                                   live_ / 4, limits_.initial / 3}));
}

size_t Sizing::early_bound() const {
  double units = static_cast<double>(allocated_) / kGrowthUnit;
  if (limits_.young_is_fixed || young_for_arrays_ != 0 || units > 1000) return SIZE_MAX;
  return std::max(kFirstYoung + scaled(kMegabyte, units * units), limits_.initial / 3);
}

void Sizing::after_idling() {
  young_for_arrays_ = 0;
  if (!limits_.young_is_fixed) wanted_young_ = std::min(kSmallestYoung, limits_.largest_young);
  young_share_ = young_byte_cost_ = 0;
  divide();
}

void Sizing::divide() {
  size_t room = limits_.maximum - std::min(live_, limits_.maximum);
  size_t young = std::min({wanted_young_, early_bound(), limits_.young_is_fixed ? room - room / 8 : room / 2});
  survivor_size_ = young / (limits_.survivor_ratio + 2) / 8 * 8;
  eden_size_ = (young - 2 * survivor_size_) / 8 * 8;
  size_t wanted_old = std::max(live_ + headroom_, limits_.initial - std::min(young, limits_.initial));
  old_limit_ = std::max(live_, std::min(wanted_old, limits_.maximum - young));
}

Tenuring::Tenuring(int oldest_age) : oldest_age_(oldest_age), threshold_(std::min(oldest_age, 2)) {}

void Tenuring::after_young_collection(const ScavengeResult& result, size_t capacity) {
  // Copying a little again costs nothing, and promoting it would in the end cost a full collection.
  size_t negligible = std::min(capacity / 8, 128 * kKilobyte);
  const size_t* survived = result.survived_by_age;
  auto survives_over = [&](int age, double share) {
    return survived[age] > negligible && survived[age] > scaled(waiting_[age], share);
  };
  int next = std::min(threshold_ + 1, oldest_age_);
  size_t kept = survived[0];
  for (int age = 1; age <= threshold_ && age < next; ++age) {
    kept += survived[age];
    if (survives_over(age, 0.7) || kept > capacity - capacity / 4) next = age;
  }
  // While nearly everything that survives once survives twice, it goes straight to the old generation. Now and then a
  // collection keeps it back, to see whether that is still so.
  if (threshold_ > 0 && waiting_[1] != 0 && survives_over(1, 0.9) && survived[0] > negligible) direct_promotions_ = 8;
  if (direct_promotions_ > 0) {
    --direct_promotions_;
    next = 0;
  } else if (threshold_ > 0 && waiting_[1] == 0) {
    next = threshold_;
  }
  for (int age = 0; age < kAgeCount; ++age) {
    waiting_[age + 1] = age < threshold_ ? std::min(survived[age], capacity) : 0;
  }
  threshold_ = next;
}

void Tenuring::after_full_collection() { std::fill_n(waiting_, kAgeCount + 1, 0); }

}  // namespace ijen

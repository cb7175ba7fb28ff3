#pragma once

#include <cstddef>
#include <cstdint>

#include "heap/scavenge.h"

// [DESIGN] Sizing
// The heap starts small, which keeps Eden in the processor's cache. Eden grows while young collections take too large a
// share of the time and shrinks when they cost next to nothing. After a full collection the old generation gets
// headroom over its live data, more if full collections have been costly. Near the limit both give way, so that live
// data can fill almost all of it. This is arithmetic alone: the heap reports what happened and applies the answers.
namespace ijen {

struct HeapLimits {
  size_t initial = 0, maximum = 0;
  size_t largest_young = 0;
  bool young_is_fixed = false;
  int survivor_ratio = 0;  // Eden's size over one survivor space's.
  int oldest_age = 0;
};

struct PauseTimes {
  int64_t running;  // Since the previous pause of this kind ended, in nanoseconds.
  int64_t paused;

  double share() const { return static_cast<double>(paused) / static_cast<double>(running + paused + 1); }
};

class Sizing {
 public:
  Sizing() = default;
  explicit Sizing(const HeapLimits& limits);

  const HeapLimits& limits() const { return limits_; }
  size_t eden_size() const { return eden_size_; }
  size_t survivor_size() const { return survivor_size_; }
  size_t old_limit() const { return old_limit_; }  // A full collection is due when the old generation passes this.

  void after_young_collection(PauseTimes times, size_t eden_used, size_t eden_survivors);
  void after_full_collection(PauseTimes times, size_t live);
  // Short-lived arrays of this size have caused a full collection, so Eden grows to take them if it may.
  void after_large_garbage(size_t array_bytes);
  void after_idling();
  // Whether the program could go on with this much live data without doing nothing but collect.
  bool can_hold(size_t live) const { return live + limits_.maximum / 50 <= limits_.maximum; }

 private:
  size_t young_bound() const;
  size_t early_bound() const;
  void divide();

  HeapLimits limits_;
  size_t wanted_young_ = 0, young_for_arrays_ = 0, live_ = 0, headroom_ = 0, allocated_ = 0;
  double young_share_ = 0, young_byte_cost_ = 0;
  int cheap_collections_ = 0, patience_ = 4;  // Eden shrinks after more than that many in a row.
  uint64_t collections_at_bound_ = 0;
  bool has_shrunk_ = false;
  size_t eden_size_ = 0, survivor_size_ = 0, old_limit_ = 0;
};

// Chooses the age at which objects are promoted: the first at which waiting longer would let few of them die.
class Tenuring {
 public:
  Tenuring() = default;
  explicit Tenuring(int oldest_age);

  int threshold() const { return threshold_; }
  // `capacity` is that of a survivor space.
  void after_young_collection(const ScavengeResult& result, size_t capacity);
  void after_full_collection();

 private:
  int oldest_age_ = 0, threshold_ = 0;
  int direct_promotions_ = 0;
  size_t waiting_[kAgeCount + 1] = {};  // The bytes of each age in From.
};

}  // namespace ijen

#pragma once

#include "explain/census.h"
#include "explain/thinned.h"
#include "heap/heap.h"

namespace ijen::explain {

// How full the heap and the metaspace were over time, and what filled them.
class MemoryHistory {
 public:
  struct Level {
    int64_t time;
    size_t eden, survivor, old, metaspace;

    size_t weight() const { return eden + survivor + old; }
  };
  struct Pause {
    Level before, after;
    Extent extent;
    Cause cause;

    int64_t weight() const { return after.time - before.time; }
  };

  void add_level();
  void add_pause(Extent extent, Cause cause);
  // These two need the world stopped. The first counts the objects if the heap has grown by half.
  void consider_census(int64_t elapsed);
  void take_last_census(int64_t elapsed) { take_census(elapsed, Census::Subject::ObjectsAndLoaders); }

  Thinned<Level, 600> levels;
  Thinned<Pause, 1200> pauses;
  int64_t paused = 0, longest_pause = 0;
  size_t peak = 0;
  Census fullest;  // With the loaders of the last.

 private:
  void take_census(int64_t elapsed, Census::Subject subject);

  size_t used_at_census_ = 0;
  int64_t census_time_ = 0;
};

}  // namespace ijen::explain

#pragma once

#include <cstddef>

#include "heap/root_set.h"

// [DESIGN] Young collection
// What the roots and the dirty cards reach in Eden and From is copied to To, or to the old generation once it is old
// enough or To is full. Copying is depth first, which puts an object next to what it refers to. A copied object's first
// eight bytes become kForwarded and the new reference, in one compare-and-swap when workers may race for it. Each slot
// is visited exactly once, so any young reference in it is one that still has to be updated.
namespace ijen {

constexpr int kAgeCount = 16;

struct ScavengePlan {
  int tenuring_threshold = 0;  // Objects that have survived this many collections are promoted.
  int workers = 1;
  bool clears_references = true;  // Otherwise every referent survives.
};

struct ScavengeResult {
  size_t survived_by_age[kAgeCount] = {};  // In bytes, by the age that the objects had before.
  size_t dirty_cards = 0;

  size_t survived() const {
    size_t total = 0;
    for (size_t bytes : survived_by_age) total += bytes;
    return total;
  }
};

// Leaves Eden and To empty, and the survivors in From.
ScavengeResult scavenge(RootSet& roots, const ScavengePlan& plan);

}  // namespace ijen

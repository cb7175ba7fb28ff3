#pragma once

#include <vector>

#include "heap/marking.h"

// [DESIGN] Compaction
// Live objects slide down in order. The header has no room for a forwarding address, so that is computed: each card
// records where its first live word goes, and counting the live words before an object on its card gives the rest.
// Two kinds of object are exceptions to that rule, and a card that has any refers to a list of them: a hashed object
// may grow by a word, which always fits since it moves down by at least one, and a pinned array does not move at all.
// References are updated first, and then whole runs of live words are moved without looking at them, both in parallel.
namespace ijen {

struct CompactionPlan {
  int workers = 1;
  // Garbage of up to this size may stay at the bottom of the space, so that the long-lived objects there need not move.
  size_t tolerated_garbage = 0;
};

void compact(RootSet& roots, LiveMap& map, std::vector<Ref> hashed, const CompactionPlan& plan);

}  // namespace ijen

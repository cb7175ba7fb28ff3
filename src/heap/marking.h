#pragma once

#include <vector>

#include "heap/object_layout.h"
#include "heap/root_set.h"

namespace ijen {

// What a full collection knows about one card of the old generation.
struct LiveCard {
  uint64_t live;         // A bit for every word of every live object.
  uint32_t destination;  // Where the card's first live word goes, in words.
  uint32_t exceptions;   // For compaction.
};

// Exists only during a full collection.
class LiveMap {
 public:
  LiveMap(uintptr_t start, uintptr_t end);
  ~LiveMap();
  LiveMap(const LiveMap&) = delete;
  LiveMap& operator=(const LiveMap&) = delete;

  // Positions are in words, like references. Cards are numbered from address zero.
  uint32_t start() const { return start_; }
  uint32_t end() const { return start_ + words_; }
  bool covers(Ref object) const { return object.bits() - start_ < words_; }
  LiveCard& card(size_t index) const { return cards_[index - (start_ >> 6)]; }
  LiveCard& card_of(Ref object) const { return card(object.bits() >> 6); }
  bool is_marked(Ref object) const { return (card_of(object).live >> (object.bits() & 63) & 1) != 0; }
  // Covered objects and mirrors, which lie just below them.
  bool is_traced(Ref object) const { return object.bits() - kFirstMirror < end() - kFirstMirror; }
  bool survives(Ref object) const {
    return covers(object) ? is_marked(object) : !is_traced(object) || !is_unreached(lifetime_of_mirror(object));
  }

 private:
  static constexpr uint32_t kFirstMirror = address_map::kFixedSpace >> 3;

  size_t table_bytes() const;

  uint32_t start_, words_;
  LiveCard* cards_;
};

struct MarkingPlan {
  int workers = 1;
  int64_t oldest_soft_timestamp = 0;  // Soft references that were last used before this do not keep their referents.
};

struct MarkingResult {
  std::vector<Ref> hashed;  // Live objects whose hashes still depend on their addresses.
  bool kept_soft_referents = false;
};

// Marks the old generation, when nothing else is left but mirrors and stranded arrays, and processes references.
MarkingResult mark(RootSet& roots, LiveMap& map, const MarkingPlan& plan);

}  // namespace ijen

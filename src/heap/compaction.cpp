#include "heap/compaction.h"

#include <sched.h>

#include <algorithm>

#include "heap/cards.h"
#include "heap/identity_hash.h"
#include "heap/metaspace.h"
#include "heap/mirrors.h"
#include "heap/object_starts.h"
#include "heap/pins.h"
#include "heap/references.h"
#include "heap/spaces.h"
#include "heap/work.h"

namespace ijen {
namespace {

constexpr uint64_t bits_below(uint32_t word) { return (uint64_t{1} << (word & 63)) - 1; }
constexpr bool comes_before(Ref a, Ref b) { return a.bits() < b.bits(); }

// The unit of sliding, which a worker's cache holds with room to spare.
constexpr uint32_t kChunkWords = 16 * 1024;

// The bits of `bits` that `mask` selects, packed at the low end. A card has few runs of live words.
uint64_t gather_bits(uint64_t bits, uint64_t mask) {
  uint64_t packed = 0;
  for (int taken = 0; mask != 0;) {
    uint64_t run = mask & ~(mask + (mask & -mask));
    packed |= (bits & run) >> (std::countr_zero(run) - taken);
    taken += std::popcount(run);
    mask ^= run;
  }
  return packed;
}

// A hashed object or a pinned array.
struct Exception {
  Ref object, destination;
  uint32_t words, added_words;
  uint32_t shift_after;  // The words by which this and earlier exceptions on its card push later objects up.
};

// Positions are in words throughout.
class Compactor {
 public:
  Compactor(LiveMap& map, const CompactionPlan& plan)
      : map_(map),
        workers_(plan.workers),
        first_card_(map.start() >> 6),
        end_card_((map.end() >> 6) + 1),
        first_moved_(end_of_dense_prefix(plan.tolerated_garbage / 8)),
        moved_words_(map.end() - first_moved_) {}

  void run(RootSet& roots, std::vector<Ref> hashed) {
    uint32_t new_end = choose_destinations(std::move(hashed));
    update_references(roots);
    slide();
    change_old_salt(first_vacated());
    spaces.old.set_top(address_of(Ref(new_end)));
  }

 private:
  // The first word at or after `word` that is live, or dead; `limit` if that comes first.
  template <bool kLive>
  uint32_t next(uint32_t word, uint32_t limit) const {
    auto bits_of = [&](size_t card) { return kLive ? map_.card(card).live : ~map_.card(card).live; };
    size_t card = word >> 6;
    uint64_t bits = bits_of(card) & ~bits_below(word);
    while (bits == 0 && (card + 1) * 64 < limit) bits = bits_of(++card);
    return std::min<uint32_t>(card * 64 + std::countr_zero(bits), limit);
  }

  uint32_t end_of_dense_prefix(size_t tolerated_words) const {
    size_t dead = 0, prefix_end = first_card_;
    for (size_t card = first_card_; card + 1 < end_card_; ++card) {
      dead += std::popcount(~map_.card(card).live);
      if (dead > tolerated_words) break;
      // Keeping garbage pays only while it saves moving many times as much.
      if (dead * 16 <= (card + 1 - first_card_) * 64 && map_.card(card).live == ~uint64_t{0}) prefix_end = card;
    }
    return next<false>(prefix_end * 64, map_.end());
  }

  // Returns the new end of the space.
  uint32_t choose_destinations(std::vector<Ref> unusual) {
    std::span<const Ref> pinned = pinned_arrays();
    unusual.insert(unusual.end(), pinned.begin(), pinned.end());
    std::erase_if(unusual, [&](Ref object) { return !moves(object); });
    std::sort(unusual.begin(), unusual.end(), comes_before);
    unusual.erase(std::unique(unusual.begin(), unusual.end()), unusual.end());
    exceptions_.reserve(unusual.size() + 1);

    auto pending = unusual.begin();
    uint32_t cursor = first_moved_ - std::popcount(map_.card(first_moved_ >> 6).live & bits_below(first_moved_));
    for (size_t index = first_moved_ >> 6; index < end_card_; ++index) {
      LiveCard& card = map_.card(index);
      card.destination = cursor;
      uint32_t shift = 0;
      for (; pending != unusual.end() && pending->bits() >> 6 == index; ++pending) {
        Ref object = *pending;
        Ref destination(cursor + std::popcount(card.live & bits_below(object.bits())) + shift);
        uint32_t words = size_of(object) / 8, added_words = 0;
        if (std::binary_search(pinned.begin(), pinned.end(), object, comes_before)) {
          shift += object.bits() - destination.bits();
          destination = object;
          has_pinned_ = true;
        } else if (destination != object) {
          shift += added_words = size_with_hash(data_end(object)) / 8 - words;
        }
        exceptions_.push_back({object, destination, words, added_words, shift});
        if (card.exceptions == 0) card.exceptions = exceptions_.size();
      }
      cursor += std::popcount(card.live) + shift;
    }
    exceptions_.push_back({Ref(map_.end()), Ref(map_.end()), 0, 0, 0});
    return cursor;
  }

  bool moves(Ref object) const { return object.bits() - first_moved_ < moved_words_; }

  [[gnu::always_inline]] Ref destination_of(Ref object) const {
    if (!moves(object)) return object;
    const LiveCard& card = map_.card_of(object);
    uint32_t word = card.destination + std::popcount(card.live & bits_below(object.bits()));
    if (card.exceptions == 0) [[likely]] {
      return Ref(word);
    }
    uint32_t shift = 0;
    const Exception* exception = &exceptions_[card.exceptions - 1];
    for (; comes_before(exception->object, object); ++exception) shift = exception->shift_after;
    return exception->object == object ? exception->destination : Ref(word + shift);
  }

  void update_references(RootSet& roots) {
    auto update = [&](Ref & slot) __attribute__((always_inline)) {
      if (moves(slot)) slot = destination_of(slot);
    };
    auto update_or_clear = [&](Ref& slot) { slot = map_.survives(slot) ? destination_of(slot) : Ref(); };
    roots.visit_weak(update_or_clear, Extent::Full);
    roots.visit_strong(update, Extent::Full);
    MetaArena::visit_all_roots(update_or_clear);
    update(pending_references);
    for_each_mirror([&](Ref mirror) { for_each_slot(mirror, update); });
    for_each_stripe(workers_, first_card_, end_card_, 512, [&](size_t first, size_t end) {
      for (size_t card = first; card < end; ++card) {
        uint64_t starts = object_starts.bits_of_card(card) &= map_.card(card).live;
        for (; starts != 0; starts &= starts - 1) {
          Ref object(card * 64 + std::countr_zero(starts));
          __builtin_prefetch(object.address() + 2 * kCardBytes, 1);
          for_each_slot(object, update);
          // Only the last object on a card can be long.
          if ((starts & (starts - 1)) == 0) object_starts.record_extent(destination_of(object), size_of(object));
        }
      }
    });
  }

  void move_start_bits() const {
    for (size_t index = first_moved_ >> 6; index < end_card_; ++index) {
      const LiveCard& card = map_.card(index);
      uint64_t starts = std::exchange(object_starts.bits_of_card(index), 0);
      if (card.exceptions != 0 || index == first_moved_ >> 6) {
        for (; starts != 0; starts &= starts - 1) {
          object_starts.record_private(destination_of(Ref(index * 64 + std::countr_zero(starts))));
        }
      } else if (starts != 0) {
        uint64_t packed = gather_bits(starts, card.live);
        uint32_t offset = card.destination & 63;
        object_starts.bits_of_card(card.destination >> 6) |= packed << offset;
        if (offset != 0) object_starts.bits_of_card((card.destination >> 6) + 1) |= packed >> (64 - offset);
      }
    }
  }

  // Shows `move` the source, the destination and the length of each run of live words in a chunk, in order.
  template <class Move>
  void for_each_run(size_t chunk, const Move& move) const {
    uint32_t source = std::max<uint32_t>(chunk * kChunkWords, first_moved_);
    uint32_t end = std::min<size_t>((chunk + 1) * kChunkWords, map_.end());
    uint32_t cursor = source == first_moved_ ? source : map_.card(source >> 6).destination;
    auto exception = std::partition_point(exceptions_.begin(), exceptions_.end() - 1, [&](const Exception& other) {
      return other.object.bits() + other.words <= source;
    });
    for (; source < end; ++exception) {
      uint32_t object = exception->object.bits(), limit = std::clamp(object, source, end);
      while ((source = next<true>(source, limit)) < limit) {
        uint32_t words = next<false>(source, limit) - source;
        move(source, cursor, words);
        source += words;
        cursor += words;
      }
      if (source == end) return;
      uint32_t words = std::min(object + exception->words, end) - source;
      move(source, exception->destination.bits() + (source - object), words);
      source += words;
      cursor = exception->destination.bits() + exception->words + exception->added_words;
    }
  }

  void slide_in_place(size_t chunk) const {
    for_each_run(chunk, [](uint32_t from, uint32_t to, size_t words) {
      if (to != from) std::memmove(Ref(to).address(), Ref(from).address(), words * 8);
    });
  }

  // A chunk's destination is the source of earlier ones. Each is read into a buffer at once, so no worker waits for
  // longer than another takes to read one.
  void slide_through(uint64_t* buffer, size_t chunk, std::span<std::atomic<bool>> is_read) const {
    uint32_t start = 0, end = 0;
    for_each_run(chunk, [&](uint32_t from, uint32_t to, size_t words) {
      if (start == 0) start = to;
      std::memcpy(buffer + (to - start), Ref(from).address(), words * 8);
      end = to + words;
    });
    is_read[chunk].store(true, std::memory_order_release);
    for (size_t other = start / kChunkWords; other * kChunkWords < end; ++other) {
      while (!is_read[other].load(std::memory_order_acquire)) sched_yield();
    }
    if (start != 0) std::memcpy(Ref(start).address(), buffer, size_t{end - start} * 8);
  }

  void slide() const {
    size_t end_chunk = (size_t{map_.end()} + kChunkWords - 1) / kChunkWords;
    // Native code may be writing a pinned array, so no copy of it may be written back.
    int workers = has_pinned_ ? 1 : workers_;
    std::vector<std::atomic<bool>> is_read(workers > 1 ? end_chunk : 0);
    std::atomic<size_t> next_chunk{first_moved_ / kChunkWords};
    run_on_workers(workers, [&](int worker) {
      if (worker == 0) move_start_bits();
      // Each word may be an object that grows by another.
      std::vector<uint64_t> buffer(workers > 1 ? 2 * kChunkWords : 0);
      for (size_t chunk; (chunk = next_chunk++) < end_chunk;) {
        workers > 1 ? slide_through(buffer.data(), chunk, is_read) : slide_in_place(chunk);
      }
    });
    for (const Exception& exception : exceptions_) {
      if (exception.destination != exception.object) store_hash(exception.object, exception.destination);
    }
  }

  // Past every hashed object that has kept its address.
  Ref first_vacated() const {
    uint32_t word = first_moved_;
    for (const Exception& exception : std::span(exceptions_).first(exceptions_.size() - 1)) {
      if (exception.destination == exception.object) word = exception.object.bits() + 1;
    }
    return Ref(word);
  }

  static void store_hash(Ref object, Ref destination) {
    destination.set(stored_hash_offset(data_end(destination)), address_hash(object));
    *destination.field<uint32_t>(0) ^= header::kHashMask;
  }

  LiveMap& map_;
  int workers_;
  size_t first_card_, end_card_;
  uint32_t first_moved_, moved_words_;
  bool has_pinned_ = false;
  std::vector<Exception> exceptions_;  // In address order, ending with the end of the space.
};

}  // namespace

void compact(RootSet& roots, LiveMap& map, std::vector<Ref> hashed, const CompactionPlan& plan) {
  uintptr_t old_top = spaces.old.top();
  Compactor(map, plan).run(roots, std::move(hashed));
  set_cards(spaces.old.start(), old_top, 0);
  // Nothing else is young now. This is too rare to be worth tracking which slots hold such arrays.
  if (!stranded_arrays().empty()) set_cards(spaces.old.start(), spaces.old.top(), kDirtyCard);
  roots.end_unreached_lifetimes();
}

}  // namespace ijen

#include "heap/marking.h"

#include "heap/identity_hash.h"
#include "heap/metaspace.h"
#include "heap/mirrors.h"
#include "heap/pins.h"
#include "heap/references.h"
#include "heap/spaces.h"
#include "heap/virtual_memory.h"
#include "heap/work.h"

namespace ijen {

LiveMap::LiveMap(uintptr_t start, uintptr_t end)
    : start_(start >> 3), words_((end - start) >> 3), cards_(static_cast<LiveCard*>(reserve_anywhere(table_bytes()))) {
  auto table = reinterpret_cast<uintptr_t>(cards_);
  prefer_huge_pages(table, table + table_bytes());
}

LiveMap::~LiveMap() { unreserve(cards_, table_bytes()); }

// The spare card is never live, which ends every search for a dead word.
size_t LiveMap::table_bytes() const { return (words_ / 64 + 2) * sizeof(LiveCard); }

namespace {

// The mirrors of each lifetime, chained from its newest_mirror. The first link is unused.
struct MirrorLink {
  Ref mirror;
  uint32_t older;
};
using MirrorChains = std::vector<MirrorLink>;

template <bool kParallel>
class alignas(64) Marker {
 public:
  Marker(RootSet& roots, const MirrorChains& mirrors, const LiveMap& map, const MarkingPlan& plan)
      : roots_(roots), mirrors_(mirrors), map_(map), oldest_soft_timestamp_(plan.oldest_soft_timestamp) {}

  void add(Ref object) {
    if (map_.is_traced(object)) tasks.push(Task::of_object(object));
  }

  void reach(Lifetime* lifetime) {
    if (!is_unreached(lifetime) || lifetime->reached.exchange(true)) return;
    auto add_slot = [&](Ref& slot) { add(slot); };
    lifetime->arena.visit_roots(add_slot);
    for (uint32_t i = lifetime->newest_mirror; i != 0; i = mirrors_[i].older)
      for_each_slot(mirrors_[i].mirror, add_slot);
  }

  // An object is not looked at when it is found, which would wait for memory. It passes through a short queue while it
  // and its mark bit are fetched.
  [[gnu::noinline]] void drain(WorkPool& pool) {
    constexpr uint32_t kQueueSize = 16;
    Ref queue[kQueueSize];
    uint32_t entered = 0, left = 0;
    Task* top = tasks.top;
    int until_offer = WorkPool::kTasksBetweenOffers;
    while (true) {
      if (top != tasks.base && entered - left < kQueueSize) {
        Task task = *--top;
        if (!task.is_range()) [[likely]] {
          Ref object = queue[entered++ % kQueueSize] = task.object();
          __builtin_prefetch(object.address());
          __builtin_prefetch(object.address() + 24);
          __builtin_prefetch(&map_.card_of(object), 1);
          continue;
        }
        SlotRange range = split_range(task.range(), top);
        for (size_t i = range.count; i-- > 0;) push(range.first[i], top);
      } else if (entered != left) {
        visit(queue[left++ % kQueueSize], top);
      } else {
        break;
      }
      pool.tend<kParallel>(tasks, top, until_offer);
    }
    tasks.top = top;
  }

  TaskStack tasks;
  MarkingResult result;
  std::vector<Ref> discovered;
  bool discovers_references = true;

 private:
  [[gnu::always_inline]] void push(Ref object, Task*& top) const {
    *top = Task::of_object(object);
    top += map_.is_traced(object) ? 1 : 0;
  }

  [[gnu::always_inline]] static void set_bits(LiveCard& card, uint64_t bits) {
    if constexpr (kParallel) {
      __atomic_fetch_or(&card.live, bits, __ATOMIC_RELAXED);
    } else {
      card.live |= bits;
    }
  }

  // False if another worker got there first.
  [[gnu::always_inline]] bool claim(Ref object, size_t words) const {
    LiveCard* card = &map_.card_of(object);
    size_t first = object.bits() & 63;
    uint64_t bits = (words < 64 ? (uint64_t{1} << words) - 1 : ~uint64_t{0}) << first;
    if constexpr (kParallel) {
      uint64_t seen = __atomic_load_n(&card->live, __ATOMIC_RELAXED);
      do {
        if ((seen & bits) != 0) return false;
      } while (!__atomic_compare_exchange_n(&card->live, &seen, seen | bits, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    } else {
      card->live |= bits;
    }
    if (first + words > 64) {
      size_t rest = first + words - 64;
      for (; rest > 64; rest -= 64) (++card)->live = ~uint64_t{0};
      set_bits(card[1], ~uint64_t{0} >> (64 - rest));
    }
    return true;
  }

  [[gnu::always_inline]] void visit(Ref object, Task*& top) {
    if (object.bits() < map_.start()) [[unlikely]] {
      tasks.top = top;
      reach(lifetime_of_mirror(object));
      top = tasks.top;
      return;
    }
    if (map_.is_marked(object) || !claim(object, size_of(object) / 8)) return;
    const Shape& shape = object.shape();
    for_each_near_field(
        object, shape, [&](Ref target) __attribute__((always_inline)) { push(target, top); });
    if (shape.shape_kind == ShapeKind::ReferenceArray && object.length() != 0) {
      *top++ = Task::of_range(indexed_slots(object, shape));
    }
    if (shape.shape_kind == ShapeKind::Reference || shape.far_references != nullptr || shape.has_hidden_lifetimes ||
        is_unreached(shape.lifetime) || hash_depends_on_address(object.header_word())) [[unlikely]] {
      tasks.top = top;
      visit_unusual(object, shape);
      top = tasks.top;
    }
  }

  [[gnu::noinline]] void visit_unusual(Ref object, const Shape& shape) {
    if (hash_depends_on_address(object.header_word())) result.hashed.push_back(object);
    for_each_far_field(object, shape, [&](Ref target) { add(target); });
    reach(shape.lifetime);
    if (shape.has_hidden_lifetimes) {
      roots_.visit_hidden_lifetimes(
          object, [&](Lifetime& kept) { reach(&kept); }, [&](Ref& slot) { add(slot); });
    }
    if (shape.shape_kind != ShapeKind::Reference) return;
    Ref referent = referent_of(object);
    if (map_.survives(referent)) return;
    bool keeps = !discovers_references || holds_referent_strongly(object, shape.strength);
    if (shape.strength == Strength::Soft && object.get<int64_t>(reference_layout.timestamp) >= oldest_soft_timestamp_) {
      keeps = result.kept_soft_referents = true;
    }
    if (keeps) {
      add(referent);
    } else {
      discovered.push_back(object);
    }
  }

  RootSet& roots_;
  const MirrorChains& mirrors_;
  const LiveMap& map_;
  int64_t oldest_soft_timestamp_;
};

template <bool kParallel>
class Marking final : public Tracer {
 public:
  Marking(RootSet& roots, const LiveMap& map, const MarkingPlan& plan)
      : roots_(roots), map_(map), plan_(plan), leader_(roots, mirrors_, map, plan) {}

  MarkingResult run() {
    run_on_workers(plan_.workers, [&](int worker) {
      if (worker == 0) {
        add_roots();
        trace(leader_);
      } else {
        pool_.join();
        Marker<kParallel> marker(roots_, mirrors_, map_, plan_);
        trace(marker);
        gather(marker);
      }
    });
    gather(leader_);
    process_references(discovered_, *this);
    gather(leader_);
    return std::move(result_);
  }

  Ref survivor(Ref object) override { return map_.survives(object) ? object : Ref(); }

  void revive(std::span<Ref*> slots) override {
    leader_.discovers_references = false;
    for (Ref* slot : slots) leader_.add(*slot);
    WorkPool alone;
    leader_.drain(alone);
  }

 private:
  void add_roots() {
    auto add = [&](Ref& slot) { leader_.add(slot); };
    roots_.visit_strong(add, Extent::Full);
    MetaArena::visit_lasting_roots(add);
    add(pending_references);
    for (Ref array : pinned_arrays()) add(array);
    for_each_mirror([&](Ref mirror) {
      Lifetime* lifetime = lifetime_of_mirror(mirror);
      if (lifetime == nullptr) return for_each_slot(mirror, add);
      mirrors_.push_back({mirror, std::exchange(lifetime->newest_mirror, mirrors_.size())});
    });
    roots_.visit_in_use([&](Lifetime& lifetime) { leader_.reach(&lifetime); }, add);
  }

  void trace(Marker<kParallel>& marker) {
    do {
      marker.drain(pool_);
    } while (kParallel && pool_.refill(marker.tasks));
  }

  void gather(Marker<kParallel>& marker) {
    MutexLock guard(lock_);
    discovered_.insert(discovered_.end(), marker.discovered.begin(), marker.discovered.end());
    result_.hashed.insert(result_.hashed.end(), marker.result.hashed.begin(), marker.result.hashed.end());
    result_.kept_soft_referents |= marker.result.kept_soft_referents;
    marker.discovered.clear();
    marker.result.hashed.clear();
  }

  RootSet& roots_;
  const LiveMap& map_;
  const MarkingPlan& plan_;
  MirrorChains mirrors_{1};
  Marker<kParallel> leader_;
  WorkPool pool_;
  Mutex lock_;
  std::vector<Ref> discovered_;
  MarkingResult result_;
};

}  // namespace

MarkingResult mark(RootSet& roots, LiveMap& map, const MarkingPlan& plan) {
  return plan.workers > 1 ? Marking<true>(roots, map, plan).run() : Marking<false>(roots, map, plan).run();
}

}  // namespace ijen

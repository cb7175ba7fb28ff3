#include "heap/scavenge.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "base/check.h"
#include "base/options.h"
#include "heap/cards.h"
#include "heap/identity_hash.h"
#include "heap/metaspace.h"
#include "heap/object_starts.h"
#include "heap/pins.h"
#include "heap/references.h"
#include "heap/spaces.h"
#include "heap/virtual_memory.h"
#include "heap/work.h"

namespace ijen {
namespace {

constexpr size_t kCopyBufferBytes = 32 * kKilobyte;
constexpr size_t kLargestBuffered = kCopyBufferBytes / 16;
// Objects this close to the last one copied were probably allocated with it, and are in the cache or on their way.
constexpr uint32_t kNearWords = 24;

uint64_t* first_word(Ref object) { return object.field<uint64_t>(0); }
constexpr bool is_forwarded(uint64_t word) { return (word & header::kLockMask) == header::kForwarded; }
constexpr uint64_t forwarding_to(Ref copy) { return uint64_t{copy.bits()} << 32 | header::kForwarded; }
constexpr Ref forwardee(uint64_t word) { return Ref(static_cast<uint32_t>(word >> 32)); }
constexpr uint32_t age_of(uint64_t word) { return (word & header::kAgeMask) >> header::kAgeShift; }
const Shape& shape_of(uint64_t word) { return *from_low_address<Shape>(word & header::kClassMask); }

// All but the first word. It never reads past the end, where a neighbour's forwarding word may still be on its way to
// the cache: a load that overlaps such a store stalls.
[[gnu::always_inline]] inline void copy_body(uint8_t* to, const uint8_t* from, size_t bytes) {
  if (bytes <= 24) {
    std::memcpy(to + bytes / 16 * 8, from + bytes / 16 * 8, 8);
    std::memcpy(to + bytes - 8, from + bytes - 8, 8);
  } else if (bytes <= 40) {
    std::memcpy(to + 8, from + 8, 16);
    std::memcpy(to + bytes - 16, from + bytes - 16, 16);
  } else {
    for (size_t offset = 8; offset + 32 < bytes; offset += 32) {
      std::memcpy(to + offset, from + offset, 32);
      asm volatile("");  // Keeps the compiler from turning the loop into a call.
    }
    std::memcpy(to + bytes - 32, from + bytes - 32, 32);
  }
}

// One worker's piece of To or of the old generation. It is whole cards, so no two workers share a word of start bits.
struct CopyBuffer {
  uintptr_t top = 0, end = 0;

  // Zero if the space is full.
  uintptr_t allocate(Space& space, size_t bytes) {
    if (bytes > kLargestBuffered) return space.claim(bytes);
    if (top + bytes > end) {
      uintptr_t start = space.claim(kCopyBufferBytes, kCardBytes);
      if (start == 0) return 0;
      if (start != end) top = start;
      end = start + kCopyBufferBytes;
    }
    return std::exchange(top, top + bytes);
  }

  void return_unused(Space& space) const {
    if (end == space.top()) space.set_top(top);
  }
};

template <bool kParallel>
class alignas(64) Copier {
 public:
  void start(const ScavengePlan& plan) {
    tenuring_threshold_ = plan.tenuring_threshold;
    discovers_references = plan.clears_references;
  }

  void update_root(Ref& slot) {
    if (!is_young(slot)) return;
    slot = evacuate(slot, tasks.top);
    if (tasks.top >= tasks.limit) tasks.grow();
  }

  // A slot whose object is far from the last one waits in a short queue while that is fetched with its neighbours, so
  // that many misses overlap. The near ones are taken at once, which keeps what was allocated together side by side.
  [[gnu::noinline]] void drain(WorkPool& pool) {
    constexpr uint32_t kQueueSize = 8;
    Ref* queue[kQueueSize] = {};
    uint32_t entered = 0, left = 0;
    Ref last;
    Task* top = tasks.top;
    int until_offer = WorkPool::kTasksBetweenOffers;
    while (true) {
      Ref* slot = nullptr;
      if (top == tasks.base) {
        if (entered == left) break;
        slot = queue[left++ % kQueueSize];
      } else if (Task task = *--top; task.is_range()) [[unlikely]] {
        SlotRange range = split_range(task.range(), top);
        for (size_t i = range.count; i-- > 0;) push_if_young(range.first[i], top);
      } else {
        slot = task.slot();
        if (slot->bits() - last.bits() + kNearWords > 2 * kNearWords) {
          prefetch_around(*slot);
          std::swap(slot, queue[entered++ % kQueueSize]);
          if (entered - left <= kQueueSize) continue;
          ++left;
        }
      }
      if (slot != nullptr) {
        last = *slot;
        Ref copy = evacuate(last, top);
        *slot = copy;
        if (is_young(copy)) record_store(slot);
      }
      pool.tend<kParallel>(tasks, top, until_offer);
    }
    tasks.top = top;
  }

  void finish(ScavengeResult& total) const {
    survivor_buffer_.return_unused(spaces.to());
    old_buffer_.return_unused(spaces.old);
    for (int age = 0; age < kAgeCount; ++age) total.survived_by_age[age] += result.survived_by_age[age];
    total.dirty_cards += result.dirty_cards;
  }

  TaskStack tasks;
  ScavengeResult result;
  std::vector<Ref> discovered;
  bool discovers_references = true;

 private:
  [[gnu::always_inline]] static void prefetch_around(Ref object) {
    for (int offset : {0, 64, -64, 128}) __builtin_prefetch(object.address() + offset, 1);
  }

  [[gnu::always_inline]] static void push_if_young(Ref& slot, Task*& top) {
    if (is_young(slot)) *top++ = Task::of_slot(&slot);
  }

  // On failure `word` becomes the forwarding word of the worker that won.
  [[gnu::always_inline]] static bool forward(Ref object, uint64_t& word, Ref copy) {
    if constexpr (kParallel) {
      return __atomic_compare_exchange_n(first_word(object), &word, forwarding_to(copy), false, __ATOMIC_RELAXED,
                                         __ATOMIC_RELAXED);
    }
    *first_word(object) = forwarding_to(copy);
    return true;
  }

  // The new place of a young object. If this call copies it, the copy's slots become tasks.
  [[gnu::always_inline]] Ref evacuate(Ref object, Task*& top) {
    uint64_t word = __atomic_load_n(first_word(object), __ATOMIC_RELAXED);
    if (is_forwarded(word)) return forwardee(word);
    const Shape& shape = shape_of(word);
    size_t bytes = size_without_hash(data_end(shape, word >> 32));
    uint32_t age = age_of(word);
    bool promotes = age >= tenuring_threshold_;
    CopyBuffer& buffer = promotes ? old_buffer_ : survivor_buffer_;
    uintptr_t place = buffer.top;
    if ((word & header::kHashMask) != 0 || place + bytes > buffer.end || bytes > kLargestBuffered) [[unlikely]] {
      tasks.top = top;
      Ref copy = evacuate_unusual(object, word);
      top = tasks.top;
      return copy;
    }
    Ref copy = object_at(place);
    copy_body(copy.address(), object.address(), bytes);
    if (!forward(object, word, copy)) return forwardee(word);
    buffer.top = place + bytes;
    result.survived_by_age[age] += bytes;
    if (promotes) {
      *first_word(copy) = word;
      object_starts.record_private(copy);
    } else {
      *first_word(copy) = word + (1 << header::kAgeShift);
    }
    scan(copy, shape, top);
    return copy;
  }

  // The object is hashed or large, or its buffer is full.
  [[gnu::noinline]] Ref evacuate_unusual(Ref object, uint64_t word) {
    const Shape& shape = shape_of(word);
    size_t end = data_end(shape, word >> 32);
    size_t bytes = (word & header::kHashMask) != 0 ? size_with_hash(end) : size_without_hash(end);
    uint32_t age = age_of(word);
    uintptr_t place = age < tenuring_threshold_ ? survivor_buffer_.allocate(spaces.to(), bytes) : 0;
    bool promotes = place == 0;
    if (promotes) {
      if (bytes <= kLargestBuffered && age < tenuring_threshold_) tenuring_threshold_ = 0;
      place = old_buffer_.allocate(spaces.old, bytes);
      IJEN_CHECK(place != 0);
    }
    Ref copy = object_at(place);
    if (!forward(object, word, copy)) return forwardee(word);
    result.survived_by_age[age] += bytes;
    if (hash_depends_on_address(word)) {
      std::memcpy(copy.address(), object.address(), size_without_hash(end));
      *first_word(copy) = word ^ header::kHashMask;
      copy.set(stored_hash_offset(end), address_hash(object));
    } else {
      std::memcpy(copy.address(), object.address(), bytes);
      *first_word(copy) = word;
    }
    if (!promotes) {
      *first_word(copy) += 1 << header::kAgeShift;
    } else if (bytes <= kLargestBuffered) {
      object_starts.record_private(copy);
    } else {
      object_starts.record(copy, bytes);
    }
    scan(copy, shape, tasks.top);
    return copy;
  }

  [[gnu::always_inline]] void scan(Ref copy, const Shape& shape, Task*& top) {
    for_each_near_field(
        copy, shape, [&](Ref & slot) __attribute__((always_inline)) { push_if_young(slot, top); });
    if (shape.shape_kind == ShapeKind::ReferenceArray) {
      if (copy.length() != 0) *top++ = Task::of_range(indexed_slots(copy, shape));
    } else if (shape.shape_kind == ShapeKind::Reference || shape.far_references != nullptr) [[unlikely]] {
      tasks.top = top;
      scan_unusual(copy, shape);
      top = tasks.top;
    }
  }

  [[gnu::noinline]] void scan_unusual(Ref copy, const Shape& shape) {
    auto follow = [&](Ref& slot) {
      if (is_young(slot)) tasks.push(Task::of_slot(&slot));
    };
    for_each_far_field(copy, shape, follow);
    if (shape.shape_kind != ShapeKind::Reference || !is_young(referent_of(copy))) return;
    // Only a full collection knows how short memory is, so only it clears soft references.
    if (discovers_references && shape.strength != Strength::Soft && !holds_referent_strongly(copy, shape.strength)) {
      discovered.push_back(copy);
    } else {
      follow(referent_of(copy));
    }
  }

  uint32_t tenuring_threshold_ = 0;
  CopyBuffer survivor_buffer_, old_buffer_;
};

// Forwards each pinned young array to itself while it lives, so that the copying loop need not know about pins.
class PinnedInPlace {
 public:
  PinnedInPlace() {
    for (Ref array : pinned_arrays()) {
      if (is_young(array)) saved_.emplace_back(array, std::exchange(*first_word(array), forwarding_to(array)));
    }
  }
  ~PinnedInPlace() {
    for (auto [array, word] : saved_) *first_word(array) = word;
  }

 private:
  std::vector<std::pair<Ref, uint64_t>> saved_;
};

template <bool kParallel>
class Scavenger final : public Tracer {
 public:
  explicit Scavenger(const ScavengePlan& plan) : copiers_(plan.workers) {
    for (Copier<kParallel>& copier : copiers_) copier.start(plan);
    // Promoted objects then never share a card with those that are being scanned.
    spaces.old.claim(0, kCardBytes);
    old_end_ = spaces.old.top();
    dirty_stripes_ = take_dirty_stripes(spaces.old.start(), old_end_);
  }

  ScavengeResult run(RootSet& roots) {
    PinnedInPlace pinned;
    run_on_workers(static_cast<int>(copiers_.size()), [&](int worker) {
      Copier<kParallel>& copier = copiers_[worker];
      if (worker == 0) {
        copy_roots(roots, copier);
      } else {
        pool_.join();
      }
      copy_from_old_cards(copier);
      while (kParallel && pool_.refill(copier.tasks)) copier.drain(pool_);
    });

    std::vector<Ref> discovered;
    for (Copier<kParallel>& copier : copiers_) {
      discovered.insert(discovered.end(), copier.discovered.begin(), copier.discovered.end());
    }
    process_references(discovered, *this);
    roots.visit_weak([&](Ref& slot) { slot = survivor(slot); }, Extent::Young);

    ScavengeResult result;
    for (Copier<kParallel>& copier : copiers_) copier.finish(result);
    return result;
  }

  Ref survivor(Ref object) override {
    if (!is_young(object)) return object;
    uint64_t word = *first_word(object);
    return is_forwarded(word) ? forwardee(word) : Ref();
  }

  void revive(std::span<Ref*> slots) override {
    Copier<kParallel>& copier = copiers_.front();
    copier.discovers_references = false;
    for (Ref* slot : slots) copier.tasks.push(Task::of_slot(slot));
    WorkPool alone;
    copier.drain(alone);
  }

 private:
  void copy_roots(RootSet& roots, Copier<kParallel>& copier) {
    auto update = [&](Ref& slot) { copier.update_root(slot); };
    roots.visit_strong(update, Extent::Young);
    MetaArena::visit_all_roots(update);
    update(pending_references);
    uintptr_t fixed_end = align_up(spaces.fixed.top(), kCardBytes);
    for (uintptr_t stripe = spaces.fixed.start(); stripe < fixed_end; stripe += kCardStripeBytes) {
      take_young_slots(stripe, std::min(stripe + kCardStripeBytes, fixed_end), copier.tasks);
    }
    copier.drain(pool_);
  }

  void copy_from_old_cards(Copier<kParallel>& copier) {
    for (size_t index; (index = next_stripe_++) < dirty_stripes_.size();) {
      uintptr_t stripe = dirty_stripes_[index];
      uintptr_t end = std::min(stripe + kCardStripeBytes, old_end_);
      copier.result.dirty_cards += take_young_slots(stripe, end, copier.tasks);
      copier.drain(pool_);
    }
  }

  std::vector<Copier<kParallel>> copiers_;
  uintptr_t old_end_;
  std::vector<uintptr_t> dirty_stripes_;
  std::atomic<size_t> next_stripe_{0};
  WorkPool pool_;
};

}  // namespace

ScavengeResult scavenge(RootSet& roots, const ScavengePlan& plan) {
  ScavengeResult result = plan.workers > 1 ? Scavenger<true>(plan).run(roots) : Scavenger<false>(plan).run(roots);
  strand_pinned_young_arrays();
  change_young_salt();
  for (Space* space : {&spaces.eden, &spaces.from()}) {
    if (options.stress_gc != 0) {
      space->clear_with_poison();
    } else {
      space->clear();
    }
  }
  spaces.from_index = 1 - spaces.from_index;
  return result;
}

}  // namespace ijen

#include "heap/heap.h"

#include <algorithm>

#include "base/futex.h"
#include "base/native_memory.h"
#include "base/options.h"
#include "base/text.h"
#include "heap/cards.h"
#include "heap/compaction.h"
#include "heap/heap_limits.h"
#include "heap/log.h"
#include "heap/metaspace.h"
#include "heap/object_starts.h"
#include "heap/sizing.h"
#include "heap/spaces.h"
#include "heap/statistics.h"
#include "heap/verifier.h"
#include "heap/virtual_memory.h"
#include "heap/x64/processor.h"

namespace ijen {
namespace {

constexpr size_t kSmallestClaim = 2 * kKilobyte, kLargestClaim = 512 * kKilobyte;
// With less to do than this, waking other workers costs more than it saves.
constexpr size_t kParallelSurvivors = 512 * kKilobyte, kParallelOld = 4 * kMegabyte;

enum class Effort : uint8_t { Usual, Thorough, LastResort };

Sizing sizing;
Tenuring tenuring;
CollectorStatistics statistics[2];
HeapUsage peak;
int64_t start_time = 0, soft_clock = 0;
size_t expected_young_work = SIZE_MAX;
size_t expected_promotion = 0, live_after_full = 0;

CollectorStatistics& statistics_of(Extent extent) { return statistics[static_cast<int>(extent)]; }
int64_t now() { return monotonic_nanoseconds() - start_time; }

// Such an object would crowd Eden, and could only be promoted if it survived.
bool is_large(size_t bytes) { return bytes > std::max(sizing.eden_size() / 2, 32 * kKilobyte); }

Ref allocate_old(size_t bytes) {
  Ref object = object_at(spaces.old.claim_zeroed(bytes));
  if (object) object_starts.record(object, bytes);
  return object;
}

void apply_sizes() {
  spaces.eden.set_capacity(sizing.eden_size());
  spaces.eden.release_beyond(sizing.eden_size());
  for (Space& survivor : spaces.survivors) {
    survivor.set_capacity(sizing.survivor_size());
    survivor.release_beyond(sizing.survivor_size());
  }
}

// Times, counts, verifies and logs one collection.
class Pause {
 public:
  Pause(RootSet& roots, Extent extent, Cause cause)
      : roots_(roots), extent_(extent), cause_(cause), record_(statistics_of(extent)) {
    if (options.verify_heap) verify_heap(roots, "before a collection");
    record_.before_last = heap_usage();
    peak_heap_usage();
    record_.metaspace_before_last = metaspace_usage();
    record_.last_start = now();
  }

  PauseTimes times() const { return {record_.last_start - record_.last_end, now() - record_.last_start}; }

  ~Pause() {
    apply_sizes();
    bool is_busy = cause_ == Cause::Allocation && expected_promotion >= kHugePageSize && worker_limit() > 1;
    spaces.old.expect(is_busy ? expected_promotion : 0);
    record_.after_last = heap_usage();
    record_.metaspace_after_last = metaspace_usage();
    record_.last_end = now();
    record_.total_nanoseconds += record_.last_end - record_.last_start;
    ++record_.count;
    soft_clock = record_.last_end / 1'000'000;
    if (options.log_gc) log_pause(extent_, cause_);
    if (pause_listener != nullptr) pause_listener(extent_, cause_);
    if (options.verify_heap) verify_heap(roots_, "after a collection");
  }

 private:
  RootSet& roots_;
  Extent extent_;
  Cause cause_;
  CollectorStatistics& record_;
};

int young_workers() {
  if (options.verify_heap) return worker_limit();  // So that the parallel code is what gets checked.
  size_t work = std::min(expected_young_work, spaces.eden.used() + spaces.from().used());
  return static_cast<int>(std::clamp<size_t>(1 + work / kParallelSurvivors, 1, worker_limit()));
}

void collect_young(RootSet& roots, Cause cause) {
  Pause pause(roots, Extent::Young, cause);
  size_t eden_used = spaces.eden.used(), old_used = spaces.old.used();
  ScavengeResult result = scavenge(roots, {.tenuring_threshold = tenuring.threshold(), .workers = young_workers()});
  expected_young_work = result.survived() + result.dirty_cards * kCardBytes / 4;
  sizing.after_young_collection(pause.times(), eden_used, result.survived_by_age[0]);
  tenuring.after_young_collection(result, sizing.survivor_size());
  expected_promotion = spaces.old.used() - old_used;
}

// The more memory is free, the longer an unused soft reference keeps its referent.
int64_t oldest_soft_timestamp() {
  size_t maximum = sizing.limits().maximum;
  auto free_megabytes = static_cast<int64_t>((maximum - std::min(live_after_full, maximum)) / kMegabyte);
  return soft_clock - free_megabytes * options.soft_reference_ms_per_megabyte;
}

// Leaves room for `wanted` bytes if it can. Returns whether a greater effort might free more.
bool collect_full(RootSet& roots, Cause cause, Effort effort, size_t wanted) {
  Pause pause(roots, Extent::Full, cause);
  scavenge(roots, {.tenuring_threshold = 0, .workers = young_workers(), .clears_references = false});
  tenuring.after_full_collection();

  uintptr_t old_top = spaces.old.top();
  size_t used = spaces.old.used();
  int workers = used >= kParallelOld || options.verify_heap ? worker_limit() : 1;
  size_t spare = sizing.limits().maximum - std::min(live_after_full, sizing.limits().maximum);
  size_t tolerated_garbage = effort == Effort::Usual ? std::min(used, spare) / 32 : 0;
  LiveMap map(spaces.old.start(), old_top);
  MarkingResult marked =
      mark(roots, map, {workers, effort == Effort::LastResort ? INT64_MAX : oldest_soft_timestamp()});
  compact(roots, map, std::move(marked.hashed), {workers, tolerated_garbage});

  live_after_full = spaces.old.used();
  sizing.after_full_collection(pause.times(),
                               live_after_full + (sizing.can_hold(live_after_full + wanted) ? wanted : 0));
  if (cause == Cause::LargeAllocation && live_after_full + 2 * wanted <= used) sizing.after_large_garbage(wanted);
  // Pages are kept if the program is likely to fill them again soon.
  bool is_busy = cause != Cause::Explicit && cause != Cause::Idle;
  spaces.old.expect(0);
  spaces.old.release_beyond(is_busy ? sizing.old_limit() : sizing.limits().initial);
  if (cause == Cause::Idle) {
    sizing.after_idling();
    for (Space* space : {&spaces.eden, &spaces.from(), &spaces.to()}) space->release_beyond(0);
  }
  object_starts.release(spaces.old.top(), old_top);
  return marked.kept_soft_referents || tolerated_garbage != 0;
}

}  // namespace

std::string reserve_heap() {
  if (!is_supported_processor()) return "Ijen needs a processor with SSE4.2 and POPCNT (x86-64-v2)";
  HeapLimits limits;
  bool needs_memory = options.max_heap == 0 || options.initial_ram_percentage != 0;
  std::string problem = choose_heap_limits(options, needs_memory ? usable_memory(options) : 0, limits);
  if (problem.empty()) problem = open_collection_log();
  if (!problem.empty()) return problem;

  // Each space has a huge page to spare, for code that reads a little past the end of an array.
  auto room_for = [](size_t bytes) { return align_up(bytes, kHugePageSize) + kHugePageSize; };
  size_t survivor = room_for(limits.largest_young / (limits.survivor_ratio + 2));
  size_t eden = room_for(limits.largest_young / (limits.survivor_ratio + 2) * limits.survivor_ratio);
  uintptr_t young_start = kYoungEnd - eden - 2 * survivor;
  // Storing their hashes can double the size of the objects that are promoted.
  size_t old = room_for(limits.maximum + limits.largest_young * 5 / 2) + 32 * kMegabyte;
  if (size_t needed = kAddressesBesideHeap + old + (kYoungEnd - young_start); needed > address_space_limit()) {
    return concat("Could not reserve enough space for object heap: with a heap of ", limits.maximum / kMegabyte,
                  " MB, Ijen needs ", needed / kMegabyte, " MB of addresses, and ulimit -v or -d allows ",
                  address_space_limit() / kMegabyte, " MB");
  }
  if (!reserve_metaspace() || !reserve_at(address_map::kCardTable, address_map::kEnd >> kCardShift) ||
      !reserve_at(address_map::kFixedSpace, address_map::kHeap + old - address_map::kFixedSpace) ||
      !reserve_at(young_start, kYoungEnd - young_start)) {
    return "Could not reserve enough space for object heap: the addresses from 1 GB to 32 GB are in use, or the "
           "system does not overcommit memory; a smaller -Xmx needs less";
  }
  object_starts.reserve(address_map::kHeap + old);

  // Code has the boundary in it, and saved code serves every heap that has the same.
  constexpr uintptr_t kUsualBoundary = 28 * kGigabyte;
  young_boundary = address_map::kHeap + old <= kUsualBoundary ? std::min(kUsualBoundary, young_start) : young_start;
  spaces.fixed.place(address_map::kFixedSpace, address_map::kHeap - address_map::kFixedSpace);
  spaces.old.place(address_map::kHeap, old);
  spaces.survivors[0].place(young_start, survivor);
  spaces.survivors[1].place(young_start + survivor, survivor);
  spaces.eden.place(young_start + 2 * survivor, eden - kPageSize);
  spaces.old.use_huge_pages_after(4 * kHugePageSize);
  spaces.eden.use_huge_pages_after(2 * kHugePageSize);
  for (Space& space : spaces.survivors) space.use_huge_pages_after(kHugePageSize);
  sizing = Sizing(limits);
  tenuring = Tenuring(limits.oldest_age);
  start_time = monotonic_nanoseconds();
  apply_sizes();
  if (options.log_gc) log_start();
  return "";
}

Ref try_allocate(AllocationBuffer& buffer, uint64_t& allocated_bytes, size_t bytes) {
  size_t words = bytes / 8;
  // A thread that allocates little claims little, so that thousands of threads do not use up Eden.
  size_t claim = std::min<size_t>(size_t{buffer.claimed} * 8 / 4, sizing.eden_size() / 16);
  claim = align_up(std::clamp(claim, kSmallestClaim, kLargestClaim), 64);
  if (buffer.top + words > buffer.reserve_end && bytes <= claim / 8 && options.stress_gc == 0) {
    Ref start = object_at(spaces.eden.claim(claim));
    if (!start) return {};
    if (start.bits() != buffer.reserve_end) {
      allocated_bytes -= (buffer.end - buffer.top) * 8;
      buffer.top = buffer.end = start.bits();
    }
    buffer.reserve_end = start.bits() + claim / 8;
    buffer.claimed += claim / 8;
  }
  if (buffer.top + words <= buffer.reserve_end) {
    uint64_t end = align_up(std::max(buffer.top + words, buffer.end + kZeroedPieceBytes / 8), 8);
    end = std::min<uint64_t>(end, buffer.reserve_end);
    spaces.eden.zero(buffer.end * 8, (end - buffer.end) * 8);
    allocated_bytes += (end - buffer.end) * 8;
    buffer.end = end;
    return Ref(std::exchange(buffer.top, buffer.top + words));
  }
  Ref object;
  if (!is_large(bytes)) {
    object = object_at(spaces.eden.claim_zeroed(bytes));
  } else if (spaces.old.used() + bytes <= sizing.old_limit()) {
    object = allocate_old(bytes);
  }
  if (object) allocated_bytes += bytes;
  return object;
}

Ref allocate_past_limit(size_t bytes) { return allocate_old(bytes); }

void retire(AllocationBuffer& buffer, uint64_t& allocated_bytes) {
  allocated_bytes -= (buffer.end - buffer.top) << 3;
  buffer = {};
}

void collect(RootSet& roots, Extent extent, Cause cause) {
  // Stress mixes in full collections, more rarely as they get dearer, so that they take about half of its time.
  static size_t since_full = 0;
  if (cause == Cause::Stress && ++since_full > 8 + live_after_full / (8 * kKilobyte)) {
    since_full = 0;
    extent = Extent::Full;
  }
  if (extent == Extent::Young) collect_young(roots, cause);
  if (extent == Extent::Full || spaces.old.used() > sizing.old_limit()) {
    collect_full(roots, cause, cause == Cause::FullMetaspace ? Effort::LastResort : Effort::Thorough, 0);
  }
}

Ref collect_and_allocate(RootSet& roots, size_t bytes) {
  Cause cause = is_large(bytes) ? Cause::LargeAllocation : Cause::Allocation;
  if (cause == Cause::Allocation) {
    collect_young(roots, cause);
    // Without this test a program that keeps nearly all of the heap alive would collect a sliver of Eden for ever.
    if (spaces.old.used() <= sizing.old_limit() && sizing.can_hold(live_after_full)) {
      if (uintptr_t start = spaces.eden.claim_zeroed(bytes)) return object_at(start);
    }
  }
  bool could_free_more = collect_full(roots, cause, Effort::Usual, bytes);
  if (could_free_more && !sizing.can_hold(live_after_full + bytes)) {
    collect_full(roots, cause, Effort::LastResort, bytes);
  }
  if (!sizing.can_hold(live_after_full + bytes)) return {};
  uintptr_t start = cause == Cause::Allocation ? spaces.eden.claim_zeroed(bytes) : 0;
  return start != 0 ? object_at(start) : allocate_old(bytes);
}

void for_each_old_object(FunctionRef<void(Ref)> visit) {
  for (size_t card = spaces.old.start() >> kCardShift; card << kCardShift < spaces.old.top(); ++card) {
    for (uint64_t starts = object_starts.bits_of_card(card); starts != 0; starts &= starts - 1) {
      visit(Ref(card * 64 + std::countr_zero(starts)));
    }
  }
}

int64_t soft_reference_clock() { return soft_clock; }

HeapUsage heap_usage() {
  const HeapLimits& limits = sizing.limits();
  auto usage = [](const Space& space, size_t committed, size_t maximum) {
    size_t used = space.used();
    return Usage{used, std::max(used, committed), std::max({used, committed, maximum})};
  };
  size_t largest_survivor = limits.largest_young / (limits.survivor_ratio + 2);
  return {.eden = usage(spaces.eden, sizing.eden_size(), limits.largest_young - 2 * largest_survivor),
          .survivor = usage(spaces.from(), 2 * sizing.survivor_size(), 2 * largest_survivor),
          .old = usage(spaces.old, sizing.old_limit(), limits.maximum),
          .initial = limits.initial,
          .maximum = limits.maximum};
}

Usage metaspace_usage() {
  size_t used = metaspace_used();
  return {used, std::max(used, metaspace_committed()), options.max_metaspace};
}

HeapUsage& peak_heap_usage() {
  HeapUsage current = heap_usage();
  for (Usage HeapUsage::*space : {&HeapUsage::eden, &HeapUsage::survivor, &HeapUsage::old}) {
    if ((current.*space).used >= (peak.*space).used) peak.*space = current.*space;
  }
  return peak;
}

const CollectorStatistics& collector_statistics(Extent extent) { return statistics_of(extent); }

int64_t heap_start_time() { return start_time; }

}  // namespace ijen

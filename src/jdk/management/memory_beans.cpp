#include <algorithm>
#include <bit>

#include "base/check.h"
#include "heap/work.h"
#include "jdk/management/beans.h"
#include "jdk/reflection.h"
#include "runtime/allocation.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"
#include "runtime/code_space.h"
#include "runtime/strings.h"

namespace ijen::management {
namespace {

enum Pool : uint8_t { kEden, kSurvivor, kOld, kMetaspace, kCode, kPoolCount };
enum Manager : uint8_t { kYoungCollector, kFullCollector, kMetaspaceManager, kCodeManager, kManagerCount };

constexpr std::string_view kPoolNames[] = {"Eden Space", "Survivor Space", "Old Gen", "Metaspace", "CodeCache"};
constexpr std::string_view kManagerNames[] = {"Young Copy", "Full Compaction", "Metaspace Manager", "CodeCacheManager"};
constexpr Usage HeapUsage::*kHeapPools[] = {&HeapUsage::eden, &HeapUsage::survivor, &HeapUsage::old};
constexpr unsigned kPoolsOfManager[] = {1 << kEden | 1 << kSurvivor, 1 << kEden | 1 << kSurvivor | 1 << kOld,
                                        1 << kMetaspace, 1 << kCode};

constexpr std::string_view kFactory = "sun/management/ManagementFactoryHelper";
constexpr std::string_view kCollectorFactoryType =
    "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/management/GarbageCollectorMXBean;";
constinit KnownMethod create_pool{kFactory, "createMemoryPool",
                                  "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;"};
constinit KnownMethod create_manager{kFactory, "createMemoryManager",
                                     "(Ljava/lang/String;)Ljava/lang/management/MemoryManagerMXBean;"};
constinit KnownMethod create_collector{kFactory, "createGarbageCollector", kCollectorFactoryType};
constinit KnownMethod create_extended_collector{kExtendedCollector, "createGarbageCollector", kCollectorFactoryType};
constinit KnownClass pool_class{"java/lang/management/MemoryPoolMXBean"};
constinit KnownClass manager_class{"java/lang/management/MemoryManagerMXBean"};
constinit KnownClass usage_class{"java/lang/management/MemoryUsage"};
constinit KnownMethod usage_constructor{"java/lang/management/MemoryUsage", "<init>", "(JJJJ)V"};

// Each pool and manager has one bean for good, since the library compares them by identity.
class Beans {
 public:
  explicit Beans(Result<Value> (*create)(Thread&, size_t)) : create_(create) {
    for (Ref*& root : roots_) root = ClassLoader::boot().arena.new_root(Ref());
  }

  size_t index_of(Ref bean) const {
    size_t index = std::find_if(roots_, std::end(roots_), [&](Ref* root) { return *root == bean; }) - roots_;
    IJEN_CHECK(bean && index < std::size(roots_));
    return index;
  }

  // Bit i of `wanted` selects bean i.
  Result<Ref> array(Thread& thread, KnownClass& type, unsigned wanted) {
    Root beans(thread, TRY(new_object_array(thread, *TRY(type.load(thread)), std::popcount(wanted))));
    for (size_t i = 0; wanted != 0; ++i, wanted &= wanted - 1) {
      TRY(set_result(beans, i, bean(thread, std::countr_zero(wanted))));
    }
    return beans.get();
  }

 private:
  Result<Ref> bean(Thread& thread, size_t index) {
    if (!*roots_[index]) {
      Ref made = TRY(create_(thread, index)).as<Ref>(), none;
      std::atomic_ref(*roots_[index]).compare_exchange_strong(none, made);
    }
    return *roots_[index];
  }

  Result<Value> (*create_)(Thread&, size_t);
  Ref* roots_[kPoolCount];
};

Beans& pools() {
  static Beans beans([](Thread& thread, size_t pool) -> Result<Value> {
    constexpr int64_t kNoThresholds = -1;
    Root name(thread, TRY(new_string(thread, kPoolNames[pool])));
    return call_method(thread, create_pool, name, pool <= kOld, kNoThresholds, kNoThresholds);
  });
  return beans;
}

Beans& managers() {
  static Beans beans([](Thread& thread, size_t manager) -> Result<Value> {
    Root name(thread, TRY(new_string(thread, kManagerNames[manager])));
    if (manager > kFullCollector) return call_method(thread, create_manager, name);
    // The module jdk.management may be left out of the boot layer.
    bool extended = TRY(load_class_if_present(thread, ClassLoader::boot(), kExtendedCollector)) != nullptr;
    return call_method(thread, extended ? create_extended_collector : create_collector, name, Handle());
  });
  return beans;
}

// A maximum of zero is an undefined one.
Result<Ref> new_usage(Thread& thread, Usage usage, size_t initial = 0) {
  Root object(thread, TRY(new_instance(thread, *TRY(usage_class.initialized(thread)))));
  auto as_long = [](size_t bytes) { return static_cast<int64_t>(bytes); };
  TRY(call_method(thread, usage_constructor, object, as_long(initial), as_long(usage.used), as_long(usage.committed),
                  usage.maximum != 0 ? as_long(std::max(usage.maximum, usage.committed)) : int64_t{-1}));
  return object.get();
}

Usage usage_of(size_t pool, const HeapUsage& heap) {
  if (pool <= kOld) return heap.*kHeapPools[pool];
  if (pool == kMetaspace) return metaspace_usage();
  CodeUsage code = code_usage();
  return {code.live, code_space_used(), code.limit};
}

// A collection does not change the other pools, so their peaks are those that anyone has seen.
Usage& peak_of(size_t pool) {
  static Usage seen[kPoolCount];
  if (pool <= kOld) return peak_heap_usage().*kHeapPools[pool];
  Usage current = usage_of(pool, {});
  return seen[pool] = current.used >= seen[pool].used ? current : seen[pool];
}

}  // namespace

Result<Ref> memory_pools(Thread& thread, Handle manager) {
  unsigned wanted = manager ? kPoolsOfManager[managers().index_of(manager.get())] : (1 << kPoolCount) - 1;
  return pools().array(thread, pool_class, wanted);
}

Result<Ref> memory_managers(Thread& thread, Handle pool) {
  unsigned wanted = 0;
  for (size_t manager = 0; manager < kManagerCount; ++manager) {
    if (!pool || (kPoolsOfManager[manager] >> pools().index_of(pool.get()) & 1) != 0) wanted |= 1 << manager;
  }
  return managers().array(thread, manager_class, wanted);
}

Result<Ref> pool_usage(Thread& thread, Ref pool) {
  return new_usage(thread, usage_of(pools().index_of(pool), heap_usage()));
}

Result<Ref> pool_peak_usage(Thread& thread, Ref pool) { return new_usage(thread, peak_of(pools().index_of(pool))); }

Result<Ref> pool_usage_after_collection(Thread& thread, Ref pool) {
  size_t index = pools().index_of(pool);
  if (index > kOld) return Ref();
  const CollectorStatistics &young = collector_statistics(Extent::Young), &full = collector_statistics(Extent::Full);
  return new_usage(thread,
                   usage_of(index, (index != kOld && young.last_end > full.last_end ? young : full).after_last));
}

void reset_pool_peak(Ref pool) {
  size_t index = pools().index_of(pool);
  peak_of(index) = usage_of(index, heap_usage());
}

Result<Ref> memory_usage(Thread& thread, jboolean of_heap) {
  HeapUsage heap = heap_usage();
  if (of_heap != 0) {
    size_t committed = std::min(heap.committed(), heap.maximum);
    return new_usage(thread, {std::min(heap.used(), committed), committed, heap.maximum}, heap.initial);
  }
  Usage metaspace = usage_of(kMetaspace, heap), code = usage_of(kCode, heap);
  return new_usage(thread, {metaspace.used + code.used, metaspace.committed + code.committed});
}

Extent extent_of_collector(Ref collector) {
  return managers().index_of(collector) == kYoungCollector ? Extent::Young : Extent::Full;
}

const CollectorStatistics& statistics_of_collector(Ref collector) {
  return replayed_collection != nullptr ? *replayed_collection : collector_statistics(extent_of_collector(collector));
}

Result<void> describe_last_collection(Thread& thread, Ref collector, LastCollection* result) {
  // A copy, since making the objects below may collect again.
  CollectorStatistics last = statistics_of_collector(collector);
  result->index = static_cast<jlong>(last.count);
  result->start_time = last.last_start / 1'000'000;
  result->end_time = last.last_end / 1'000'000;
  result->attribute_count = 1;
  result->attributes[0].i = worker_limit();
  for (size_t pool = 0; pool < kPoolCount; ++pool) {
    // The code cache is not recorded at a collection, so it is reported as it is now.
    Usage before = pool == kMetaspace ? last.metaspace_before_last : usage_of(pool, last.before_last);
    Usage after = pool == kMetaspace ? last.metaspace_after_last : usage_of(pool, last.after_last);
    TRY(set_result(handle_of(result->usage_before), pool, new_usage(thread, before)));
    TRY(set_result(handle_of(result->usage_after), pool, new_usage(thread, after)));
  }
  return {};
}

}  // namespace ijen::management

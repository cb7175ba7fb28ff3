#pragma once

#include <string>

#include "heap/allocation_buffer.h"
#include "heap/root_set.h"

// [DESIGN] Heap
// Two generations, both collected with the world stopped: scavenge.h copies the young one, and marking.h and
// compaction.h slide the old one together. A full collection first promotes everything, so those two see one space.
// This file is the policy: where an object goes, which collection is due, and when memory has run out.
namespace ijen {

// Reserves the address map as `options` say. Returns a message for the user if it cannot, else "".
std::string reserve_heap();

// These never collect. Memory is zeroed, and must get its header before the next safepoint.
// Null if a collection is due. `allocated_bytes` is the thread's total.
Ref try_allocate(AllocationBuffer& buffer, uint64_t& allocated_bytes, size_t bytes);
Ref allocate_past_limit(size_t bytes);  // In the room that promotion may overdraw; null if that is gone too.
void retire(AllocationBuffer& buffer, uint64_t& allocated_bytes);

enum class Cause : uint8_t { Allocation, LargeAllocation, Explicit, Stress, Metaspace, FullMetaspace, CodeSpace, Idle };

// These three need the world stopped and every buffer retired.
void collect(RootSet& roots, Extent extent, Cause cause);
// Collects as hard as it takes, clearing soft references last. Null if the heap cannot hold the object.
Ref collect_and_allocate(RootSet& roots, size_t bytes);
// Right after an explicit full collection these are the live objects, but for mirrors and pinned young arrays.
void for_each_old_object(FunctionRef<void(Ref)> visit);

// What SoftReference.clock must hold: milliseconds from the start to the latest collection.
int64_t soft_reference_clock();

}  // namespace ijen

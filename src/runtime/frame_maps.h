#pragma once

#include <span>

#include "classfile/reference_locals.h"
#include "runtime/unoptimized_frame.h"

namespace ijen {

// The slots that hold references in a frame that is not optimized. Computed when a collection or a yield first finds a
// frame stopped there, so most methods never pay for it.
std::span<const uint32_t> reference_slots(Method& method, int bci, StackUse use);

// Bit i says that the i-th word below an optimized frame's pointer holds a reference. A site has no mask if it has
// other roots than such words. Recent answers are kept beside their sites' addresses, since every yield asks.
constexpr uint32_t kNoRootMask = UINT32_MAX;
inline constinit std::atomic<uint64_t> recent_root_masks[2048];
uint32_t compute_root_mask(const Site& site);
inline uint32_t root_mask(const Site& site) {
  std::atomic<uint64_t>& recent = recent_root_masks[low_address(&site) / 8 % std::size(recent_root_masks)];
  uint64_t known = recent.load(std::memory_order_relaxed);
  if (static_cast<uint32_t>(known) != low_address(&site)) [[unlikely]] {
    known = uint64_t{compute_root_mask(site)} << 32 | low_address(&site);
    recent.store(known, std::memory_order_relaxed);
  }
  return known >> 32;
}

// Before the methods of these classes are freed.
void forget_frame_maps(FunctionRef<bool(const Class&)> is_dead);

ReferenceLocals::Set reference_arguments(const Method& method);

}  // namespace ijen

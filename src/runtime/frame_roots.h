#pragma once

#include "runtime/frame_maps.h"
#include "runtime/optimized_code.h"
#include "runtime/site_format.h"

namespace ijen {

// Calls `visit(uint32_t place, bool is_address)` for each place of a site that holds a reference or null.
template <class Visit>
[[gnu::always_inline]] inline void for_each_root_place(const Site& site, const Visit& visit) {
  // Deoptimization roots what it needs from a guard's frame before it can collect.
  if (site.kind == SiteKind::Guard) return;
  const uint8_t* tables = site.code->details.get();
  site_format::Reader details(tables + site.details_offset);
  details.next();
  site_format::Reader references(tables + details.next());
  for (uint64_t code = references.next(); code != 0; code = references.next()) visit((code >> 1) - 1, (code & 1) != 0);
}

// Calls `visit(uint64_t* word, bool is_address)` once for each word of a stopped frame that holds a reference or null.
// The word has the reference in its low half, or else is the object's address.
template <class Visit>
[[gnu::always_inline]] inline void for_each_root(const Frame& frame, const Visit& visit) {
  if (frame.kind() == FrameKind::Optimized) [[likely]] {
    uint32_t mask = root_mask(frame.site());
    if (mask == kNoRootMask) [[unlikely]] {
      return for_each_root_place(
          frame.site(), [&](uint32_t place, bool is_address) __attribute__((always_inline)) {
            visit(site_format::address_of_place(frame, place), is_address);
          });
    }
    for (; mask != 0; mask &= mask - 1)
      visit(reinterpret_cast<uint64_t*>(frame.base) - 1 - std::countr_zero(mask), false);
    return;
  }
  auto [method, bci] = position_of(frame);
  UnoptimizedFrame& header = UnoptimizedFrame::of(frame.base);
  for (uint32_t slot : reference_slots(*method, bci, stack_use(frame))) visit(&header.slot(slot).bits, false);
}

}  // namespace ijen

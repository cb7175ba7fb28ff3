#pragma once

#include "runtime/frame_maps.h"
#include "runtime/optimized_code.h"
#include "runtime/site_format.h"

namespace ijen {

// Calls `visit(uint64_t* word, bool is_address)` once for each word of a stopped frame that holds a reference or null.
// The word has the reference in its low half, or else is the object's address.
template <class Visit>
[[gnu::always_inline]] inline void for_each_root(const Frame& frame, const Visit& visit) {
  if (frame.kind() == FrameKind::Optimized) {
    const Site& site = frame.site();
    // Deoptimization roots what it needs from a guard's frame before it can collect.
    if (site.kind == SiteKind::Guard) return;
    const uint8_t* tables = site.code->details.get();
    site_format::Reader details(tables + site.details_offset);
    details.next();
    site_format::Reader references(tables + details.next());
    for (uint64_t code = references.next(); code != 0; code = references.next()) {
      visit(site_format::address_of_place(frame, (code >> 1) - 1), (code & 1) != 0);
    }
    return;
  }
  auto [method, bci] = position_of(frame);
  UnoptimizedFrame& header = UnoptimizedFrame::of(frame.base);
  for (uint32_t slot : reference_slots(*method, bci, stack_use(frame))) visit(&header.slot(slot).bits, false);
}

}  // namespace ijen

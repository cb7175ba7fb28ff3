#pragma once

#include <span>

#include "runtime/unoptimized_frame.h"

namespace ijen {

template <class Visit>
void for_each_reference_argument(const Method& method, const Visit& visit) {
  int slot = 0;
  if (!method.is_static()) visit(slot++);
  for (std::string_view type : Parameters(method.descriptor())) {
    Kind kind = kind_of(type);
    if (kind == Kind::Reference) visit(slot);
    slot += slots_of(kind);
  }
}

// The slots that hold references in an interpreted or baseline frame. Computed when the collector first finds a frame
// stopped there, so most methods never pay for it.
std::span<const uint32_t> reference_slots(Method& method, int bci, StackUse use);

// Before the methods of these classes are freed.
void forget_frame_maps(FunctionRef<bool(const Class&)> is_dead);

}  // namespace ijen

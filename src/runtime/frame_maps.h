#pragma once

#include <span>

#include "runtime/unoptimized_frame.h"

namespace ijen {

// The slots that hold references in a frame that is not optimized. Computed when a collection or a yield first finds a
// frame stopped there, so most methods never pay for it.
std::span<const uint32_t> reference_slots(Method& method, int bci, StackUse use);

// Before the methods of these classes are freed.
void forget_frame_maps(FunctionRef<bool(const Class&)> is_dead);

}  // namespace ijen

#pragma once

#include "runtime/thread.h"

namespace ijen {

// For a failed poll at a method's entry, whose frame ends at `frame_end`: throws StackOverflowError if it must.
//
// The library marks lock code that would be left half done by an overflow as @ReservedStackAccess. Such code, and what
// it calls, may go a little way into the reserve. Nothing needs undoing afterwards, since the limit itself never moves.
Result<void> check_stack(Thread& thread, const void* frame_end);

}  // namespace ijen

#pragma once

#include "runtime/feedback.h"
#include "runtime/thread.h"

// [DESIGN] Cold code
// Compiled code counts nothing, so the VM finds out what is cold by putting it to sleep: now and then a full collection
// sends every method's entry back to the interpreter with no budget left. The next call wakes the method, and its code
// is its entry again. What is still asleep the next time, and has no frame, is freed; so is baseline code that
// optimized code has replaced. The feedback stays, so a method that comes back is soon as fast as it was.
namespace ijen {

// At the end of a full collection, once frames have marked their code and before optimized code is swept.
void age_code();
// Brings on such a collection if the code space is filling up.
void make_room_for_code(Thread& thread);

}  // namespace ijen

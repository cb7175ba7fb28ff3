#pragma once

#include "runtime/frame.h"

// What the rest of the runtime needs to know about optimized code.
namespace ijen {

// A position in a method, and in the methods that it is inlined into. Scopes outlive their code: traces hold them.
struct Scope {
  Low<Method> method;
  int32_t bci;  // May be kEntryBci.
  Low<const Scope> caller;
};

// A place where optimized code can be stopped: a call, a poll or a failed guard.
class Site {
 public:
  Low<const Scope> scope;
  uint16_t locks_held;  // Entries of the lock stack that this physical frame owns.

  // Where to jump with an exception in the result register, the frame pointer set and the stack pointer at
  // `frame_size()` below it. Null if the site has none, or if its code is no longer valid.
  const uint8_t* landing_pad() const;
  uint32_t frame_size() const;
};

// For a return address whose marker invalidation has overwritten with a call of the deoptimization stub.
const Site& overwritten_site(const uint8_t* return_address);

void visit_optimized_frame(const Frame& frame, SlotVisitor visitor);

// The runtime call of a failed guard or an overwritten marker.
void deoptimize(Thread& thread);
// For a frame with no landing pad in which a handler matches thread.exception. Newer frames have released their locks.
void deoptimize_to_throw(Thread& thread, const Frame& frame);

// Valid code for this loop head, or null. It is entered like a method, after the old frame is popped, with the result
// register pointing at that frame's locals and operand stack (Values in ascending order). It takes over its locks.
const uint8_t* find_osr_entry(Method& method, int bci);

// Where optimized code goes on after a memory fault at `pc` that stands for a null check; else null. Signal-safe.
const uint8_t* null_fault_continuation(const uint8_t* pc);

}  // namespace ijen

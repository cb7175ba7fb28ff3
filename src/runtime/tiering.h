#pragma once

#include "runtime/thread.h"

namespace ijen {

// The runtime call of an interpreted or baseline frame, at its entry or at a loop head, when the method's budget has
// run out. It compiles or asks for compilation, and may move the frame to a higher tier.
void consider_higher_tier(Thread& thread);

// While this is set, methods get hot sooner.
void set_optimizer_idle(bool is_idle);

}  // namespace ijen

#pragma once

#include "runtime/continuation.h"
#include "runtime/feedback.h"

namespace ijen {

// Where a runtime call that threw, or was diverted, goes on.
Continuation* leave_runtime_call(Thread& thread);

// Notes in the feedback what is about to be thrown by the instruction that made the current runtime call.
void record_surprise(Thread& thread, Surprise surprise);

}  // namespace ijen

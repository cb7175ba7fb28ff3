#pragma once

#include "runtime/feedback.h"
#include "runtime/resumption.h"

namespace ijen {

// Where a runtime call that threw, or was diverted, goes on.
Resumption* leave_runtime_call(Thread& thread);

// Notes in the feedback what is about to be thrown by the instruction that made the current runtime call.
void record_surprise(Thread& thread, Surprise surprise);

}  // namespace ijen

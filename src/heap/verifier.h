#pragma once

#include "heap/root_set.h"

namespace ijen {

// Traces everything that is reachable and aborts, naming the slot, if a reference does not lead to a sound object or a
// young object is held from a clean card. The world is stopped.
void verify_heap(RootSet& roots, const char* moment);

}  // namespace ijen

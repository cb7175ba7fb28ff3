#pragma once

#include <string>

#include "base/options.h"
#include "heap/sizing.h"

namespace ijen {

// The machine's memory, or the limit of the process's control group if that is less.
size_t usable_memory(const Options& given);

// Returns a message for the user if the options contradict each other or ask for too much, else "".
std::string choose_heap_limits(const Options& given, size_t memory, HeapLimits& limits);

}  // namespace ijen

#pragma once

#include <string>

#include "base/options.h"
#include "heap/sizing.h"

namespace ijen {

// What the metaspace, the code, the collector's tables, libraries and a few threads take of a limited address space.
constexpr size_t kAddressesBesideHeap = size_t{1750} << 20;

// The machine's memory, or the limit of the process's control group if that is less.
size_t usable_memory(const Options& given);

// Returns a message for the user if the options contradict each other or ask for too much, else "".
std::string choose_heap_limits(const Options& given, size_t memory, HeapLimits& limits);

}  // namespace ijen

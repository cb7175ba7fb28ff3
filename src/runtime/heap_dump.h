#pragma once

#include <string>

#include "runtime/thread.h"

// The live objects, classes and thread stacks as an HPROF file, which heap analysers read.
namespace ijen {

// Collects first. Never replaces a file. Returns zero or an errno.
int dump_heap(Thread& thread, const std::string& path);

// For options.dump_heap_on_out_of_memory. Only the first call does anything.
void dump_heap_for_error(Thread& thread, const std::string& error);

}  // namespace ijen

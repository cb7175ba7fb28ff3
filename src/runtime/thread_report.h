#pragma once

#include <string>

#include "runtime/frame.h"

// Threads and frames as text, made without running Java code or touching the heap's allocator.
namespace ijen {

std::string describe_position(JavaFrame frame);  // "p.C.m(C.java:12)".
// Its state, its frames and its locks, a line each.
std::string describe_stopped_thread(const Thread& thread);

}  // namespace ijen

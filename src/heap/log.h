#pragma once

#include <string>

#include "heap/heap.h"

// The log of collections, in the format of HotSpot's, which many tools read.
namespace ijen {

std::string open_collection_log();  // Returns a message for the user if it cannot, else "".
void log_start();
void log_pause(Extent extent, Cause cause);  // The one that has just ended.

const char* cause_name(Cause cause);
extern void (*pause_listener)(Extent extent, Cause cause);  // If set, it hears of each pause as it ends.

}  // namespace ijen

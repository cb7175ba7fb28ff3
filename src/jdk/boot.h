#pragma once

#include <string>

#include "runtime/thread.h"

// The start and the end of the VM.
namespace ijen {

// Starts the VM as `options` say, up to the point where it can load the application. The calling thread becomes "main"
// and is left running. Returns a message for the user if that fails, else "".
std::string boot();

// Waits for the other non-daemon threads, runs the shutdown hooks, and halts.
void shut_down(Thread& thread);
// Tells agents and tools that the VM ends, and stops every other thread for good.
void halt(Thread& thread);

}  // namespace ijen

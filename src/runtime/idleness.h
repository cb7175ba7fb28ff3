#pragma once

namespace ijen {

// Starts, on the first call, a thread that gives memory back to the OS whenever the program has been idle for a while.
// A program that never fills Eden has nothing to give back and does not pay for the thread. May wait for a safepoint.
void watch_for_idleness();

}  // namespace ijen

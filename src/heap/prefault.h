#pragma once

#include <cstdint>

namespace ijen {

// Has another thread touch these pages while the program runs, so that the OS is not clearing them in the middle of the
// next collection. It replaces the previous request, and changes nothing that the pages hold.
void prefault_in_background(uintptr_t start, uintptr_t end);

}  // namespace ijen

#pragma once

namespace ijen {

// Takes the line away from other processors' caches, which __builtin_prefetch does only with a flag for the whole file.
inline void prefetch_for_writing(const void* address) { asm volatile("prefetchw (%0)" : : "r"(address)); }

}  // namespace ijen

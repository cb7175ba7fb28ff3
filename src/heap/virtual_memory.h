#pragma once

#include <cstddef>
#include <cstdint>

// The address space that the heap and the metaspace live in. A page costs nothing until it is first touched.
namespace ijen {

constexpr size_t kPageSize = 4096;
constexpr size_t kHugePageSize = 2 << 20;

template <class T = uint8_t>
T* pointer_to(uintptr_t address) {
  return reinterpret_cast<T*>(address);
}

// Readable, writable and zero. False if part of the range is taken or the process may not have so much.
[[nodiscard]] bool reserve_at(uintptr_t start, size_t bytes);
void* reserve_anywhere(size_t bytes);
void unreserve(void* start, size_t bytes);

// Gives the whole pages inside the range back to the OS. They read as zero afterwards.
void release_pages(uintptr_t start, uintptr_t end);
void populate_pages(uintptr_t start, uintptr_t end);  // The opposite, but their contents stay.
void prefer_huge_pages(uintptr_t start, uintptr_t end);

}  // namespace ijen

#pragma once

#include <atomic>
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

// The start of a range that is filled from the front and has huge pages further on. A huge page costs a short job
// memory that it does not use and, in a virtual machine whose host has taken free pages back, milliseconds.
class SmallPages {
 public:
  void place(uintptr_t start, uintptr_t end, uintptr_t range_end);
  uintptr_t end() const { return end_; }

  // Fetching many pages with one call is cheaper than a fault for each. Any thread.
  void expect_up_to(uintptr_t top) {
    if (top > populated_.load(std::memory_order_relaxed) && populated_ < end_) populate_past(top);
  }
  void exchange_for_huge_pages();  // Their contents are lost.

 private:
  void populate_past(uintptr_t top);

  uintptr_t start_ = 0, end_ = 0;
  std::atomic<uintptr_t> populated_{0};
};

}  // namespace ijen

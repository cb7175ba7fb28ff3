#include "runtime/code_space.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>

#include "base/address_map.h"
#include "base/bits.h"
#include "base/check.h"
#include "base/free_ranges.h"
#include "base/options.h"
#include "base/text.h"
#include "heap/virtual_memory.h"

namespace ijen {
namespace {

constexpr size_t kCapacity = address_map::kSavedCode - address_map::kCode;
constexpr size_t kSmallestLimit = kMegabyte;  // The stubs and the interpreter must fit.
constexpr size_t kStep = 128 * kKilobyte;

std::mutex mutex;
uint8_t* writable_base = nullptr;
size_t used = 0;
size_t populated = 0;
FreeRanges freed;
// Written under the lock and read without it.
std::atomic<size_t> live{0}, requested{0};
bool has_freed = false;

uint8_t* executable_base() { return from_low_address<uint8_t>(address_map::kCode); }

// One system call for each view is much cheaper than a fault for each page. Pages that are behind us leave the writable
// view, where they would count as resident a second time; a late patch just faults them back in.
void populate(size_t end) {
  size_t bytes = align_up(end, kStep) - populated;
  if (populated >= 2 * kStep) madvise(writable_base, populated - kStep, MADV_DONTNEED);
  madvise(writable_base + populated, bytes, MADV_POPULATE_WRITE);
  madvise(executable_base() + populated, bytes, MADV_POPULATE_READ);
  populated += bytes;
}

}  // namespace

// Remapping none of a shared mapping makes a second view of it. Unlike a memory file, anonymous memory is not subject
// to `ulimit -f`, and `perf` looks its addresses up in the map that name_code writes.
void create_code_space() {
  void* view = mmap(nullptr, kCapacity, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  IJEN_CHECK(view != MAP_FAILED && reserve_at(address_map::kCode, kCapacity));
  IJEN_CHECK(mremap(view, 0, kCapacity, MREMAP_MAYMOVE | MREMAP_FIXED, executable_base()) == executable_base());
  IJEN_CHECK(mprotect(executable_base(), kCapacity, PROT_READ | PROT_EXEC) == 0);
  writable_base = static_cast<uint8_t*>(view);
}

const uint8_t* allocate_code(size_t bytes) {
  std::lock_guard lock(mutex);
  bytes = align_up(bytes, 32);
  requested += bytes;
  if (uint32_t reused = freed.take(bytes)) {
    live += bytes;
    return from_low_address<uint8_t>(reused);
  }
  size_t start = used;
  size_t end = start + bytes;
  if (end > code_usage().limit) return nullptr;
  if (end > populated) populate(end);
  used = end;
  live += bytes;
  return executable_base() + start;
}

void free_code(const uint8_t* code, size_t bytes) {
  std::lock_guard lock(mutex);
  freed.add(low_address(code), align_up(bytes, 32));
  live -= align_up(bytes, 32);
  has_freed = true;
}

CodeUsage code_usage() {
  return {live, options.max_code != 0 ? std::clamp(options.max_code, kSmallestLimit, kCapacity) : kCapacity, requested};
}

void return_free_code_pages() {
  std::lock_guard lock(mutex);
  if (!std::exchange(has_freed, false)) return;
  freed.for_each([](uint32_t start, uint32_t bytes) {
    size_t first = align_up(start - address_map::kCode, kPageSize),
           end = (start + bytes - address_map::kCode) & ~(kPageSize - 1);
    if (first < end) madvise(writable_base + first, end - first, MADV_REMOVE);
  });
}

uint8_t* writable(const uint8_t* code) {
  bool is_saved = low_address(code) >= address_map::kSavedCode;
  return is_saved ? const_cast<uint8_t*>(code) : writable_base + (code - executable_base());
}

void patch_code(const uint8_t* code, size_t bytes, FunctionRef<void()> patch) {
  if (writable(code) != code) return patch();
  size_t before = low_address(code) % kPageSize;
  IJEN_CHECK(mprotect(writable(code) - before, before + bytes, PROT_READ | PROT_WRITE) == 0);
  patch();
  IJEN_CHECK(mprotect(writable(code) - before, before + bytes, PROT_READ | PROT_EXEC) == 0);
}

bool is_generated_code(const void* address) {
  return reinterpret_cast<uintptr_t>(address) - address_map::kCode < address_map::kMetaspace - address_map::kCode;
}

size_t code_space_used() {
  std::lock_guard lock(mutex);
  return used;
}

void name_code(const uint8_t* code, size_t bytes, std::string_view name) {
  // `perf` looks here and nowhere else. "x" refuses a file or link that someone else put there first.
  static FILE* map = [] {
    std::string path = concat("/tmp/perf-", getpid(), ".map");
    unlink(path.c_str());  // An earlier process may have had this id.
    return std::fopen(path.c_str(), "wxe");
  }();
  if (map == nullptr) return;
  std::fprintf(map, "%x %zx %s\n", low_address(code), bytes, replaced(name, '\n', ' ').c_str());
  std::fflush(map);
}

}  // namespace ijen

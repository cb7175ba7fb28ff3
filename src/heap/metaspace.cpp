#include "heap/metaspace.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "base/bits.h"
#include "base/check.h"
#include "base/futex.h"
#include "base/options.h"
#include "heap/virtual_memory.h"

namespace ijen {

// The last bytes of a chunk, so that its first are free for an aligned block.
struct MetaArena::Chunk {
  Low<Chunk> next;
  uint32_t size;
};

struct MetaArena::RootBlock {
  Low<RootBlock> next;
  uint16_t capacity, count;

  Ref* slots() { return reinterpret_cast<Ref*>(this + 1); }
};

namespace {

constexpr size_t kCapacity = address_map::kLasting - address_map::kMetaspace;
// Classes that are already defined keep allocating, for feedback and linking, and must never be refused.
constexpr size_t kHeadroom = 48 * kMegabyte;
constexpr size_t kSmallestChunk = kKilobyte, kLargestSharedChunk = 64 * kKilobyte;
constexpr uint16_t kFewestRoots = 6, kMostRoots = 1022;

constinit SmallPages small_pages;

// Hands out zeroed, 256-aligned chunks. A released one waits in the list of its power of two.
class ChunkPool {
 public:
  // May raise `size`, to hand out all of a released chunk.
  uint32_t take(uint32_t& size) {
    for (Low<Released>* link = &list_for(size); *link != nullptr; link = &(*link)->next) {
      Released* chunk = *link;
      if (chunk->size < size) continue;
      size = chunk->size;
      *link = chunk->next;
      *chunk = {};
      return low_address(chunk);
    }
    if (!reserve_metaspace() || size > address_map::kLasting - top_) fatal("out of metaspace");
    small_pages.expect_up_to(top_ + size);
    return std::exchange(top_, top_ + size);
  }

  void give_back(uint32_t start, uint32_t size) {
    std::memset(pointer_to(start), 0, size);
    release_pages(start, start + size);
    Low<Released>& list = list_for(size);
    list = new (pointer_to(start)) Released{list, size};
  }

  uint32_t top() const { return top_; }

 private:
  struct Released {
    Low<Released> next;
    uint32_t size;
  };

  Low<Released>& list_for(uint32_t size) { return released_[std::bit_width(size)]; }

  uint32_t top_ = address_map::kMetaspace;
  Low<Released> released_[33];
};

Mutex lock;
ChunkPool pool;
MetaArena* arenas_with_roots = nullptr;
// Written under the lock and read without it.
std::atomic<size_t> total_used{0}, total_committed{0};

void adjust(std::atomic<size_t>& total, ptrdiff_t change) {
  total.store(total.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
}

}  // namespace

void* MetaArena::allocate(size_t bytes, size_t alignment) {
  MutexLock guard(lock);
  return allocate_locked(bytes, alignment);
}

void* MetaArena::allocate_locked(size_t bytes, size_t alignment) {
  IJEN_CHECK(bytes < kCapacity && alignment <= kClassAlignment);
  used_ += bytes;
  adjust(total_used, bytes);
  auto fits = [&](Room room) { return room.end != 0 && align_up(room.top, alignment) + bytes <= room.end; };
  if (fits(gap_)) {
    uint32_t start = align_up(gap_.top, alignment);
    gap_.top = start + bytes;
    return pointer_to(start);
  }
  if (!fits(room_)) {
    Room fresh = add_chunk(bytes);
    uint32_t start = std::exchange(fresh.top, fresh.top + bytes);
    if (fresh.size() > room_.size()) std::swap(fresh, room_);
    keep_if_larger(fresh);
    return pointer_to(start);
  }
  uint32_t start = align_up(room_.top, alignment);
  keep_if_larger({room_.top, start});
  room_.top = start + bytes;
  return pointer_to(start);
}

void MetaArena::charge(size_t bytes) {
  MutexLock guard(lock);
  used_ += bytes;
  committed_ += bytes;
  adjust(total_used, bytes);
  adjust(total_committed, bytes);
}

void MetaArena::keep_if_larger(Room leftover) {
  if (leftover.size() > gap_.size()) gap_ = leftover;
}

MetaArena::Room MetaArena::add_chunk(size_t bytes) {
  // A chunk of a quarter of the arena bounds its unused part; a large block gets a chunk to itself.
  size_t usual = std::clamp<size_t>(std::bit_floor(committed_ / 4), kSmallestChunk, kLargestSharedChunk);
  uint32_t size =
      bytes > usual / 4 ? std::max(align_up(bytes + sizeof(Chunk), kClassAlignment), kSmallestChunk) : usual;
  uint32_t start = pool.take(size);
  uint32_t end = start + size - sizeof(Chunk);
  chunks_ = new (pointer_to(end)) Chunk{chunks_, size};
  committed_ += size;
  adjust(total_committed, size);
  return {start, end};
}

Ref* MetaArena::add_root(Low<RootBlock>& blocks, Ref value) {
  MutexLock guard(lock);
  RootBlock* block = blocks;
  if (link_with_roots_ == nullptr) {
    next_with_roots_ = std::exchange(arenas_with_roots, this);
    link_with_roots_ = &arenas_with_roots;
    if (next_with_roots_ != nullptr) next_with_roots_->link_with_roots_ = &next_with_roots_;
  }
  if (block == nullptr || block->count == block->capacity) {
    uint16_t capacity = block == nullptr ? kFewestRoots : std::min<uint16_t>(2 * block->capacity + 2, kMostRoots);
    void* memory = allocate_locked(sizeof(RootBlock) + capacity * sizeof(Ref), alignof(RootBlock));
    blocks = block = new (memory) RootBlock{block, capacity, 0};
  }
  return new (&block->slots()[block->count++]) Ref(value);
}

void MetaArena::release() {
  MutexLock guard(lock);
  if (link_with_roots_ != nullptr) {
    *link_with_roots_ = next_with_roots_;
    if (next_with_roots_ != nullptr) next_with_roots_->link_with_roots_ = link_with_roots_;
  }
  while (chunks_ != nullptr) {
    Chunk chunk = *chunks_;
    pool.give_back(low_address(chunks_.get() + 1) - chunk.size, chunk.size);
    chunks_ = chunk.next;
  }
  adjust(total_used, -ptrdiff_t{used_});
  adjust(total_committed, -ptrdiff_t{committed_});
  new (this) MetaArena;
}

void MetaArena::for_each_chunk(FunctionRef<void(uint32_t, uint32_t)> visit) const {
  for (const Chunk* chunk = chunks_; chunk != nullptr; chunk = chunk->next)
    visit(low_address(chunk + 1) - chunk->size, chunk->size);
}

void MetaArena::visit_blocks(RootBlock* first, SlotVisitor visitor) {
  for (RootBlock* block = first; block != nullptr; block = block->next) {
    for (Ref& slot : std::span(block->slots(), block->count)) visitor(slot);
  }
}

void MetaArena::visit_lasting_roots(SlotVisitor visitor) {
  MutexLock guard(lock);
  for (MetaArena* arena = arenas_with_roots; arena != nullptr; arena = arena->next_with_roots_) {
    if (!arena->is_mortal) arena->visit_roots(visitor);
  }
}

void MetaArena::visit_all_roots(SlotVisitor visitor) {
  MutexLock guard(lock);
  for (MetaArena* arena = arenas_with_roots; arena != nullptr; arena = arena->next_with_roots_) {
    arena->visit_roots(visitor);
    visit_blocks(arena->weak_root_blocks_, visitor);
  }
}

bool reserve_metaspace() {
  static const bool reserved = [] {
    if (!reserve_at(address_map::kMetaspace, kCapacity)) return false;
    small_pages.place(address_map::kMetaspace, address_map::kMetaspace + 4 * kHugePageSize, address_map::kLasting);
    return true;
  }();
  return reserved;
}

bool is_in_metaspace(uint32_t address) {
  MutexLock guard(lock);
  return address >= address_map::kMetaspace && address < pool.top();
}

size_t metaspace_used() { return total_used.load(std::memory_order_relaxed); }

size_t metaspace_committed() { return total_committed.load(std::memory_order_relaxed); }

bool metaspace_has_room(size_t bytes) {
  size_t limit = kCapacity - kHeadroom;
  if (options.max_metaspace != 0) limit = std::min(limit, options.max_metaspace);
  return metaspace_committed() + bytes <= limit;
}

}  // namespace ijen

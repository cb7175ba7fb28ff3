#include "base/arena.h"

#include <malloc.h>

#include <cstdlib>

#include "base/bits.h"
#include "base/native_memory.h"

namespace ijen {

// Below malloc's threshold for mapping, so that one task's chunks serve the next without page faults.
constexpr size_t kChunkBytes = 64 * kKilobyte;

// What a larger task has freed goes back to the operating system.
constexpr size_t kKeptBytes = 4 * kMegabyte;

Arena::~Arena() {
  while (chunks_ != nullptr) std::free(std::exchange(chunks_, chunks_->previous));
  if (reserved_ > kKeptBytes) malloc_trim(0);
}

void Arena::add_chunk(size_t bytes) {
  size_t size = sizeof(Chunk) + (bytes > kChunkBytes ? bytes : kChunkBytes);
  auto* memory = static_cast<uint8_t*>(std::malloc(size));
  if (memory == nullptr) out_of_native_memory();
  chunks_ = new (memory) Chunk{chunks_};
  top_ = memory + sizeof(Chunk);
  end_ = memory + size;
  reserved_ += size;
}

}  // namespace ijen

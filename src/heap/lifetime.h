#pragma once

#include <atomic>

#include "heap/metaspace.h"
#include "heap/object.h"

// [DESIGN] Class unloading
// The classes of one loader live and die together, and their Lifetime stands for them in a full collection. Marking
// reaches it from an instance or a mirror of one of them, from the loader's object, from a frame and from a stack
// trace; only then are their mirrors and their arena's roots traced. Caches do not count: runtime/unloading.h makes
// them forget what was not reached before its memory is reused. The JDK's own loaders have no Lifetime and never die.
namespace ijen {

struct Lifetime {
  explicit Lifetime(MetaArena& own_arena) : arena(own_arena) {}

  MetaArena& arena;
  std::atomic<uint32_t> pins{0};  // While not zero, the lifetime is a root.
  // These two hold from marking to the end of that collection, and are clear otherwise.
  std::atomic<bool> reached{false};
  uint32_t newest_mirror = 0;  // Marking's own index.
};

using LifetimeVisitor = FunctionRef<void(Lifetime&)>;

inline Lifetime* lifetime_of_mirror(Ref mirror) {
  return mirror.get<Low<Shape>>(mirror_layout::kClassOffset)->lifetime;
}
inline bool is_unreached(const Lifetime* lifetime) {
  return lifetime != nullptr && !lifetime->reached.load(std::memory_order_relaxed);
}

}  // namespace ijen

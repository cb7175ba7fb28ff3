#include "heap/verifier.h"

#include <cstdio>
#include <vector>

#include "base/check.h"
#include "heap/cards.h"
#include "heap/metaspace.h"
#include "heap/mirrors.h"
#include "heap/object_starts.h"
#include "heap/pins.h"
#include "heap/references.h"
#include "heap/spaces.h"

namespace ijen {
namespace {

class Verifier {
 public:
  explicit Verifier(const char* moment) : moment_(moment) {
    for (size_t i = 0; i < std::size(spaces_); ++i) seen_[i].resize(spaces_[i]->used() / 8);
  }

  void run(RootSet& roots) {
    auto check_root = [&](Ref& slot) { check(slot, Ref()); };
    roots.visit_strong(check_root, Extent::Full);
    MetaArena::visit_all_roots(check_root);
    check_root(pending_references);
    for_each_mirror([&](Ref mirror) { check_root(mirror); });
    roots.visit_weak(check_root, Extent::Full);
    while (!unscanned_.empty()) {
      Ref holder = unscanned_.back();
      unscanned_.pop_back();
      for_each_slot(holder, [&](Ref& slot) { check(slot, holder); });
    }
  }

 private:
  void check(const Ref& slot, Ref holder) {
    if (!slot) return;
    if (auto address = reinterpret_cast<uintptr_t>(&slot); holder && !is_young(holder) && is_young(slot)) {
      if (*card_of(address) != kDirtyCard) fail("a young object is held from a clean card", slot, holder);
      if (spaces.old.contains(address) && *summary_of(address) != kDirtyCard)
        fail("a young object is held from a clean stripe", slot, holder);
    }
    for (const StrandedArray& array : stranded_arrays()) {
      if (array.start == address_of(slot)) return;
    }
    size_t index = 0;
    while (index < std::size(spaces_) && !spaces_[index]->contains(address_of(slot))) ++index;
    if (index == std::size(spaces_)) fail("the reference is outside every space", slot, holder);
    auto seen = seen_[index][(address_of(slot) - spaces_[index]->start()) / 8];
    if (seen) return;
    seen = true;
    if (const char* problem = problem_with(slot, *spaces_[index])) fail(problem, slot, holder);
    unscanned_.push_back(slot);
  }

  static const char* problem_with(Ref object, const Space& space) {
    if (!is_young(object) && !object_starts.is_start(object)) return "no object starts there";
    uint32_t word = object.header_word();
    if (word < address_map::kMetaspace || word >= address_map::kFixedSpace) return "the header names no class";
    if ((word & header::kLockMask) == header::kForwarded) return "the object is forwarded";
    if ((word & header::kHashMask) == header::kHashMask) return "both hash bits are set";
    bool is_mirror = object.shape().shape_kind == ShapeKind::Mirror;
    if (is_mirror != (&space == &spaces.fixed)) return "mirrors, and only they, belong in the fixed space";
    size_t bytes = is_mirror ? size_of_mirror(object) : size_of(object);
    return bytes == 0 || address_of(object) + bytes > space.top() ? "the object's size is impossible" : nullptr;
  }

  [[noreturn]] void fail(const char* problem, const Ref& slot, Ref holder) const {
    char text[256];
    int length = std::snprintf(text, sizeof text, "heap verification failed %s: %s; slot %p holds 0x%x", moment_,
                               problem, static_cast<const void*>(&slot), slot.bits());
    if (holder) {
      std::snprintf(text + length, sizeof text - length, ", at offset %td of an object with header 0x%x",
                    reinterpret_cast<const uint8_t*>(&slot) - holder.address(), holder.header_word());
    }
    fatal(text);
  }

  const char* moment_;
  const Space* spaces_[4] = {&spaces.old, &spaces.eden, &spaces.from(), &spaces.fixed};
  std::vector<bool> seen_[4];
  std::vector<Ref> unscanned_;
};

}  // namespace

void verify_heap(RootSet& roots, const char* moment) { Verifier(moment).run(roots); }

}  // namespace ijen

#include "runtime/frame.h"

#include "runtime/frame_roots.h"

namespace ijen {

uint32_t overwritten_marker(const uint8_t* return_address) { return low_address(&overwritten_site(return_address)); }

void visit_frame_roots(Thread& thread, SlotVisitor visitor) {
  auto visit = [&](uint64_t* word, bool is_address) {
    if (!is_address) return visitor(*reinterpret_cast<Ref*>(word));
    Ref object(static_cast<uint32_t>(*word >> 3));
    visitor(object);
    *word = reinterpret_cast<uintptr_t>(object.address());
  };
  for_each_frame(thread, [&](const Frame& frame) {
    for_each_root(frame, visit);
    return true;
  });
}

}  // namespace ijen

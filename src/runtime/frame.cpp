#include "runtime/frame.h"

#include "runtime/frame_maps.h"
#include "runtime/optimized_code.h"
#include "runtime/unoptimized_frame.h"

namespace ijen {
namespace {

void visit_unoptimized_frame(const Frame& frame, SlotVisitor visitor) {
  auto [method, bci] = position_of(frame);
  UnoptimizedFrame& header = UnoptimizedFrame::of(frame.base);
  auto visit = [&](int slot) { visitor(reinterpret_cast<Ref&>(header.slot(slot))); };
  if (bci != kEntryBci) {
    for (uint32_t slot : reference_slots(*method, bci, stack_use(frame))) visit(slot);
    return;
  }
  for_each_reference_argument(*method, visit);
}

}  // namespace

uint32_t overwritten_marker(const uint8_t* return_address) { return low_address(&overwritten_site(return_address)); }

void visit_frame_roots(Thread& thread, SlotVisitor visitor) {
  for_each_frame(thread, [&](const Frame& frame) {
    if (frame.kind() == FrameKind::Optimized) {
      visit_optimized_frame(frame, visitor);
    } else {
      visit_unoptimized_frame(frame, visitor);
    }
    return true;
  });
}

void walk_java_frames(const Thread& thread, FunctionRef<bool(JavaFrame)> visit) {
  auto show = [&](Method* method, int bci) { return visit({method, bci == kEntryBci ? 0 : bci}); };
  for_each_frame(thread, [&](const Frame& frame) {
    if (frame.kind() != FrameKind::Optimized) {
      JavaFrame position = position_of(frame);
      return show(position.method, position.bci);
    }
    for (const Scope* scope = frame.site().scope; scope != nullptr; scope = scope->caller) {
      if (!show(scope->method, scope->bci)) return false;
    }
    return true;
  });
}

}  // namespace ijen

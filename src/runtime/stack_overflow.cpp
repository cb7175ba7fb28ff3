#include "runtime/stack_overflow.h"

#include "runtime/exceptions.h"
#include "runtime/frame.h"

namespace ijen {
namespace {

constexpr size_t kCriticalSectionBytes = kStackReserve / 8;
constexpr int kDeepestCriticalSection = 64;

bool is_in_critical_section(const Thread& thread) {
  bool found = false;
  int depth = 0;
  walk_java_frames(thread, [&](JavaFrame frame) {
    found = frame.method->has_hint(hint::kReservedStack);
    return !found && ++depth < kDeepestCriticalSection;
  });
  return found;
}

}  // namespace

Result<void> check_stack(Thread& thread, const void* frame_end) {
  if (!thread.stack_exhausted(frame_end)) return {};
  bool has_room = !thread.stack_exhausted(static_cast<const char*>(frame_end) + kCriticalSectionBytes);
  if (has_room && is_in_critical_section(thread)) return {};
  return throw_stack_overflow(thread);
}

}  // namespace ijen

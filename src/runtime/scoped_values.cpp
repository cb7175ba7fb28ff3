#include "runtime/scoped_values.h"

#include "base/jdk_version.h"
#include "runtime/inlined_frames.h"
#include "runtime/known.h"
#include "runtime/stack_view.h"

namespace ijen {
namespace {

constinit KnownField bindings_field{"java/lang/Thread", "scopedValueBindings"};

// These keep their bindings alive in their first parameter until they return.
constexpr int kBindingsSlot = 1;
bool binds(const Method& method) {
  if (!method.has_hint(hint::kHidden) || method.name() != "runWith") return false;
  return method.holder->name == "java/lang/Thread" || method.holder->name == "java/lang/ScopedValue$Carrier";
}

}  // namespace

void forget_scoped_values(Thread& thread) {
  if (!jdk_version.has_virtual_threads() || !thread.current_thread) return;
  thread.scoped_value_cache = {};
  bindings_field.set(thread.current_thread, Ref());
}

Ref find_scoped_value_bindings(Thread& thread) {
  Ref bindings;
  auto search = [&](const Frame& frame) {
    if (frame.kind() == FrameKind::Optimized) {
      for (InlinedFrame inlined(frame); inlined && !bindings; inlined.go_to_caller()) {
        if (binds(inlined.method())) bindings = inlined.reference_local(kBindingsSlot);
      }
    } else if (binds(*position_of(frame).method)) {
      bindings = UnoptimizedFrame::of(frame.base).slot(kBindingsSlot).as<Ref>();
    }
    return !bindings;
  };
  std::vector<uint64_t> copy;
  StackView(thread).for_each_frame(search, &copy);
  return bindings;
}

}  // namespace ijen

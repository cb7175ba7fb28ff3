#pragma once

#include <cstdint>
#include <cstring>

#include "base/function_ref.h"
#include "runtime/method.h"
#include "runtime/thread.h"

// [DESIGN] Frames
// Every frame is linked through the frame pointer and holds no arguments of its caller, so it can be replaced or moved
// alone. Every call that can reach a safepoint is followed by a five-byte instruction that does nothing but carry a
// 32-bit marker. A walker reads the marker at each return address and so learns, with no table look-up, what kind of
// frame it is in and where.
namespace ijen {

class Site;

// Stands for the time before a method's first instruction: only the arguments are live, the method's lock is not yet
// held, and no handler applies.
constexpr int kEntryBci = -1;

struct StackFrame {
  StackFrame* caller;
  const uint8_t* return_address;
};

enum class FrameKind : uint8_t { Optimized, Baseline, Interpreted, Other };

constexpr uint8_t kMarkerOpcode = 0xA9;
constexpr int kMarkerSize = 5;
// The marker of optimized code is the address of a Site, which is 4-aligned: FrameKind is in the low two bits.

// One physical frame, stopped at a call.
struct Frame {
  StackFrame* base;
  const uint8_t* pc;
  StackFrame* callee;  // The frame that it called, which holds its registers if that is a saving stub's.
  uint32_t marker;
  uint32_t first_lock = 0;  // What the lock depth in its header counts from: not zero only if it is frozen.

  FrameKind kind() const { return static_cast<FrameKind>(marker & 3); }
  const Site& site() const { return *from_low_address<const Site>(marker); }
};

uint32_t overwritten_marker(const uint8_t* return_address);

// The frame that called `callee`. For the top frame, pass thread.exit_frame.
inline Frame caller_of(StackFrame* callee) {
  const uint8_t* pc = callee->return_address;
  uint32_t marker;
  std::memcpy(&marker, pc + 1, sizeof marker);
  if (__builtin_expect(*pc != kMarkerOpcode, 0)) marker = overwritten_marker(pc);
  return {callee->caller, pc, callee, marker};
}

void visit_frame_roots(Thread& thread, SlotVisitor visitor);

struct JavaFrame {
  Method* method;
  int bci;  // Zero at entry and in a native method.
};

// The thread's Java frames from the newest, inlined and native ones included, until `visit` returns false. The thread
// is the current one or is stopped. `visit` may collect.
void walk_java_frames(const Thread& thread, FunctionRef<bool(JavaFrame)> visit);

}  // namespace ijen

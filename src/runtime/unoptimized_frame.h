#pragma once

#include "base/bits.h"
#include "runtime/frame.h"

// The one frame layout of the interpreter, baseline code and native methods. Below the frame pointer come the header,
// the locals and the operand stack, each slot 8 bytes below the one before.
namespace ijen {

// How much of the operand stack holds values while a frame is stopped at an instruction.
enum class StackUse : uint8_t { Whole, WithoutArguments, None };

// Markers that are not Sites: FrameKind, StackUse, whether the header has a lock depth, then the bytecode index plus
// one. An interpreted frame keeps its index in its header instead, unless it is kEntryBci.
constexpr uint32_t unoptimized_marker(FrameKind kind, StackUse use, bool has_lock_depth, int bci) {
  return static_cast<uint32_t>(kind) | static_cast<uint32_t>(use) << 2 | uint32_t{has_lock_depth} << 4 | (bci + 1) << 5;
}
constexpr uint32_t kNativeMarker = static_cast<uint32_t>(FrameKind::Other);
constexpr uint32_t kEntryMarker = static_cast<uint32_t>(FrameKind::Other) | 4;  // C++ called Java here.
// A native frame, Continuation.enterSpecial, to which the oldest thawed frame of a continuation returns.
constexpr uint32_t kContinuationMarker = static_cast<uint32_t>(FrameKind::Other) | 8;

// What the frame behind kEntryMarker keeps just below its frame pointer.
inline StackFrame* previous_exit_frame(const Frame& entry) { return reinterpret_cast<StackFrame**>(entry.base)[-1]; }

struct UnoptimizedFrame {
  // These four are the interpreter's.
  uint64_t pool;
  int32_t stack_offset;  // During a call: of the first free slot, from the frame pointer.
  int32_t result_bytes;  // During a call: what its result takes on the operand stack.
  const uint8_t* instruction;
  uint32_t lock_bytes;  // The size of the lock stack on entry.
  Low<Method> method;

  static UnoptimizedFrame& of(StackFrame* base) { return reinterpret_cast<UnoptimizedFrame*>(base)[-1]; }

  static constexpr int kHeaderBytes = 32;
  static constexpr int slot_offset(int slot) { return -kHeaderBytes - 8 * (slot + 1); }
  static int bytes_for(Code code) { return align_up(kHeaderBytes + 8 * (code.max_locals() + code.max_stack()), 16); }

  // Locals first, then the operand stack.
  Value& slot(int index) { return reinterpret_cast<Value*>(this)[-1 - index]; }
  size_t lock_depth() const { return lock_bytes / sizeof(LockEntry); }
  // Sets the interpreter's fields so that it can go on at `bci` with `used_slots` slots in use.
  void place_interpreter(int bci, int used_slots) {
    pool = low_address(method->origin().pool.get());
    instruction = method->code().bytes().data() + bci;
    stack_offset = slot_offset(used_slots);
  }
};
static_assert(sizeof(UnoptimizedFrame) == UnoptimizedFrame::kHeaderBytes);

inline StackUse stack_use(const Frame& frame) { return static_cast<StackUse>(frame.marker >> 2 & 3); }
inline bool has_lock_depth(const Frame& frame) { return (frame.marker & 16) != 0; }

// For a baseline, interpreted or native frame. The index is kEntryBci at entry and in a native method.
inline JavaFrame position_of(const Frame& frame) {
  const UnoptimizedFrame& header = UnoptimizedFrame::of(frame.base);
  int bci = static_cast<int>(frame.marker >> 5) - 1;
  if (frame.kind() == FrameKind::Interpreted && bci != kEntryBci) {
    bci = static_cast<int>(header.instruction - header.method->code_body) - Code::kBytecodeOffset;
  }
  return {header.method, bci};
}

// Calls `bool visit(const Frame&)` for each physical frame of a Java or native method, from the newest, until it
// returns false. These are the frames on an OS thread's stack; stack_view.h has those of a Java thread.
template <class Visit>
void for_each_frame(StackFrame* callee, const Visit& visit) {
  while (callee != nullptr) {
    Frame frame = caller_of(callee);
    if (frame.marker == kEntryMarker) {
      callee = previous_exit_frame(frame);
    } else {
      if (!visit(frame)) return;
      callee = frame.base;
    }
  }
}
template <class Visit>
void for_each_frame(const Thread& thread, const Visit& visit) {
  for_each_frame(thread.exit_frame, visit);
}

}  // namespace ijen

#pragma once

#include <span>
#include <vector>

#include "runtime/frame.h"

// How a runtime call goes somewhere other than back: to a handler, to code for a loop, or to rebuilt frames.
namespace ijen {

// The stub copies `image` to the stack from `stack_pointer` upward, loads the two pointers and the result register,
// and jumps to `pc`.
struct Resumption {
  const uint8_t* pc = nullptr;
  void* frame_pointer = nullptr;
  void* stack_pointer = nullptr;
  uint64_t result = 0;
  const uint64_t* image = nullptr;
  size_t image_words = 0;
  std::vector<uint64_t> storage;
};

void delete_resumption(Resumption* resumption);

// Makes the current runtime call end with a jump to `pc`. The result is the thread's resumption, otherwise empty.
Resumption& divert(Thread& thread, const uint8_t* pc, void* frame_pointer, void* stack_pointer);
// The same, for code that runs in the interpreted or baseline frame at `base`.
void continue_in_frame(Thread& thread, StackFrame* base, const uint8_t* pc);

struct FrameImage {
  Method* method;
  int bci;
  // max_locals locals, then the operand stack. A frame that is in a call has popped that call's arguments. What
  // SlotKinds does not call live at `bci` (at kEntryBci, all but the arguments) is zero.
  std::vector<Value> slots;
  int locks_held;  // On the thread's lock stack, the method's own included.
};

enum class Resume : uint8_t {
  Reexecute,  // Run the newest frame's instruction; at kEntryBci, take the method's lock and start.
  AfterCall,  // The newest frame's invoke returned `result`.
  Throw,      // The newest frame's instruction threw thread.exception; its operand stack does not matter.
};

// Arranges that when the current runtime call ends, the frame at `base` and all newer ones are replaced by interpreter
// frames (`frames`, oldest first). Nothing may collect between reading the slots' values and that return.
void continue_in_interpreter(Thread& thread, StackFrame* base, std::span<const FrameImage> frames, Resume resume,
                             Value result = {});

}  // namespace ijen

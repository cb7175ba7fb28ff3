#include "runtime/resumption.h"

#include "classfile/bytecodes.h"
#include "runtime/engine.h"
#include "runtime/monitor.h"
#include "runtime/unoptimized_frame.h"

namespace ijen {
namespace {

// Readies a frame to take the result of the call that it is in, and returns where that call comes back to.
const uint8_t* await_result(UnoptimizedFrame& frame, int bci) {
  Instruction call(frame.method->code().bytes(), bci);
  std::string_view descriptor = frame.method->origin().file->member(call.pool_index()).descriptor;
  frame.result_bytes = 8 * slots_of(kind_of(return_type(descriptor)));
  return engine.resume_after_call[call.length() == 3 ? 0 : 1];
}

}  // namespace

void delete_resumption(Resumption* resumption) { delete resumption; }

Resumption& divert(Thread& thread, const uint8_t* pc, void* frame_pointer, void* stack_pointer) {
  if (thread.resumption == nullptr) thread.resumption = new Resumption;
  Resumption& next = *thread.resumption;
  next.pc = pc;
  next.frame_pointer = frame_pointer;
  next.stack_pointer = stack_pointer;
  next.image_words = 0;
  next.storage.clear();
  thread.diverted = 1;
  return next;
}

void continue_in_frame(Thread& thread, StackFrame* base, const uint8_t* pc) {
  int bytes = UnoptimizedFrame::bytes_for(UnoptimizedFrame::of(base).method->code());
  divert(thread, pc, base, reinterpret_cast<uint8_t*>(base) - bytes);
}

void continue_in_interpreter(Thread& thread, StackFrame* base, std::span<const FrameImage> frames, Resume resume,
                             Value result) {
  size_t bytes = 0;
  size_t locks = lock_depth(thread);
  for (const FrameImage& frame : frames) {
    bytes += sizeof(StackFrame) + UnoptimizedFrame::bytes_for(frame.method->code());
    locks -= frame.locks_held;
  }
  uint8_t* bottom = reinterpret_cast<uint8_t*>(base + 1) - bytes;
  Resumption& next = divert(thread, nullptr, nullptr, bottom);
  next.storage.resize(bytes / 8);
  next.image = next.storage.data();
  next.image_words = next.storage.size();
  next.result = result.bits;

  auto* image = reinterpret_cast<uint8_t*>(next.storage.data());
  StackFrame link = *base;
  size_t offset = bytes;
  for (const FrameImage& frame : frames) {
    offset -= sizeof(StackFrame);
    auto* built = reinterpret_cast<StackFrame*>(image + offset);
    *built = link;
    link.caller = reinterpret_cast<StackFrame*>(bottom + offset);
    offset -= UnoptimizedFrame::bytes_for(frame.method->code());

    UnoptimizedFrame& header = UnoptimizedFrame::of(built);
    header.method = frame.method;
    header.lock_bytes = locks * sizeof(LockEntry);
    locks += frame.locks_held;
    auto used_slots = static_cast<int>(frame.slots.size());
    header.place_interpreter(frame.bci == kEntryBci ? 0 : frame.bci, used_slots);
    for (int i = 0; i < used_slots; ++i) header.slot(i) = frame.slots[i];

    bool at_entry = frame.bci == kEntryBci;
    if (&frame != &frames.back() || resume == Resume::AfterCall) {
      link.return_address = await_result(header, frame.bci);
    } else if (resume == Resume::Throw) {
      link.return_address = at_entry ? engine.resume_throw_at_entry : engine.resume_throw;
    } else {
      link.return_address = at_entry ? engine.resume_at_entry : engine.resume_at_bytecode;
    }
  }
  next.frame_pointer = link.caller;
  next.pc = link.return_address;
}

}  // namespace ijen

#include "explain/stack_capture.h"

#include <ucontext.h>

#include "runtime/code_space.h"
#include "runtime/lasting.h"
#include "runtime/optimized_code.h"
#include "runtime/unoptimized_frame.h"

namespace ijen::explain {
namespace {

constexpr uint8_t kPushFramePointer = 0x55, kReturn = 0xC3, kCall = 0xE8, kIndirect = 0xFF;
constexpr uint8_t kSetFramePointer[] = {0x48, 0x89, 0xE5};
constexpr size_t kDeepestLeafWords = 512;

struct CodeRange {
  const uint8_t* start = nullptr;
  size_t bytes = 0;

  bool contains(const uint8_t* pc) const { return static_cast<size_t>(pc - start) < bytes; }
};
CodeRange interpreter, stubs;
std::atomic<uintptr_t> end_of_code{0};

// The bytes just around it can then be read.
bool is_inside_code(const uint8_t* pc) {
  return is_generated_code(pc - 8) && reinterpret_cast<uintptr_t>(pc) < end_of_code.load(std::memory_order_relaxed);
}

bool is_java_return_address(const uint8_t* pc) {
  return is_inside_code(pc) && !stubs.contains(pc) &&
         (pc[-5] == kCall || pc[-2] == kIndirect || pc[-3] == kIndirect || pc[-6] == kIndirect);
}

bool is_in_metaspace(uint32_t address) {
  uintptr_t end = startup_cache != nullptr ? lasting::kEnd : address_map::kLasting;
  return address >= address_map::kMetaspace && address < end - sizeof(Class);
}

// All of the metaspace can be read, and what is freed there is zeroed.
bool is_method(uint32_t address) {
  if (!is_in_metaspace(address) || address % alignof(Method) != 0) return false;
  const Method* method = from_low_address<Method>(address);
  const Class* origin = method->holder != nullptr ? &method->origin() : nullptr;
  return is_in_metaspace(low_address(origin)) && low_address(origin) % kClassAlignment == 0 &&
         method->index < origin->methods.size() && origin->methods.data() + method->index == method;
}

class Capture {
 public:
  Capture(const Thread& thread, const void* stack_pointer, RawStack& stack)
      : stack_(stack), bottom_(reinterpret_cast<uintptr_t>(stack_pointer)), top_(thread.stack_top) {
    stack.count = 0;
  }

  // Adds the callers of `callee`.
  void follow(const StackFrame* callee) {
    if (holds(callee)) follow(callee->return_address, callee->caller);
  }

  // `pc` returns into the frame at `base`.
  void follow(const uint8_t* pc, StackFrame* base) {
    while (holds(base) && is_inside_code(pc) && stack_.count < RawStack::kMostFrames) {
      Frame frame{base, pc, nullptr, 0};
      if (*pc == kMarkerOpcode) std::memcpy(&frame.marker, pc + 1, sizeof frame.marker);
      const StackFrame* link = frame.marker == kEntryMarker ? previous_exit_frame(frame) : base;
      if (interpreter.contains(pc)) {
        add_interpreted(base, UnoptimizedFrame::of(base).instruction);
      } else if (!stubs.contains(pc)) {
        add_compiled(pc,
                     frame.kind() == FrameKind::Baseline ? std::max(position_of(frame).bci, 0) : RawFrame::kByAddress);
      }
      if (link < base || !holds(link) || link->caller <= link) return;
      pc = link->return_address;
      base = link->caller;
    }
  }

  void follow_from_java(const uint8_t* pc, const uint8_t* const* top, StackFrame* base, const uint8_t* instruction) {
    const OptimizedCode* code = optimized_code_at(pc);
    bool has_pushed = pc[-1] == kPushFramePointer && std::memcmp(pc, kSetFramePointer, sizeof kSetFramePointer) == 0;
    bool is_frameless =
        *pc == kPushFramePointer || *pc == kReturn || (code != nullptr && *code->start != kPushFramePointer);
    if (!interpreter.contains(pc)) {
      add_compiled(pc, RawFrame::kByAddress);
    } else if (!has_pushed && !is_frameless && holds(base)) {
      add_interpreted(base, instruction);
    }
    has_pushed || is_frameless ? follow(top[has_pushed ? 1 : 0], base) : follow(base);
  }

  // A stub or a C function that Java code has called directly may have no frame, so its return address is searched for.
  void follow_from_leaf(const uint8_t* const* top, StackFrame* base) {
    for (const uint8_t* const* word = top; word < top + kDeepestLeafWords && holds(word); ++word) {
      if (!is_java_return_address(*word)) continue;
      while (holds(base) && static_cast<const void*>(base) < word && base->caller > base) base = base->caller;
      return follow(*word, base);
    }
  }

 private:
  // A frame's header lies below its base; if that is past the stack pointer, it is in the red zone.
  bool holds(const void* address) const {
    auto at = reinterpret_cast<uintptr_t>(address);
    return at % 8 == 0 && at >= bottom_ && at <= top_ - sizeof(StackFrame);
  }

  void add_compiled(const uint8_t* pc, int32_t bci) { stack_.storage[stack_.count++] = {low_address(pc), bci}; }

  void add_interpreted(StackFrame* base, const uint8_t* instruction) {
    const Method* method = UnoptimizedFrame::of(base).method;
    if (!is_method(low_address(method))) return;
    Bytes code = method->kind == MethodKind::Bytecode ? method->code().bytes() : Bytes();
    auto bci = static_cast<size_t>(instruction - code.data());
    stack_.storage[stack_.count++] = {low_address(method), bci < code.size() ? static_cast<int32_t>(bci) : 0};
  }

  RawStack& stack_;
  uintptr_t bottom_, top_;
};

}  // namespace

void note_code(std::string_view name, const uint8_t* code, size_t bytes) {
  uintptr_t end = reinterpret_cast<uintptr_t>(code) + bytes, known = end_of_code;
  while (known < end && !end_of_code.compare_exchange_weak(known, end)) continue;
  if (name == "interpreter") interpreter = {code, bytes};
  if (name == "stubs") stubs = {code, bytes};
}

void capture_interrupted(const Thread& thread, const void* signal_context, RawStack& stack) {
  const greg_t* registers = static_cast<const ucontext_t*>(signal_context)->uc_mcontext.gregs;
  const auto* pc = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);
  const auto* top = reinterpret_cast<const uint8_t* const*>(registers[REG_RSP]);
  auto* base = reinterpret_cast<StackFrame*>(registers[REG_RBP]);
  Capture capture(thread, top, stack);
  stack.is_in_vm = true;
  // The thread may be in the handler of another signal, on another stack.
  auto stack_pointer = reinterpret_cast<uintptr_t>(top);
  if (stack_pointer >= thread.stack_top || stack_pointer + kStackReserve < thread.real_stack_limit) return;
  if (thread.exit_frame != nullptr) return capture.follow(thread.exit_frame);
  if (thread.in_safe_region() || thread.service_name != nullptr) return;
  if (is_inside_code(pc) && !stubs.contains(pc)) {
    capture.follow_from_java(pc, top, base, reinterpret_cast<const uint8_t*>(registers[REG_R13]));
  } else {
    capture.follow_from_leaf(top, base);
  }
  stack.is_in_vm = false;
}

void capture_caller(const Thread& thread, RawStack& stack) {
  Capture(thread, __builtin_frame_address(0), stack).follow(thread.exit_frame);
  stack.is_in_vm = true;
}

}  // namespace ijen::explain

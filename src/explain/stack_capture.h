#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/observer.h"

// [DESIGN] Sampling
// A signal stops a thread at any instruction, not only at safepoints, so the time lands on the line that spent it. The
// handler copies the frames' addresses and trusts none of them: a frame may be half built, and C code may have no frame
// pointer. They become methods and lines later, and always before any class or code is freed.
namespace ijen::explain {

struct RawFrame {
  static constexpr int32_t kByAddress = -1;

  uint32_t address;  // In compiled code, or of an interpreted or native Method.
  int32_t bci;
};

struct RawStack {
  static constexpr size_t kMostFrames = 500;

  std::span<const RawFrame> frames() const { return {storage, count}; }

  int64_t nanoseconds = 0;             // Of processor time that it stands for.
  const char* service_name = nullptr;  // Of a thread that the VM started for itself.
  uint16_t count = 0;
  Work work = Work::None;
  bool is_in_vm = false;          // Or in native code; anyway, not in the newest frame's own code.
  RawFrame storage[kMostFrames];  // The newest first.
};

// Any machine code. The interpreter and the stubs are known by their names.
void note_code(std::string_view name, const uint8_t* code, size_t bytes);

void capture_interrupted(const Thread& thread, const void* signal_context, RawStack& stack);
void capture_caller(const Thread& thread, RawStack& stack);  // For a thread that is in the VM.

}  // namespace ijen::explain

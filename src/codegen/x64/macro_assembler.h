#pragma once

#include <cstddef>
#include <cstdint>

#include "classfile/descriptor.h"
#include "codegen/runtime_calls.h"
#include "codegen/x64/assembler.h"

// [DESIGN] Calling convention
// All tiers call each other the same way, so there are no adapters. Argument slot i travels in the i-th argument
// register whatever its type, or in Thread::arguments[i] past the eighth; a long or double leaves its second slot
// unused. Values look as Value describes. The callee's Method is in rbx, the call goes through Method::entry, and the
// result comes back in rax, narrowed to its type by the callee. r15 is the thread and rbp the frame pointer; no other
// register survives a call. The stack is 16-aligned at a call. The interpreter can thus move arguments without knowing
// their types, at the price of one move for a floating-point argument that is not inlined away.
//
// References stay 32 bits wide and zero-extended in registers: a field is at [reference * 8 + offset].
namespace ijen {

class Class;
class Method;

constexpr int kArgumentRegisterCount = 8;
inline constexpr Xbyak::Reg64 kArgumentRegisters[kArgumentRegisterCount] = {
    Xbyak::util::rsi, Xbyak::util::rdx, Xbyak::util::rcx, Xbyak::util::r8,
    Xbyak::util::r9,  Xbyak::util::rdi, Xbyak::util::r10, Xbyak::util::r11};

// The sequences that more than one tier emits. Temporaries are always explicit, and operands must be distinct
// registers.
class MacroAssembler : public Assembler {
 public:
  static RegExp absolute(const void* low_address);
  static RegExp object_field(const Reg64& object, size_t offset) { return object * 8 + offset; }
  static RegExp thread_field(size_t offset) { return Xbyak::util::r15 + offset; }
  static RegExp thread_argument(int slot);

  void call_runtime(RuntimeCall call);
  void call_runtime_saving(RuntimeCall call);
  void call_leaf(const void* function);  // Plain C convention, through rax.
  void marker(uint32_t value);           // Its last four bytes are the value.
  void poll(Label& slow);                // Both the stack overflow check and the safepoint poll.

  void load_value(Kind kind, const Reg64& value, const RegExp& from);
  void store_value(Kind kind, const RegExp& to, const Reg64& value);  // No barrier.
  void load_class(const Reg64& type, const Reg64& object);
  // After a reference store to `slot` in `object`. `temporary` may be a register of `slot`, but not `object`.
  void write_barrier(const Reg64& object, const RegExp& slot, const Reg64& temporary);
  void mark_card(const RegExp& slot, const Reg64& temporary);  // The same for a slot that may be old.
  void store_load_fence();

  // The new object is zeroed and has its header and length.
  void allocate_instance(const Reg64& result, const Class& type, const Reg64& temporary, Label& slow);
  // `length` is zero-extended and is kept; a negative one goes to `slow`.
  void allocate_array(const Reg64& result, const Class& type, const Reg64& length, const Reg64& temporary, Label& slow);
  // Takes `temporary` 8-byte words from the thread's buffer; the caller writes the header.
  void allocate_words(const Reg64& result, const Reg64& temporary, Label& slow);
  void allocate_words(const Reg64& result, size_t words, const Reg64& temporary, Label& slow);
  // Not zeroed.
  void allocate_on_stack(const Reg64& result, size_t bytes, const Reg64& temporary, Label& slow);
  void release_from_stack(const Reg64& object, size_t bytes, const Reg64& temporary);

  // These use rax too. `slow` leads to MonitorEnter or MonitorExit.
  void lock_object(const Reg64& object, const Reg64& temporary, const Reg64& temporary2, Label& slow);
  void unlock_object(const Reg64& object, const Reg64& temporary, const Reg64& temporary2, Label& slow);

  // Class in eax; sets the zero flag unless it is a subtype of `super`, which is not in the display. Uses rax and rbx.
  void probe_supertype(const Class& super);
  // Receiver's Class in eax; leaves in rbx the method that a call of `resolved` runs. Uses rax.
  void select_method(const Method& resolved);

  // Java's division: dividend in rax, quotient in rax, remainder in rdx. The divisor is neither, and is not zero.
  void divide(Kind kind, const Reg64& divisor);
  // f2i, f2l, d2i and d2l, with Java's answers for NaN and overflow.
  void truncate(Kind from, Kind to, const Reg64& result, const Xmm& value);

 private:
  void move_buffer_top(const Reg64& top, Label& slow);
  // Tries the first entry for `key` in the selector table of the Class in eax; its value is then in ebx.
  void probe_selectors(uint32_t key, Label& miss);
};

}  // namespace ijen

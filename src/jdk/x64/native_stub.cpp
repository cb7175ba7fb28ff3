#include "jdk/x64/native_stub.h"

#include <algorithm>
#include <cerrno>

#include "codegen/x64/macro_assembler.h"
#include "jdk/native_interface.h"
#include "runtime/unoptimized_frame.h"
#include "runtime/world.h"

namespace ijen {
namespace {

namespace x86 = Xbyak::util;
constexpr Xbyak::Reg64 kCRegisters[kIntegerRegisters] = {x86::rdi, x86::rsi, x86::rdx, x86::rcx, x86::r8, x86::r9};

// Each repeats a transition that the stub has made, for the sake of its slow path.
void announce_safe_region(Thread& thread) { thread.enter_safe_region(); }
void wait_for_safepoint(Thread& thread) { thread.leave_safe_region(); }

// The C library's errno is in the static part of thread-local storage, so its offset is the same in every thread.
ptrdiff_t error_number_offset() {
  return reinterpret_cast<char*>(&errno) - static_cast<char*>(__builtin_thread_pointer());
}

}  // namespace

// Java code keeps nothing in the registers that C preserves, so these hold the stub's own values across the call:
// rbx the Method and then the result, r12 the return buffer or the JniThread, r13 the place for errno.
class NativeStubGenerator : MacroAssembler {
 public:
  explicit NativeStubGenerator(const NativeCall& call) : call_(call) {}

  NativeStub generate() {
    build_frame();
    if (is_jni()) open_reference_scope();
    if (has_safe_region()) enter_safe_region();
    pass_arguments();
    call(r11);
    keep_results();
    if (has_safe_region()) leave_safe_region();
    if (is_jni()) close_reference_scope();
    narrow_result();
    leave();
    ret();
    if (has_safe_region()) emit_slow_paths();
    return {install("native call"), getSize()};
  }

 private:
  using Protocol = NativeCall::Protocol;
  using Scope = ReferenceTable::Scope;

  bool is_jni() const { return call_.protocol >= Protocol::JniStatic; }
  bool has_safe_region() const { return call_.protocol != Protocol::ForeignCritical; }
  bool uses(int word) const {
    return std::any_of(call_.moves.begin(), call_.moves.end(), [&](NativeMove move) { return move.word == word; });
  }

  static RegExp slot(int index) { return x86::rbp + UnoptimizedFrame::slot_offset(index); }
  // Below the slots: a StackFrame that makes this frame look as if it had called into the VM, then the outer Scope.
  RegExp exit_link() const { return slot(call_.argument_slots + 1); }
  RegExp outer_scope() const { return slot(call_.argument_slots + 3); }
  static RegExp locals(size_t offset) { return x86::r12 + offsetof(JniThread, locals) + offset; }
  static RegExp scope(size_t offset = 0) { return locals(offsetof(ReferenceTable, scope_) + offset); }
  Address exit_frame() { return qword[thread_field(offsetof(Thread, exit_frame))]; }
  Address safe_flag() { return dword[thread_field(World::safe_flag_offset())]; }

  void spill(int index) {
    if (index >= kArgumentRegisterCount) mov(rax, qword[thread_argument(index)]);
    mov(qword[slot(index)], index < kArgumentRegisterCount ? kArgumentRegisters[index] : rax);
  }

  void build_frame() {
    int stack_words = 0;
    for (NativeMove move : call_.moves) {
      if (move.word < NativeMove::kVectorCount) stack_words = std::max(stack_words, move.word + 1 - kRegisterWords);
    }
    push(rbp);
    mov(rbp, rsp);
    sub(rsp, align_up(UnoptimizedFrame::kHeaderBytes + 8 * (call_.argument_slots + 4 + stack_words), 16));
    if (call_.protocol == Protocol::JniInstance) spill(0);
    if (call_.protocol == Protocol::Foreign) spill(call_.argument_slots - 1);
    for (NativeMove move : call_.moves) {
      spill(move.slot);
      if (move.form == NativeMove::Form::HeapAddress) spill(move.slot + 1);
    }
  }

  void open_reference_scope() {
    static_assert(offsetof(Scope, base) == 0 && offsetof(Scope, first_free) == 4);
    mov(r12, qword[thread_field(offsetof(Thread, jni))]);
    mov(rax, qword[scope()]);
    mov(ecx, dword[scope(offsetof(Scope, pushed_frames))]);
    mov(qword[outer_scope()], rax);
    mov(dword[outer_scope() + offsetof(Scope, pushed_frames)], ecx);
    mov(eax, dword[locals(offsetof(ReferenceTable, top_))]);
    mov(qword[scope()], rax);
    mov(dword[scope(offsetof(Scope, pushed_frames))], 0);
  }

  void enter_safe_region() {
    mov(dword[rbp - UnoptimizedFrame::kHeaderBytes + offsetof(UnoptimizedFrame, method)], ebx);
    load_address(rax, native_marker_);
    mov(qword[exit_link() + offsetof(StackFrame, return_address)], rax);
    mov(qword[exit_link() + offsetof(StackFrame, caller)], rbp);
    lea(rax, ptr[exit_link()]);
    mov(exit_frame(), rax);
    mov(safe_flag(), 1);
    poll(announce_);
    L(entered_);
  }

  void load(const Reg64& to, NativeMove move) {
    if (move.form == NativeMove::Form::Handle) {
      Label done;
      mov(to.cvt32(), dword[slot(move.slot)]);
      test(to, to);
      jz(done, T_SHORT);
      lea(to, ptr[slot(move.slot)]);
      L(done);
    } else if (move.form == NativeMove::Form::HeapAddress) {
      mov(to.cvt32(), dword[slot(move.slot)]);
      lea(to, ptr[object_field(to, 0)]);
      add(to, qword[slot(move.slot + 1)]);
    } else {
      mov(to, qword[slot(move.slot)]);
    }
  }

  void pass_arguments() {
    const Reg64 own_words[] = {rax, r11, r12, r13};
    for (NativeMove move : call_.moves) {
      if (move.word >= NativeMove::kVectorCount) {
        load(own_words[move.word - NativeMove::kVectorCount], move);
      } else if (move.word < kIntegerRegisters) {
        load(kCRegisters[move.word], move);
      } else if (move.word < kRegisterWords) {
        movsd(Xmm(move.word - kIntegerRegisters), qword[slot(move.slot)]);
      } else {
        load(r10, move);
        mov(qword[rsp + 8 * (move.word - kRegisterWords)], r10);
      }
    }
    if (!is_jni()) return;
    static_assert(offsetof(JniThread, env) == 0);
    mov(rdi, r12);
    if (call_.protocol == Protocol::JniInstance) {
      lea(rsi, ptr[slot(0)]);
    } else {
      mov(esi, dword[rbx + offsetof(Method, holder)]);
      add(esi, offsetof(Class, mirror));
    }
    mov(r11, qword[rbx + offsetof(Method, native_code)]);
    mov(r11, qword[r11]);
  }

  void keep_results() {
    if (uses(NativeMove::kErrorNumber)) {
      mov(rcx, error_number_offset());
      putSeg(fs);
      mov(ecx, dword[rcx]);
      mov(dword[r13], ecx);
    }
    int offset = 0;
    for (ReturnRegister each : call_.buffered_results) {
      Address place = qword[r12 + offset];
      each.is_vector ? movsd(place, each.is_second ? xmm1 : xmm0) : mov(place, each.is_second ? rdx : rax);
      offset += each.buffer_bytes();
    }
    call_.result == Kind::Float || call_.result == Kind::Double ? movq(rbx, xmm0) : mov(rbx, rax);
  }

  void leave_safe_region() {
    mov(safe_flag(), 0);
    if (!World::stopper_fences_for_all()) store_load_fence();
    poll(wait_);
    L(left_);
    mov(exit_frame(), 0);
    cmp(dword[thread_field(offsetof(Thread, exception))], 0);
    jne(throw_);
  }

  void close_reference_scope() {
    if (call_.result == Kind::Reference) {
      Label done;
      test(rbx, rbx);
      jz(done, T_SHORT);
      mov(ebx, dword[rbx]);
      L(done);
    }
    cmp(dword[scope(offsetof(Scope, pushed_frames))], 0);
    jne(close_frames_);
    mov(eax, dword[scope(offsetof(Scope, base))]);
    mov(dword[locals(offsetof(ReferenceTable, top_))], eax);
    mov(rax, qword[outer_scope()]);
    mov(ecx, dword[outer_scope() + offsetof(Scope, pushed_frames)]);
    mov(qword[scope()], rax);
    mov(dword[scope(offsetof(Scope, pushed_frames))], ecx);
    L(closed_);
  }

  void narrow_result() {
    switch (call_.result) {
      case Kind::Boolean:
        xor_(eax, eax);
        test(bl, bl);
        return setnz(al);
      case Kind::Byte: return movsx(eax, bl);
      case Kind::Char: return movzx(eax, bx);
      case Kind::Short: return movsx(eax, bx);
      case Kind::Long:
      case Kind::Double: return mov(rax, rbx);
      case Kind::Void: return;
      default: return mov(eax, ebx);
    }
  }

  void call_with_thread(void (*function)(Thread&)) {
    mov(rdi, r15);
    call_leaf(reinterpret_cast<const void*>(function));
  }

  static void close_scope(JniThread& jni, const Scope& outer) { jni.locals.close_scope(outer); }

  void call_close_scope() {
    mov(rdi, r12);
    lea(rsi, ptr[outer_scope()]);
    call_leaf(reinterpret_cast<const void*>(&close_scope));
  }

  void emit_slow_paths() {
    L(announce_);
    call_with_thread(announce_safe_region);
    jmp(entered_);
    L(wait_);
    call_with_thread(wait_for_safepoint);
    jmp(left_);
    if (is_jni()) {
      L(close_frames_);
      call_close_scope();
      jmp(closed_);
    }
    L(throw_);
    if (is_jni()) call_close_scope();
    call_runtime(RuntimeCall::Rethrow);
    L(native_marker_);
    marker(kNativeMarker);
  }

  const NativeCall& call_;
  Label announce_, entered_, wait_, left_, close_frames_, closed_, throw_, native_marker_;
};

NativeStub generate_native_stub(const NativeCall& call) { return NativeStubGenerator(call).generate(); }

const uint8_t* generate_stub_selector(int argument_slots, uint32_t field_offset) {
  MacroAssembler code;
  int last = argument_slots - 1;
  if (last >= kArgumentRegisterCount) code.mov(x86::eax, x86::dword[MacroAssembler::thread_argument(last)]);
  Xbyak::Reg64 object = last < kArgumentRegisterCount ? kArgumentRegisters[last] : x86::rax;
  code.jmp(x86::qword[MacroAssembler::object_field(object, field_offset)]);
  return code.install("native call selector");
}

const uint8_t* generate_upcall_entry(void (*handler)(void*, UpcallFrame&)) {
  using namespace x86;
  MacroAssembler code;
  auto word_at = [](size_t offset, int index) { return qword[rsp + offset + 8 * index]; };
  code.push(rbp);
  code.mov(rbp, rsp);
  code.sub(rsp, align_up(sizeof(UpcallFrame), 16));
  for (int i = 0; i < kRegisterWords; ++i) {
    Xbyak::Address place = word_at(offsetof(UpcallFrame, words), i);
    i < kIntegerRegisters ? code.mov(place, kCRegisters[i]) : code.movsd(place, Xbyak::Xmm(i - kIntegerRegisters));
  }
  code.lea(rax, ptr[rbp + sizeof(StackFrame)]);
  code.mov(word_at(offsetof(UpcallFrame, stack), 0), rax);
  code.mov(rdi, r10);
  code.mov(rsi, rsp);
  code.call_leaf(reinterpret_cast<const void*>(handler));
  code.mov(rax, word_at(offsetof(UpcallFrame, results), 0));
  code.mov(rdx, word_at(offsetof(UpcallFrame, results), 1));
  code.movsd(xmm0, word_at(offsetof(UpcallFrame, results), 2));
  code.movsd(xmm1, word_at(offsetof(UpcallFrame, results), 3));
  code.leave();
  code.ret();
  return code.install("upcall entry");
}

NativeStub generate_upcall_stub(const uint8_t* entry, void* context) {
  if (entry == nullptr) return {};
  MacroAssembler code;
  code.mov(x86::r10, reinterpret_cast<uintptr_t>(context));
  code.jump_code(entry);
  return {code.install("upcall"), code.getSize()};
}

}  // namespace ijen

#include "codegen/x64/continuation_stubs.h"

#include "base/check.h"
#include "codegen/x64/macro_assembler.h"
#include "codegen/x64/stubs.h"
#include "runtime/blocking.h"
#include "runtime/continuation.h"
#include "runtime/exceptions.h"

namespace ijen {
namespace {

// A wait that ended without a notification: by an interrupt, or by its timeout.
void finish_wait(Thread& thread) { static_cast<void>(check_interrupt(thread)); }

void overflow(Thread& thread) { static_cast<void>(throw_stack_overflow(thread)); }

// The processor predicts a return from the calls that it has seen. So thawed frames are entered by a jump, which leaves
// the carrier's calls on record, and a yield ends with one spare return, which takes the call of doYield off it.
class ContinuationStubs : MacroAssembler {
 public:
  void install_in(Class& holder) {
    emit_enter_special(*holder.declared_method("enter", "(Ljdk/internal/vm/Continuation;Z)V"));
    emit_resumptions();
    emit_yield();

    const uint8_t* code = install("continuations");
    IJEN_CHECK(code != nullptr);
    continuation_code = {code + after_frames_.offset(), code + leave_.offset(), code + resume_.offset(),
                         code + resume_with_registers_.offset(), code + resume_after_wait_.offset()};
    Method& enter_special = *holder.declared_method("enterSpecial", "(Ljdk/internal/vm/Continuation;ZZ)V");
    enter_special.hints |= hint::kHidden;
    enter_special.entry.store(code);
    holder.declared_method("doYield", "()I")->entry.store(code + yield_.offset());
  }

 private:
  static RegExp slot(int index) { return Xbyak::util::rbp + UnoptimizedFrame::slot_offset(index); }

  template <class Function>
  void jump_to_runtime(Function* function) {
    mov(rax, reinterpret_cast<uintptr_t>(function));
    jump_code(stubs.runtime_function);
  }

  template <class Function>
  void call_with_thread(Function* function) {
    mov(rdi, r15);
    call_leaf(reinterpret_cast<const void*>(function));
  }

  void emit_enter_special(const Method& enter) {
    Label thaw, refused, done;
    push(rbp);
    mov(rbp, rsp);
    mov(dword[rbp - UnoptimizedFrame::kHeaderBytes + offsetof(UnoptimizedFrame, method)], ebx);
    for (int i = 0; i < 3; ++i) mov(qword[slot(i)], kArgumentRegisters[i]);
    sub(rsp, ContinuationEntry::kAboveBytes + sizeof(ContinuationEntry));
    mov(rsi, rsp);
    call_with_thread(&mount_continuation);
    cmp(rax, kStart);
    jg(thaw);
    jl(refused);

    mov(esi, dword[slot(0)]);
    xor_(edx, edx);
    mov(ebx, low_address(&enter));
    call(qword[rbx + offsetof(Method, entry)]);
    L(after_frames_);
    marker(kContinuationMarker);
    mov(rbx, rax);
    sub(rsp, sizeof(StackFrame));
    call_with_thread(&thaw_more);
    test(rax, rax);
    jz(done);
    mov(rax, rbx);
    pop(rbp);
    pop(rcx);
    jmp(rcx);

    L(leave_);
    load_address(rcx, done);
    push(rcx);
    ret();
    L(done);
    leave();
    ret();

    L(thaw);
    sub(rsp, rax);
    call_with_thread(&thaw_continuation);
    mov(rbp, rax);
    jmp(rdx);

    L(refused);
    cmp(rax, kStillBlocked);
    je(done);
    mov(rax, reinterpret_cast<uintptr_t>(&overflow));
    call_code(stubs.runtime_function);
    marker(kNativeMarker);
  }

  void emit_yield() {
    Label stays, thrown;
    align_code(16);
    L(yield_);
    push(rbp);
    mov(rbp, rsp);
    mov(qword[thread_field(offsetof(Thread, exit_frame))], rbp);
    call_with_thread(&yield_continuation);
    mov(qword[thread_field(offsetof(Thread, exit_frame))], 0);
    test(rax, rax);
    jz(stays);
    mov(rbp, rax);
    jmp(leave_);
    L(stays);
    pop(rbp);
    mov(eax, edx);
    test(eax, eax);
    jz(thrown);
    ret();
    L(thrown);
    jump_code(stubs.runtime[static_cast<int>(RuntimeCall::Rethrow)]);
  }

  void emit_resumptions() {
    L(resume_);
    leave();
    xor_(eax, eax);
    pop(rcx);
    jmp(rcx);

    L(resume_with_registers_);
    jump_code(stubs.restore_registers);

    L(resume_after_wait_);
    leave();
    jump_to_runtime(&finish_wait);
  }

  Label yield_, after_frames_, leave_, resume_, resume_with_registers_, resume_after_wait_;
};

}  // namespace

void install_continuation_stubs(Class& continuation) { ContinuationStubs().install_in(continuation); }

}  // namespace ijen

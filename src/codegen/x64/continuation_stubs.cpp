#include "codegen/x64/continuation_stubs.h"

#include "base/check.h"
#include "codegen/x64/macro_assembler.h"
#include "codegen/x64/stubs.h"
#include "runtime/blocking.h"
#include "runtime/continuation.h"

namespace ijen {
namespace {

// A wait that ended without a notification: by an interrupt, or by its timeout.
void finish_wait(Thread& thread) { static_cast<void>(check_interrupt(thread)); }

// The processor predicts a return from the calls that it has seen. So thawed frames are entered by a jump, which leaves
// the carrier's calls on record, and a yield ends with one spare return, which takes the call of doYield off it.
class ContinuationStubs : MacroAssembler {
 public:
  void install_in(Class& holder) {
    emit_enter_special(*holder.declared_method("enter", "(Ljdk/internal/vm/Continuation;Z)V"));
    emit_resumptions();
    Label yield;
    align_code(16);
    L(yield);
    jump_to_runtime(&yield_continuation);

    const uint8_t* code = install("continuations");
    IJEN_CHECK(code != nullptr);
    continuation_code = {code + after_frames_.offset(), code + leave_.offset(), code + resume_.offset(),
                         code + resume_with_registers_.offset(), code + resume_after_wait_.offset()};
    Method& enter_special = *holder.declared_method("enterSpecial", "(Ljdk/internal/vm/Continuation;ZZ)V");
    enter_special.hints |= hint::kHidden;
    enter_special.entry.store(code);
    holder.declared_method("doYield", "()I")->entry.store(code + yield.offset());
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
    Label thaw, done;
    push(rbp);
    mov(rbp, rsp);
    mov(dword[rbp - UnoptimizedFrame::kHeaderBytes + offsetof(UnoptimizedFrame, method)], ebx);
    for (int i = 0; i < 3; ++i) mov(qword[slot(i)], kArgumentRegisters[i]);
    sub(rsp, ContinuationEntry::kAboveBytes + sizeof(ContinuationEntry));
    mov(rsi, rsp);
    mov(rax, reinterpret_cast<uintptr_t>(&mount_continuation));
    call_code(stubs.runtime_function);
    marker(kNativeMarker);
    cmp(rax, kStart);
    jg(thaw);
    jl(done);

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

  Label after_frames_, leave_, resume_, resume_with_registers_, resume_after_wait_;
};

}  // namespace

void install_continuation_stubs(Class& continuation) { ContinuationStubs().install_in(continuation); }

}  // namespace ijen

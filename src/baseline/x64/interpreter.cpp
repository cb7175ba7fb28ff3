// The interpreter: the templates with operands decoded at run time. r13 points at the current instruction and r14 at
// the first free slot of the operand stack.
#include <vector>

#include "base/check.h"
#include "baseline/x64/templates.h"
#include "baseline/x64/tiers.h"
#include "runtime/class_loader.h"
#include "runtime/engine.h"

namespace ijen {
namespace {

using B = Bytecode;

// More slots than any template reads. Each starts with this many on its virtual stack, all in the frame.
constexpr int kVisibleSlots = 8;

// Returns the distance to the target. Switches in cold code are not worth a second decoder in assembly.
int64_t select_case(Method& method, const uint8_t* position, int32_t key) {
  Bytes code = method.code().bytes();
  Instruction instruction(code, static_cast<int>(position - code.data()));
  int count = instruction.case_count();
  int low = 0;
  for (int high = count; low < high;) {
    int middle = (low + high) / 2;
    if (instruction.case_key(middle) < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  bool found = low < count && instruction.case_key(low) == key;
  if (FeedbackVector* vector = method.feedback.acquire())
    ++vector->switch_counts(instruction.bci())[found ? low : count];
  return (found ? instruction.case_target(low) : instruction.default_target()) - instruction.bci();
}

Class* newarray_component(uint8_t type_code) { return &primitive_class(newarray_kind(type_code)); }

bool has_wide_form(Bytecode bytecode) {
  return in_range(bytecode, B::iload, B::aload) || in_range(bytecode, B::istore, B::astore) || bytecode == B::iinc;
}

class Interpreter final : Templates {
 public:
  Interpreter() : Templates(nullptr, Xbyak::util::r14 + 8 * kVisibleSlots) {}

  void generate() {
    emit_native_entry();
    emit_entry();
    emit_resumptions();
    emit_branch_tail();
    for (int opcode = 0; opcode < kBytecodeCount; ++opcode) {
      auto bytecode = static_cast<Bytecode>(opcode);
      emit_handler(bytecode, false);
      if (has_wide_form(bytecode)) emit_handler(bytecode, true);
    }
    emit_slow_paths();
    const uint8_t* code = install("interpreter");
    for (auto [address, offset] : entries_) *address = code + offset;
  }

 private:
  Address frame_word(size_t offset) { return dword[header_field(offset)]; }
  Address saved_instruction() { return qword[header_field(offsetof(UnoptimizedFrame, instruction))]; }
  void name_here(const uint8_t*& address) { entries_.emplace_back(&address, getSize()); }

  void load_big_endian_16(const Reg64& value, const RegExp& from) {
    movzx(value.cvt32(), word[from]);
    rol(value.cvt16(), 8);
  }

  void load_signed_16(const Reg64& value, const RegExp& from) {
    load_big_endian_16(value, from);
    movsx(value, value.cvt16());
  }

  void dispatch(int length) {
    movzx(eax, byte[r13 + length]);
    if (length != 0) add(r13, length);
    jmp(qword[rax * 8 + absolute(handlers_.data())]);
  }

  void emit_handler(Bytecode bytecode, bool wide) {
    align_code(16);
    name_here(handlers_[static_cast<int>(bytecode) + (wide ? 256 : 0)]);
    if (bytecode == B::wide) {
      movzx(eax, byte[r13 + 1]);
      return jmp(qword[rax * 8 + absolute(&handlers_[256])]);
    }
    wide_ = wide;
    length_ = info(bytecode).length * (wide ? 2 : 1);
    stack_.reset(kVisibleSlots);
    emit(bytecode);
    go_to_next();
  }

  // Copies the argument slots that came in memory. The count is in edx; the stack pointer must be below them.
  void copy_memory_arguments() {
    Label next, done;
    lea(rcx, ptr[VirtualStack::local_address(kArgumentRegisterCount)]);
    mov(esi, kArgumentRegisterCount);
    L(next);
    cmp(esi, edx);
    jae(done, T_SHORT);
    mov(rax, qword[thread_argument(0) + rsi * 8]);
    mov(qword[rcx], rax);
    sub(rcx, 8);
    inc(esi);
    jmp(next);
    L(done);
  }

  void emit_native_entry() {
    Label call_method, many;
    name_here(engine.native_entry);
    emit_frame_link();
    sub(rsp, UnoptimizedFrame::kHeaderBytes + 8 * kArgumentRegisterCount);
    cmp(word[rbx + offsetof(Method, argument_slots)], kArgumentRegisterCount);
    ja(many, T_SHORT);
    L(call_method);
    mov(esi, ebx);
    lea(rdx, ptr[VirtualStack::local_address(0)]);
    call_runtime(RuntimeCall::InvokeNative);
    marker(kNativeMarker);
    leave();
    ret();
    L(many);
    sub(rsp, 8 * kMaxArgumentSlots);
    movzx(edx, word[rbx + offsetof(Method, argument_slots)]);
    copy_memory_arguments();
    jmp(call_method);
  }

  void emit_entry() {
    align_code(32);
    name_here(engine.interpreter_entry);
    emit_frame_link();
    mov(r13, qword[rbx + offsetof(Method, code_body)]);
    load_big_endian_16(rax, r13);      // max_stack
    load_big_endian_16(rcx, r13 + 2);  // max_locals
    add(r13, Code::kBytecodeOffset);
    neg(rcx);
    neg(rax);
    lea(r14, ptr[VirtualStack::local_address(0) + rcx * 8]);
    lea(rax, ptr[r14 + rax * 8 + 8]);
    and_(rax, -16);
    mov(rsp, rax);
    movzx(edx, word[rbx + offsetof(Method, argument_slots)]);
    copy_memory_arguments();
    load_origin(eax, rbx);
    mov(eax, dword[rax + offsetof(Class, pool)]);
    mov(frame_word(offsetof(UnoptimizedFrame, pool)), eax);
    save_lock_depth();
    L(frame_built_);
    emit_entry_check(true);
    emit_entry_actions();
    dispatch(0);
  }

  void save_stack_position() override {
    mov(rcx, r14);
    sub(rcx, rbp);
    mov(frame_word(offsetof(UnoptimizedFrame, stack_offset)), ecx);
  }

  void restore_position() override {
    mov(r13, saved_instruction());
    movsxd(r14, frame_word(offsetof(UnoptimizedFrame, stack_offset)));
    add(r14, rbp);
  }

  void emit_resumptions() {
    name_here(engine.resume_at_entry);
    restore_position();
    jmp(frame_built_);

    name_here(engine.resume_at_bytecode);
    restore_position();
    dispatch(0);

    // Any runtime call unwinds when it finds an exception pending.
    name_here(engine.resume_throw);
    call_runtime(RuntimeCall::Rethrow);
    marker(marker_for(StackUse::None));
    name_here(engine.resume_throw_at_entry);
    call_runtime(RuntimeCall::Rethrow);
    marker(unoptimized_marker(FrameKind::Interpreted, StackUse::None, true, kEntryBci));
  }

  // With the instruction pointer already moved back.
  void emit_branch_tail() {
    L(backward_branch_);
    emit_loop_check();
    dispatch(0);
  }

  void branch_by_rax() {
    add(r13, rax);
    test(rax, rax);
    jle(backward_branch_);
    dispatch(0);
  }

  Local local_operand() override {
    wide_ ? load_big_endian_16(rax, r13 + 2) : movzx(eax, byte[r13 + 1]);
    neg(rax);
    return {VirtualStack::local_address(0) + rax * 8, -1};
  }

  void push_immediate_operand(Bytecode bytecode) override {
    Reg64 value = stack_.allocate();
    RegExp operand = r13 + (bytecode != B::iinc ? 1 : wide_ ? 4 : 2);
    if (bytecode == B::sipush || wide_) {
      load_big_endian_16(value, operand);
      movsx(value.cvt32(), value.cvt16());
    } else {
      movsx(value.cvt32(), byte[operand]);
    }
    stack_.push(Kind::Int, value);
  }

  std::optional<uint64_t> known_number() override { return std::nullopt; }
  std::optional<PoolEntry> known_pool_entry() override { return std::nullopt; }
  std::optional<Kind> known_field_kind() override { return std::nullopt; }

  void load_origin(const Reg32& target, const Reg64& method) {
    mov(target, dword[method + offsetof(Method, versions.origin)]);
    test(target, target);
    cmovz(target, dword[method + offsetof(Method, holder)]);
  }

  void load_pool_entry(Bytecode bytecode) override {
    if (bytecode == B::ldc) {
      movzx(eax, byte[r13 + 1]);
    } else if (bytecode == B::invokedynamic) {
      load_big_endian_16(rax, r13 + 3);
      mov(ebx, frame_word(offsetof(UnoptimizedFrame, method)));
      load_origin(ecx, rbx);
      mov(rcx, qword[rcx + offsetof(Class, file)]);
      movzx(ecx, word[rcx + offsetof(ClassFile, slot_count)]);
      add(eax, ecx);
    } else {
      load_big_endian_16(rax, r13 + 1);
    }
    mov(ecx, frame_word(offsetof(UnoptimizedFrame, pool)));
    mov(rax, qword[rcx + rax * 8]);
  }

  void load_newarray_component() override {
    movzx(edi, byte[r13 + 1]);
    call_leaf(reinterpret_cast<const void*>(&newarray_component));
  }

  RegExp method_field(size_t offset) override {
    mov(ebx, frame_word(offsetof(UnoptimizedFrame, method)));
    return rbx + offset;
  }

  // Goes to `none`, with r12 zero, if the method has no feedback.
  void find_feedback_slot(Label& none) {
    mov(ecx, frame_word(offsetof(UnoptimizedFrame, method)));
    mov(r12d, dword[rcx + offsetof(Method, feedback)]);
    test(r12d, r12d);
    jz(none, T_SHORT);
    mov(rcx, qword[rcx + offsetof(Method, code_body)]);
    neg(rcx);
    add(rcx, r13);
    movzx(ecx, word[r12 + rcx * 2 + sizeof(FeedbackVector) - 2 * Code::kBytecodeOffset]);
    mov(r12d, dword[r12 + offsetof(FeedbackVector, slots)]);
    lea(r12d, ptr[r12 + rcx * 8]);
  }

  void load_feedback_slot() override {
    Label none;
    find_feedback_slot(none);
    L(none);
  }

  void load_direct_callee(const Method& callee) override { mov(ebx, low_address(&callee)); }

  void count(size_t offset_in_slot) override {
    Label none;
    find_feedback_slot(none);
    inc(dword[r12 + offset_in_slot]);
    L(none);
  }

  void settle() override {
    stack_.flush();
    if (stack_.depth() != kVisibleSlots) lea(r14, ptr[stack_.address(stack_.depth())]);
    stack_.reset(kVisibleSlots);
  }

  void take_branch(Bytecode bytecode) override {
    if (bytecode == B::goto_w) {
      mov(eax, dword[r13 + 1]);
      bswap(eax);
      cdqe();
    } else {
      load_signed_16(rax, r13 + 1);
    }
    branch_by_rax();
  }

  void switch_on(const Reg64& key) override {
    mov(edx, key.cvt32());
    mov(rsi, r13);
    mov(edi, frame_word(offsetof(UnoptimizedFrame, method)));
    call_leaf(reinterpret_cast<const void*>(&select_case));
    branch_by_rax();
  }

  void go_to_next() override {
    settle();
    dispatch(length_);
  }

  void pass_arguments(Bytecode /*bytecode*/) override {
    Label next, in_registers;
    auto load_entry_byte = [&](const Reg64& target, size_t offset) {
      mov(target, rax);
      shr(target, 8 * static_cast<int>(offset));
      movzx(target.cvt32(), target.cvt8());
    };
    load_entry_byte(rdx, offsetof(PoolEntry, argument_slots));
    lea(r14, ptr[r14 + rdx * 8]);
    save_position();
    save_stack_position();

    // Two bits for each kind give the slots that it takes.
    uint32_t slots_by_kind = 0;
    for (int kind = 0; kind <= static_cast<int>(Kind::Void); ++kind) {
      slots_by_kind |= slots_of(static_cast<Kind>(kind)) << (2 * kind + 3);
    }
    load_entry_byte(rcx, offsetof(PoolEntry, kind));
    add(ecx, ecx);
    mov(esi, slots_by_kind);
    shr(esi, cl);
    and_(esi, 3 << 3);
    mov(frame_word(offsetof(UnoptimizedFrame, result_bytes)), esi);

    L(next);
    cmp(edx, kArgumentRegisterCount);
    jbe(in_registers, T_SHORT);
    dec(edx);
    mov(rcx, rdx);
    neg(rcx);
    mov(rcx, qword[r14 + rcx * 8]);
    mov(qword[thread_argument(0) + rdx * 8], rcx);
    jmp(next);
    L(in_registers);
    for (int i = 0; i < kArgumentRegisterCount; ++i) mov(kArgumentRegisters[i], qword[r14 - 8 * i]);
  }

  // The result is stored even if there is none: the slot is free, or in the red zone.
  void take_result(Bytecode bytecode) override {
    if (bytecode == B::invokestatic) name_here(engine.resume_after_call[0]);
    if (bytecode == B::invokedynamic) name_here(engine.resume_after_call[1]);
    marker(marker_for(StackUse::WithoutArguments));
    restore_position();
    mov(qword[r14], rax);
    mov(eax, frame_word(offsetof(UnoptimizedFrame, result_bytes)));
    sub(r14, rax);
  }

  void drop_dimensions() override {
    movzx(ecx, byte[r13 + 3]);
    lea(r14, ptr[r14 + rcx * 8]);
  }

  uint32_t marker_for(StackUse use) override { return unoptimized_marker(FrameKind::Interpreted, use, true, 0); }
  void save_position() override { mov(saved_instruction(), r13); }

  // By opcode; then again for the instructions after `wide`.
  std::span<const uint8_t*> handlers_ = ClassLoader::boot().arena.make_array<const uint8_t*>(512);
  std::vector<std::pair<const uint8_t**, size_t>> entries_;
  Label frame_built_, backward_branch_;
  bool wide_ = false;
  int length_ = 0;
};

}  // namespace

void generate_interpreter() { Interpreter().generate(); }

}  // namespace ijen

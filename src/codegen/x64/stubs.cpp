#include "codegen/x64/stubs.h"

#include <vector>

#include "base/options.h"
#include "codegen/x64/macro_assembler.h"
#include "runtime/constant_pool.h"
#include "runtime/dispatch.h"
#include "runtime/engine.h"
#include "runtime/feedback.h"
#include "runtime/method_handles.h"
#include "runtime/optimized_code.h"
#include "runtime/unoptimized_frame.h"
#include "runtime/unwinding.h"
#include "runtime/x64/saved_registers.h"

namespace ijen {

Stubs stubs;

namespace {

// A miss in a cache. It gets the thread, then rax, rbx and r12, and its result goes to rbx.
template <class Key>
using MissHandler = uint32_t (*)(Thread&, Class&, Key&, ReceiverSlot*);

uint32_t select_interface_method(Thread& thread, Class& receiver, Method& resolved, ReceiverSlot* /*unused*/) {
  return low_address(dispatch(thread, &receiver, resolved));
}

uint32_t test_secondary_subtype(Thread& /*unused*/, Class& type, Class& super, ReceiverSlot* /*unused*/) {
  return is_secondary_subtype(type, super) ? 1 : 0;
}

uint32_t fill_call_cache(Thread& thread, Class& receiver, Method& resolved, ReceiverSlot* slot) {
  Method* target = find_target(receiver, resolved);
  if (target == nullptr) return low_address(dispatch(thread, &receiver, resolved));
  slot->add(receiver, low_address(target));
  return low_address(target);
}

uint32_t fill_type_cache(Thread& /*unused*/, Class& type, Class& super, ReceiverSlot* slot) {
  uint32_t answer = type.is_subtype_of(super) ? 1 : 0;
  slot->add(type, answer);
  return answer;
}

class StubGenerator : MacroAssembler {
 public:
  void generate() {
    emit_runtime_stubs();
    emit_call_java();
    emit_method_entries();
    emit_quick_linkers();
    emit_selector_stubs();
    emit_cached_call();
    emit_cached_type_test();
    emit_miss_call();
    const uint8_t* code = install("stubs");
    for (auto [address, offset] : entries_) *address = code + offset;
    engine.call_java = reinterpret_cast<decltype(engine.call_java)>(const_cast<uint8_t*>(call_java_));
    engine.failed_call_entry = stubs.runtime[static_cast<int>(RuntimeCall::ThrowFailedCall)];
  }

 private:
  Address thread_word(size_t offset) { return qword[thread_field(offset)]; }
  Label& runtime(RuntimeCall call) { return runtime_[static_cast<int>(call)]; }

  void begin(const uint8_t*& address) {
    align_code(16);
    entries_.emplace_back(&address, getSize());
  }

  void enter() {
    push(rbp);
    mov(rbp, rsp);
  }

  void store_arguments() {
    for (int i = 0; i < kArgumentRegisterCount; ++i) mov(qword[thread_argument(i)], kArgumentRegisters[i]);
  }

  void load_arguments() {
    for (int i = 0; i < kArgumentRegisterCount; ++i) mov(kArgumentRegisters[i], qword[thread_argument(i)]);
  }

  // With the stub's frame built and the function in rax.
  void call_with_exit_frame() {
    and_(rsp, -16);
    mov(thread_word(offsetof(Thread, exit_frame)), rbp);
    mov(rdi, r15);
    call(rax);
    static_assert(offsetof(Thread, diverted) == offsetof(Thread, exception) + 4);
    cmp(thread_word(offsetof(Thread, exception)), 0);
    jne(divert_);
    mov(thread_word(offsetof(Thread, exit_frame)), 0);
  }

  // Moves the registers to or from a SavedRegisters just below the frame pointer, except those in `skipped`.
  enum class Direction { Save, Restore };
  void transfer_registers(Direction direction, uint32_t skipped) {
    RegExp area = rbp - sizeof(SavedRegisters);
    skipped |= 1 << rsp.getIdx() | 1 << rbp.getIdx() | 1 << r15.getIdx();
    for (int i = 0; i < 16; ++i) {
      Address floating = qword[area + offsetof(SavedRegisters, floating) + 8 * i];
      Address general = qword[area + offsetof(SavedRegisters, general) + 8 * i];
      direction == Direction::Save ? movsd(floating, Xmm(i)) : movsd(Xmm(i), floating);
      if ((skipped >> i & 1) == 0) direction == Direction::Save ? mov(general, Reg64(i)) : mov(Reg64(i), general);
    }
  }

  // Follows Site::unwinding from frame to frame with the exception in esi. It changes nothing until it finds a landing
  // pad, so at any other frame it falls through and the runtime starts again from the top.
  void emit_quick_throw() {
    Label next, found, slow;
    poll(slow);
    mov(rcx, qword[rsp]);
    mov(rdx, rbp);
    if (options.explain) xor_(r8d, r8d);
    L(next);
    cmp(byte[rcx], kMarkerOpcode);
    jne(slow, T_SHORT);
    mov(eax, dword[rcx + 1]);
    static_assert(static_cast<int>(FrameKind::Optimized) == 0);
    test(al, 3);
    jnz(slow, T_SHORT);
    mov(edi, dword[rax + offsetof(Site, unwinding)]);
    cmp(edi, Site::kPassesThrough);
    ja(found, T_SHORT);
    jb(slow, T_SHORT);
    if (options.explain) {
      mov(eax, dword[rax + offsetof(Site, scope)]);
      add(r8d, dword[rax + offsetof(Scope, visible_frames)]);
    }
    mov(rcx, qword[rdx + offsetof(StackFrame, return_address)]);
    mov(rdx, qword[rdx + offsetof(StackFrame, caller)]);
    jmp(next);
    L(found);
    if (options.explain) add(thread_word(offsetof(Thread, frames_unwound)), r8);
    mov(eax, dword[rax + offsetof(Site, code)]);
    mov(eax, dword[rax + offsetof(OptimizedCode, frame_size)]);
    mov(rbp, rdx);
    sub(rdx, rax);
    mov(rsp, rdx);
    mov(eax, esi);
    jmp(rdi);
    L(slow);
  }

  void emit_runtime_stubs() {
    Label saving;
    for (int i = 0; i < static_cast<int>(RuntimeCall::Count); ++i) {
      auto function = reinterpret_cast<uintptr_t>(runtime_function(static_cast<RuntimeCall>(i)));
      begin(stubs.runtime[i]);
      L(runtime_[i]);
      if (static_cast<RuntimeCall>(i) == RuntimeCall::Throw && !options.log_exceptions) emit_quick_throw();
      enter();
      mov(rax, function);
      call_with_exit_frame();
      leave();
      ret();

      begin(stubs.saving[i]);
      enter();
      sub(rsp, sizeof(SavedRegisters));
      mov(qword[rsp + offsetof(SavedRegisters, general)], rax);
      mov(rax, function);
      jmp(saving);
    }
    begin(stubs.runtime_function);
    enter();
    call_with_exit_frame();
    leave();
    ret();

    L(saving);
    transfer_registers(Direction::Save, 1 << rax.getIdx());
    mov(rsi, qword[thread_argument(0)]);
    mov(rdx, qword[thread_argument(1)]);
    call_with_exit_frame();
    mov(qword[thread_argument(0)], rax);
    entries_.emplace_back(&stubs.restore_registers, getSize());
    transfer_registers(Direction::Restore, 0);
    leave();
    ret();
    emit_divert();
  }

  void emit_divert() {
    Label copy, copied;
    L(divert_);
    mov(rdi, r15);
    call_leaf(reinterpret_cast<const void*>(&leave_runtime_call));
    mov(thread_word(offsetof(Thread, exit_frame)), 0);
    mov(rsp, qword[rax + offsetof(Resumption, stack_pointer)]);
    mov(rbp, qword[rax + offsetof(Resumption, frame_pointer)]);
    mov(rsi, qword[rax + offsetof(Resumption, image)]);
    mov(rcx, qword[rax + offsetof(Resumption, image_words)]);
    L(copy);
    sub(rcx, 1);
    js(copied, T_SHORT);
    mov(rdx, qword[rsi + rcx * 8]);
    mov(qword[rsp + rcx * 8], rdx);
    jmp(copy);
    L(copied);
    mov(rcx, qword[rax + offsetof(Resumption, pc)]);
    mov(rax, qword[rax + offsetof(Resumption, result)]);
    jmp(rcx);
  }

  void emit_call_java() {
    const Reg64 preserved[] = {rbx, r12, r13, r14, r15};
    begin(call_java_);
    enter();
    push(qword[rdi + offsetof(Thread, exit_frame)]);
    for (const Reg64& each : preserved) push(each);
    mov(r15, rdi);
    mov(rbx, rsi);
    mov(thread_word(offsetof(Thread, exit_frame)), 0);
    load_arguments();
    call(qword[rbx + offsetof(Method, entry)]);
    marker(kEntryMarker);
    mov(rcx, qword[rbp - 8]);
    mov(thread_word(offsetof(Thread, exit_frame)), rcx);
    for (int i = 4; i >= 0; --i) pop(preserved[i]);
    leave();
    ret();
  }

  void emit_method_entries() {
    begin(engine.abstract_entry);
    mov(rdx, rbx);
    jmp(runtime(RuntimeCall::ThrowAbstract));

    begin(engine.restart_call);
    mov(ebx, eax);
    load_arguments();
    jmp(qword[rbx + offsetof(Method, entry)]);

    begin(engine.forwarding_entry);
    mov(ebx, dword[rbx + offsetof(Method, versions.successor)]);
    jmp(qword[rbx + offsetof(Method, entry)]);

    begin(engine.linker_entry);
    L(linker_);
    store_arguments();
    enter();
    mov(rdi, r15);
    mov(rsi, rbx);
    mov(rdx, rbp);
    call_leaf(reinterpret_cast<const void*>(&select_linked_target));
    pop(rbp);
    mov(rbx, rax);
    load_arguments();
    jmp(qword[rbx + offsetof(Method, entry)]);
  }

  // A null receiver is left to the general entry.
  void emit_quick_linkers() {
    auto follow = [&](const Reg32& result, size_t offset_field) {
      mov(r13d, dword[r12 + offset_field]);
      mov(result, dword[r13 + rax * 8]);
    };
    auto load_member_target = [&] {
      follow(eax, offsetof(QuickLinkers, method_offset));
      follow(ebx, offsetof(QuickLinkers, target_offset));
    };
    auto begin_linker = [&](const uint8_t*& entry, bool has_receiver) {
      begin(entry);
      mov(r12, reinterpret_cast<uintptr_t>(&quick_linkers));
      if (!has_receiver) return;
      test(esi, esi);
      jz(linker_);
    };
    auto load_last_argument_target = [&] {
      store_arguments();
      movzx(eax, word[rbx + offsetof(Method, argument_slots)]);
      mov(eax, dword[thread_argument(0) + rax * 8 - 8]);
      load_member_target();
    };

    begin_linker(quick_linkers.invoke_basic, true);
    mov(eax, esi);
    follow(eax, offsetof(QuickLinkers, form_offset));
    follow(eax, offsetof(QuickLinkers, entry_offset));
    load_member_target();
    jmp(qword[rbx + offsetof(Method, entry)]);

    for (bool has_receiver : {false, true}) {
      begin_linker(has_receiver ? quick_linkers.link_to_special : quick_linkers.link_to_static, has_receiver);
      load_last_argument_target();
      jmp(qword[rbx + offsetof(Method, entry)]);
    }

    begin_linker(quick_linkers.link_to_dispatched, true);
    load_last_argument_target();
    load_class(rax, rsi);
    jmp(select_and_enter_);

    Label ready;
    begin(quick_linkers.linked_site);
    movzx(r13d, word[rbx + offsetof(Method, argument_slots)]);
    mov(rbx, qword[rbx + offsetof(Method, site)]);
    mov(rax, qword[rbx + offsetof(LinkedSite, appendix)]);
    mov(rbx, qword[rbx + offsetof(LinkedSite, target)]);
    test(rax, rax);
    jz(ready);
    store_arguments();
    mov(eax, dword[rax]);
    mov(qword[thread_argument(0) + r13 * 8], rax);
    load_arguments();
    L(ready);
    jmp(qword[rbx + offsetof(Method, entry)]);
  }

  template <class Key>
  void jump_to_miss(MissHandler<Key> handler) {
    push(rcx);
    mov(rcx, reinterpret_cast<uintptr_t>(handler));
    jmp(miss_);
  }

  // The handler is in rcx, whose own value is on the stack.
  void emit_miss_call() {
    uint32_t skipped = 1 << rax.getIdx() | 1 << rbx.getIdx() | 1 << rcx.getIdx();
    L(miss_);
    enter();
    sub(rsp, sizeof(SavedRegisters));
    and_(rsp, -16);
    transfer_registers(Direction::Save, skipped);
    mov(rdi, r15);
    mov(esi, eax);
    mov(edx, ebx);
    mov(rax, rcx);
    mov(ecx, r12d);
    call(rax);
    mov(ebx, eax);
    transfer_registers(Direction::Restore, skipped);
    leave();
    pop(rcx);
    ret();
  }

  template <class Key>
  void emit_selector_search(MissHandler<Key> handler) {
    Label next, found;
    push(rcx);
    push(rdx);
    push(rsi);
    mov(rdx, qword[rax + offsetof(Class, selectors)]);
    mov(esi, edx);
    shr(rdx, 32);
    imul(ecx, ebx, static_cast<int>(kSelectorMultiplier));
    shr(ecx, kSelectorShift);
    L(next);
    and_(ecx, edx);
    cmp(ebx, dword[rsi + rcx]);
    je(found, T_SHORT);
    add(ecx, 8);
    cmp(dword[rsi + rcx - 8], 0);
    jne(next);
    pop(rsi);
    pop(rdx);
    pop(rcx);
    jump_to_miss(handler);
    L(found);
    mov(ebx, dword[rsi + rcx + 4]);
    pop(rsi);
    pop(rdx);
    pop(rcx);
    ret();
  }

  void emit_selector_stubs() {
    begin(stubs.interface_dispatch);
    L(interface_dispatch_);
    emit_selector_search(select_interface_method);

    Label secondary, same;
    begin(stubs.subtype_test);
    L(subtype_test_);
    cmp(eax, ebx);
    je(same, T_SHORT);
    cmp(byte[rbx + offsetof(Class, depth)], Class::kNotInDisplay);
    je(secondary, T_SHORT);
    push(rcx);
    movzx(ecx, byte[rbx + offsetof(Class, depth)]);
    cmp(ebx, dword[rax + rcx * 4 + offsetof(Class, display)]);
    pop(rcx);
    L(same);
    sete(bl);
    movzx(ebx, bl);
    ret();
    L(secondary);
    emit_selector_search(test_secondary_subtype);
  }

  // Looks for the Class in eax in the slot at r12. `hit` emits what follows once the entry's value is in ebx. Falls
  // through if the cache should learn the class, and goes to `uncached` if it cannot.
  template <class Hit>
  void emit_cache_search(const Reg64& table, Label& uncached, const Hit& hit) {
    Label learn;
    auto try_entry = [&](const RegExp& entry, const RegExp& count) {
      Label other;
      cmp(eax, dword[entry]);
      jne(other, T_SHORT);
      inc(dword[count]);
      mov(ebx, dword[entry + 4]);
      hit();
      L(other);
    };
    test(r12d, r12d);
    jz(uncached);
    try_entry(r12 + offsetof(ReceiverSlot, first), r12 + offsetof(ReceiverSlot, count));
    mov(table.cvt32(), dword[r12 + offsetof(ReceiverSlot, more)]);
    test(table, table);
    jz(learn);
    RegExp entries = table + offsetof(PolymorphicCache, entries);
    for (int i = 0; i < PolymorphicCache::kSize; ++i) {
      try_entry(entries + 8 * i, table + offsetof(PolymorphicCache, counts) + 4 * i);
    }
    cmp(dword[entries + 8 * (PolymorphicCache::kSize - 1)], 0);
    je(learn, T_SHORT);
    inc(dword[table + offsetof(PolymorphicCache, megamorphic_count)]);
    jmp(uncached);
    L(learn);
  }

  void emit_cached_call() {
    Label uncached, through_selectors, fill;
    auto enter_method = [&] { jmp(qword[rbx + offsetof(Method, entry)]); };
    Label cached, uncounted;
    begin(stubs.cached_or_direct_call);
    bt(rax, 8 * offsetof(PoolEntry, flags));
    jc(cached, T_SHORT);
    test(r12d, r12d);
    jz(uncounted, T_SHORT);
    inc(dword[r12 + offsetof(ReceiverSlot, count)]);
    L(uncounted);
    test(esi, esi);
    jz(runtime(RuntimeCall::ThrowNullPointer));
    enter_method();

    begin(stubs.cached_call);
    L(cached);
    test(esi, esi);
    jz(runtime(RuntimeCall::ThrowNullPointer));
    load_class(rax, rsi);
    emit_cache_search(r13, uncached, enter_method);
    call(fill);
    enter_method();
    L(fill);
    jump_to_miss(fill_call_cache);

    L(uncached);
    L(select_and_enter_);
    movzx(r13d, word[rbx + offsetof(Method, vtable_index)]);
    cmp(r13d, Method::kNoVtableIndex);
    je(through_selectors, T_SHORT);
    mov(ebx, dword[rax + r13 * 4 + sizeof(Class)]);
    enter_method();
    L(through_selectors);
    call(interface_dispatch_);
    enter_method();
  }

  void emit_cached_type_test() {
    Label null, done;
    begin(stubs.cached_type_test);
    test(eax, eax);
    jz(null);
    load_class(rax, rax);
    emit_cache_search(rcx, subtype_test_, [&] { ret(); });
    jump_to_miss(fill_type_cache);
    L(null);
    xor_(ebx, ebx);
    test(r12d, r12d);
    jz(done, T_SHORT);
    inc(dword[r12 + offsetof(ReceiverSlot, null_count)]);
    L(done);
    ret();
  }

  std::vector<std::pair<const uint8_t**, size_t>> entries_;
  const uint8_t* call_java_ = nullptr;
  Label runtime_[static_cast<int>(RuntimeCall::Count)];
  Label linker_, select_and_enter_;
  Label divert_, miss_, interface_dispatch_, subtype_test_;
};

}  // namespace

void generate_stubs() { StubGenerator().generate(); }

}  // namespace ijen

// The choice of template, and the templates for constants, locals and control.
#include "baseline/x64/templates.h"

#include <bit>

#include "base/check.h"
#include "codegen/x64/stubs.h"
#include "runtime/engine.h"
#include "runtime/feedback.h"

namespace ijen {
namespace {

using B = Bytecode;

constexpr Kind kElementKinds[] = {Kind::Int,       Kind::Long, Kind::Float, Kind::Double,
                                  Kind::Reference, Kind::Byte, Kind::Char,  Kind::Short};

uint64_t bits_of_constant(Bytecode bytecode) {
  if (bytecode >= B::dconst_0) return std::bit_cast<uint64_t, double>(distance(B::dconst_0, bytecode));
  if (bytecode >= B::fconst_0) return std::bit_cast<uint32_t, float>(distance(B::fconst_0, bytecode));
  if (bytecode >= B::lconst_0) return distance(B::lconst_0, bytecode);
  return bytecode == B::aconst_null ? 0 : distance(B::iconst_0, bytecode);
}

JumpCondition condition_of(Bytecode bytecode) {
  using enum JumpCondition;
  constexpr JumpCondition kInOrder[] = {Equal, NotEqual, Less, GreaterOrEqual, Greater, LessOrEqual};
  return kInOrder[distance(bytecode >= B::ifnull ? B::ifnull : B::ifeq, bytecode) % 6];
}

}  // namespace

void Templates::emit(Bytecode bytecode) {
  const BytecodeInfo& described = info(bytecode);
  auto within = [bytecode](B first, B last) { return in_range(bytecode, first, last); };
  auto numbered_local = [bytecode](B first) { return distance(first, bytecode) % 4; };

  if (within(B::aconst_null, B::dconst_1)) {
    return stack_.push_constant(kind_of(described.pushes), bits_of_constant(bytecode));
  }
  if (within(B::iload, B::aload)) return load_local(kind_of(described.pushes));
  if (within(B::iload_0, B::aload_3)) return stack_.push_local(kind_of(described.pushes), numbered_local(B::iload_0));
  if (within(B::iaload, B::saload)) return load_element(kElementKinds[distance(B::iaload, bytecode)]);
  if (within(B::istore, B::astore)) return store_local(kind_of(described.pops), local_operand());
  if (within(B::istore_0, B::astore_3)) {
    int index = numbered_local(B::istore_0);
    return store_local(kind_of(described.pops), {VirtualStack::local_address(index), index});
  }
  if (within(B::iastore, B::sastore)) return store_element(kElementKinds[distance(B::iastore, bytecode)]);
  if (within(B::pop, B::swap)) return shuffle(bytecode);
  if (bytecode == B::iinc) return increment_local();
  if (within(B::iadd, B::dcmpg)) return arithmetic(bytecode);
  if (is_conditional_branch(bytecode)) return branch(bytecode);
  if (within(B::ireturn, B::return_)) return return_from_method(bytecode);
  if (within(B::getstatic, B::putfield)) return access_field(bytecode);
  if (is_invoke(bytecode)) return invoke(bytecode);

  switch (bytecode) {
    case B::nop: return;
    case B::bipush:
    case B::sipush: return push_immediate_operand(bytecode);
    case B::ldc:
    case B::ldc_w:
    case B::ldc2_w: return load_constant(bytecode);
    case B::goto_:
    case B::goto_w: settle(); return take_branch(bytecode);
    case B::tableswitch:
    case B::lookupswitch: {
      Reg64 key = stack_.pop(Kind::Int);
      settle();
      return switch_on(key);
    }
    case B::new_: return new_instance();
    case B::newarray:
    case B::anewarray: return new_array(bytecode);
    case B::multianewarray: return new_multi_array();
    case B::arraylength: return array_length();
    case B::athrow:
      stack_.pop_into(Kind::Reference, rsi);
      null_check(rsi);
      return call_runtime_here(RuntimeCall::Throw, StackUse::None);
    case B::checkcast:
    case B:: instanceof: return test_type(bytecode);
    case B::monitorenter:
    case B::monitorexit: return monitor(bytecode);
    default: return ud2();  // Subroutines are inlined when a class is linked.
  }
}

Templates::SlowPath& Templates::slow_path(RuntimeCall call, StackUse use, Argument first, Argument second) {
  return slow_paths_.emplace_back(SlowPath{.call = call, .marker = marker_for(use), .first = first, .second = second});
}

Templates::SlowPath& Templates::entry_slow_path(RuntimeCall call, Argument first) {
  SlowPath& slow = slow_path(call, StackUse::None, first);
  FrameKind kind = method_ != nullptr ? FrameKind::Baseline : FrameKind::Interpreted;
  slow.marker = unoptimized_marker(kind, StackUse::None, uses_locks_, kEntryBci);
  return slow;
}

// A throw empties the operand stack, so nothing needs flushing.
Templates::Label& Templates::thrower(RuntimeCall call, Argument first, Argument second) {
  return slow_path(call, StackUse::None, first, second).entry;
}

void Templates::emit_slow_paths() {
  auto pass = [&](const Reg64& target, Argument argument) {
    if (!argument.is_given) return;
    if (!argument.is_register) return mov(target.cvt32(), argument.value);
    Reg64 source(static_cast<int>(argument.value));
    if (source != target) mov(target, source);
  };
  for (SlowPath& slow : slow_paths_) {
    L(slow.entry);
    pass(rdx, slow.second);  // The first argument never comes from rdx, but the second may come from rsi.
    pass(rsi, slow.first);
    if (slow.shrinks_frame) {
      mov(r12, rsp);
      lea(rsp, ptr[rbp + UnoptimizedFrame::slot_offset(kMaxArgumentSlots + 1)]);
    }
    save_position();
    if (slow.call == RuntimeCall::MonitorEnter) save_stack_position();
    call_runtime(slow.call);
    marker(slow.marker);
    if (slow.call == RuntimeCall::MonitorEnter) restore_position();
    if (slow.shrinks_frame) mov(rsp, r12);
    if (slow.resume.is_bound()) jmp(slow.resume);
  }
}

void Templates::call_runtime_here(RuntimeCall call, StackUse use) {
  save_position();
  call_runtime(call);
  marker(marker_for(use));
}

void Templates::null_check(const Reg64& object) {
  test(object.cvt32(), object.cvt32());
  jz(thrower(RuntimeCall::ThrowNullPointer));
}

Templates::Resolved Templates::resolve(Bytecode bytecode) {
  Resolved entry = known_pool_entry();
  if (entry && (entry->ready & ready_bit(bytecode)) != 0) return entry;
  stack_.flush();
  SlowPath& slow = slow_path(RuntimeCall::Resolve, StackUse::Whole);
  load_pool_entry(bytecode);
  bt(rax, 8 * offsetof(PoolEntry, ready) + std::countr_zero(ready_bit(bytecode)));
  jnc(slow.entry);
  L(slow.resume);
  return std::nullopt;
}

void Templates::test_pool_flag() { bt(rax, 8 * offsetof(PoolEntry, flags)); }

void Templates::load_pool_value(const Reg64& target, const Resolved& entry) {
  entry ? mov(target.cvt32(), entry->value) : mov(target.cvt32(), eax);
}

void Templates::for_each_kind(std::optional<Kind> known, std::initializer_list<Kind> kinds,
                              FunctionRef<void(Kind)> variant) {
  if (known) return variant(*known);
  stack_.flush();
  int depth = stack_.depth();
  for (const Kind* kind = kinds.begin(); kind + 1 != kinds.end(); ++kind) {
    Label other;
    cmp(cl, static_cast<int>(*kind));
    jne(other);
    variant(*kind);
    go_to_next();
    stack_.reset(depth);
    L(other);
  }
  variant(kinds.end()[-1]);
}

void Templates::if_synchronized(FunctionRef<void()> then, FunctionRef<void()> otherwise) {
  if (method_ != nullptr) return method_->is_synchronized() ? then() : otherwise();
  Label plain, done;
  test(byte[method_field(offsetof(Method, flags))], acc::kSynchronized);
  jz(plain);
  then();
  jmp(done);
  L(plain);
  otherwise();
  L(done);
}

void Templates::emit_frame_link() {
  push(rbp);
  mov(rbp, rsp);
  Address method = dword[header_field(offsetof(UnoptimizedFrame, method))];
  method_ != nullptr ? mov(method, low_address(method_)) : mov(method, ebx);
  int count =
      method_ != nullptr ? std::min<int>(method_->argument_slots, kArgumentRegisterCount) : kArgumentRegisterCount;
  // These stores stay inside the red zone, so the stack pointer can move later.
  for (int i = 0; i < count; ++i) mov(qword[VirtualStack::local_address(i)], kArgumentRegisters[i]);
}

void Templates::save_lock_depth() {
  mov(rax, qword[thread_field(offsetof(Thread, lock_top))]);
  sub(rax, qword[thread_field(offsetof(Thread, lock_base))]);
  mov(dword[header_field(offsetof(UnoptimizedFrame, lock_bytes))], eax);
}

void Templates::emit_entry_check(bool is_large_frame) {
  SlowPath& slow = entry_slow_path(RuntimeCall::WarmUp);
  slow.shrinks_frame = is_large_frame;
  poll(slow.entry);
  dec(dword[method_field(offsetof(Method, budget))]);
  js(slow.entry);
  L(slow.resume);
}

void Templates::emit_loop_check() {
  SlowPath& slow = slow_path(RuntimeCall::WarmUp, StackUse::Whole);
  dec(dword[method_field(offsetof(Method, budget))]);
  js(slow.entry);
  L(slow.resume);
}

void Templates::emit_entry_actions() {
  Address receiver = dword[VirtualStack::local_address(0)];
  auto lock_owner = [&] {
    Label known;
    mov(esi, receiver);
    test(byte[method_field(offsetof(Method, flags))], acc::kStatic);
    jz(known, T_SHORT);
    mov(esi, dword[method_field(offsetof(Method, holder))]);
    mov(esi, dword[rsi + offsetof(Class, mirror)]);
    L(known);
    SlowPath& slow = entry_slow_path(RuntimeCall::MonitorEnter, rsi);
    lock_object(rsi, rcx, rdx, slow.entry);
    L(slow.resume);
  };
  auto register_finalizer = [&] {
    if (method_ != nullptr && method_ != object_constructor) return;
    SlowPath& slow = entry_slow_path(RuntimeCall::RegisterFinalizer, rsi);
    mov(rax, reinterpret_cast<uintptr_t>(&object_constructor));
    lea(rbx, ptr[method_field(0)]);
    cmp(rbx, qword[rax]);
    jne(slow.resume, T_SHORT);
    mov(esi, receiver);
    load_class(rax, rsi);
    cmp(byte[rax + offsetof(Class, has_finalizer)], 0);
    jne(slow.entry);
    L(slow.resume);
  };
  if_synchronized(lock_owner, register_finalizer);
}

void Templates::load_constant(Bytecode bytecode) {
  Kind width = bytecode == B::ldc2_w ? Kind::Long : Kind::Int;
  if (std::optional<uint64_t> number = known_number()) return stack_.push_constant(width, *number);
  Resolved entry = resolve(bytecode);
  if (entry && (entry->flags & PoolEntry::kIsClass) != 0) {
    return stack_.push_constant(Kind::Reference, entry->as<Class>()->mirror.bits());
  }
  Reg64 value = stack_.allocate();
  if (entry) {
    load_value(width, value, RegExp(entry->value));
  } else {
    Label cell;
    test_pool_flag();
    mov(eax, eax);
    jnc(cell, T_SHORT);
    add(eax, offsetof(Class, mirror));
    L(cell);
    load_value(width, value, rax);
  }
  stack_.push(width, value);
}

void Templates::load_local(Kind kind) {
  Local local = local_operand();
  if (local.index >= 0) return stack_.push_local(kind, local.index);
  Reg64 value = stack_.allocate();
  mov(value, qword[local.address]);
  stack_.push(kind, value);
}

void Templates::store_local(Kind kind, Local local) {
  stack_.flush_local(local.index);
  stack_.pop_into_slot(kind, local.address);
}

// The whole slot is stored, since a wide load after a narrow store would stall.
void Templates::increment_local() {
  push_immediate_operand(B::iinc);
  Local local = local_operand();
  stack_.flush_local(local.index);
  mov(ecx, dword[local.address]);
  std::optional<int32_t> constant = stack_.pop_small_constant(Kind::Int);
  constant ? add(ecx, *constant) : add(ecx, stack_.pop(Kind::Int).cvt32());
  mov(qword[local.address], rcx);
}

void Templates::shuffle(Bytecode bytecode) {
  if (bytecode <= B::pop2) return stack_.drop(bytecode == B::pop ? 1 : 2);
  if (bytecode == B::swap) return stack_.swap();
  int form = distance(B::dup, bytecode);
  stack_.duplicate(1 + form / 3, form % 3);
}

void Templates::branch(Bytecode bytecode) {
  std::optional<int32_t> constant = info(bytecode).pops.size() == 1 ? 0 : stack_.pop_small_constant(Kind::Int);
  if (constant) {
    cmp(stack_.pop(Kind::Int).cvt32(), *constant);
  } else {
    Reg64 right = stack_.pop(Kind::Int);
    cmp(stack_.pop(Kind::Int).cvt32(), right.cvt32());
  }
  settle();
  Label not_taken;
  jump_if(opposite(condition_of(bytecode)), not_taken, T_SHORT);
  count(offsetof(BranchSlot, taken));
  take_branch(bytecode);
  L(not_taken);
  count(offsetof(BranchSlot, not_taken));
}

void Templates::invoke(Bytecode bytecode) {
  Resolved entry = resolve(bytecode);
  bool is_virtual = bytecode == B::invokevirtual || bytecode == B::invokeinterface;
  if (is_virtual && (!entry || (entry->flags & PoolEntry::kNeedsDispatch) != 0)) {
    load_feedback_slot();
    pass_arguments(bytecode);
    load_pool_value(rbx, entry);
    call_code(entry ? stubs.cached_call : stubs.cached_or_direct_call);
    return take_result(bytecode);
  }
  count(is_virtual ? offsetof(ReceiverSlot, count) : 0);
  if (entry && entry->as<Method>() == object_constructor) return skip_object_constructor();
  pass_arguments(bytecode);
  if (bytecode != B::invokestatic && bytecode != B::invokedynamic) null_check(rsi);
  entry ? load_direct_callee(*entry->as<Method>()) : mov(ebx, eax);
  call(qword[rbx + offsetof(Method, entry)]);
  take_result(bytecode);
}

// Every constructor ends up calling it, and it is empty but for its entry action.
void Templates::skip_object_constructor() {
  stack_.flush();
  Reg64 object = stack_.pop(Kind::Reference);
  SlowPath& slow = slow_path(RuntimeCall::RegisterFinalizer, StackUse::Whole, object);
  load_class(rax, object);
  cmp(byte[rax + offsetof(Class, has_finalizer)], 0);
  jne(slow.entry);
  L(slow.resume);
}

// Leaves the top of the lock stack in rcx, and in edx and the flags the bytes of it that this frame owns.
void Templates::count_locks_held() {
  mov(rcx, qword[thread_field(offsetof(Thread, lock_top))]);
  mov(rdx, rcx);
  sub(rdx, qword[thread_field(offsetof(Thread, lock_base))]);
  sub(edx, dword[header_field(offsetof(UnoptimizedFrame, lock_bytes))]);
}

void Templates::release_method_lock() {
  stack_.flush();
  Label& unbalanced = thrower(RuntimeCall::LeaveLocked);
  auto unlock = [&] {
    count_locks_held();
    cmp(edx, sizeof(LockEntry));
    jne(unbalanced);
    mov(esi, dword[rcx - sizeof(LockEntry)]);
    SlowPath& slow = slow_path(RuntimeCall::MonitorExit, StackUse::Whole, rsi);
    unlock_object(rsi, rcx, rdx, slow.entry);
    L(slow.resume);
  };
  if_synchronized(unlock, [&] {
    count_locks_held();
    jnz(unbalanced);
  });
}

void Templates::return_from_method(Bytecode bytecode) {
  if (uses_locks_) release_method_lock();
  if (bytecode != B::return_) stack_.pop_into(kind_of(info(bytecode).pops), rax);
  auto leave_with = [&](Kind kind) {
    narrow(kind, rax);
    leave();
    ret();
  };
  if (bytecode != B::ireturn) return leave_with(Kind::Void);
  if (method_ != nullptr) return leave_with(method_->result);
  movzx(ecx, byte[method_field(offsetof(Method, result))]);
  for_each_kind(std::nullopt, {Kind::Int, Kind::Boolean, Kind::Char, Kind::Byte, Kind::Short}, leave_with);
}

void Templates::monitor(Bytecode bytecode) {
  bool enters = bytecode == B::monitorenter;
  stack_.flush();
  Reg64 object = stack_.pop(Kind::Reference);
  null_check(object);
  SlowPath& slow = slow_path(enters ? RuntimeCall::MonitorEnter : RuntimeCall::MonitorExit, StackUse::Whole, object);
  if (enters) {
    lock_object(object, rcx, rdx, slow.entry);
  } else {
    count_locks_held();
    jz(slow.entry);  // A caller's lock is not this frame's to release.
    unlock_object(object, rcx, rdx, slow.entry);
  }
  L(slow.resume);
}

}  // namespace ijen

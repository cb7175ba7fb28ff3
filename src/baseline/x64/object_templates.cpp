// The templates for arrays, fields, allocation and type tests.
#include "baseline/x64/templates.h"
#include "codegen/x64/stubs.h"

namespace ijen {

using B = Bytecode;

// Checks the access. The address uses rdx.
Xbyak::RegExp Templates::element_address(Kind kind, const Reg64& array, const Reg64& index) {
  null_check(array);
  mov(edx, dword[object_field(array, kLengthOffset)]);
  cmp(index.cvt32(), edx);
  jae(thrower(RuntimeCall::ThrowOutOfBounds, index, rdx));
  if (size_shift(kind) == 0) return array * 8 + index + kElementsOffset;
  lea(rdx, ptr[object_field(array, kElementsOffset)]);
  return rdx + index * (1 << size_shift(kind));
}

void Templates::load_element(Kind kind) {
  Reg64 index = stack_.pop(Kind::Int);
  Reg64 array = stack_.pop(Kind::Reference);
  load_value(kind, array, element_address(kind, array, index));
  stack_.push(kind, array);
}

void Templates::store_element(Kind kind) {
  Reg64 value = stack_.pop(kind);
  Reg64 index = stack_.pop(Kind::Int);
  Reg64 array = stack_.pop(Kind::Reference);
  RegExp element = element_address(kind, array, index);
  auto load_component = [&] {
    load_class(rbx, array);
    mov(ebx, dword[rbx + offsetof(Class, component)]);
  };
  Label store;
  if (kind == Kind::Reference) {
    test(value.cvt32(), value.cvt32());
    jz(store, T_SHORT);
    load_component();
    load_class(rax, value);
    call_code(stubs.subtype_test);
    test(ebx, ebx);
    jz(thrower(RuntimeCall::ThrowArrayStore, value));
  } else if (kind == Kind::Byte) {
    load_component();
    cmp(byte[rbx + offsetof(Class, kind)], static_cast<int>(Kind::Boolean));
    jne(store, T_SHORT);
    narrow(Kind::Boolean, value);
  }
  L(store);
  store_value(kind, element, value);
  if (kind == Kind::Reference) write_barrier(array, element, rdx);
}

void Templates::array_length() {
  Reg64 array = stack_.pop(Kind::Reference);
  null_check(array);
  mov(array.cvt32(), dword[object_field(array, kLengthOffset)]);
  stack_.push(Kind::Int, array);
}

void Templates::access_field(Bytecode bytecode) {
  using enum Kind;
  Resolved entry = resolve(bytecode);
  std::optional<Kind> known = known_field_kind();
  if (!known) {
    mov(rcx, rax);
    shr(rcx, 8 * offsetof(PoolEntry, kind));
  }
  for_each_kind(known, {Reference, Int, Boolean, Long, Byte, Char, Double, Float, Short},
                [&](Kind kind) { access_field(bytecode, entry, kind); });
}

void Templates::access_field(Bytecode bytecode, const Resolved& entry, Kind kind) {
  bool is_static = bytecode == B::getstatic || bytecode == B::putstatic;
  bool is_load = bytecode == B::getstatic || bytecode == B::getfield;
  Reg64 value = !is_load ? stack_.pop(kind) : is_static ? stack_.allocate() : stack_.pop(Kind::Reference);
  Reg64 object = is_load || is_static ? value : stack_.pop(Kind::Reference);
  if (!entry) mov(edx, eax);
  RegExp field = entry ? RegExp(entry->value) : RegExp(rdx);
  if (!is_static) {
    null_check(object);
    field = object * 8 + field;
  }
  if (is_load) {
    load_value(kind, value, field);
    return stack_.push(kind, value);
  }

  if (kind == Kind::Boolean) narrow(kind, value);
  store_value(kind, field, value);
  if (kind == Kind::Reference) is_static ? mark_card(field, rdx) : write_barrier(object, field, rdx);
  if (entry && (entry->flags & PoolEntry::kVolatile) == 0) return;
  Label done;
  if (!entry) {
    test_pool_flag();
    jnc(done, T_SHORT);
  }
  store_load_fence();
  L(done);
}

void Templates::new_instance() {
  stack_.flush();
  Resolved entry = resolve(B::new_);
  SlowPath& slow = slow_path(RuntimeCall::NewInstance, StackUse::Whole, entry ? Argument(entry->value) : Argument(rbx));
  if (entry) {
    allocate_instance(rax, *entry->as<Class>(), rdx, slow.entry);
  } else {
    mov(ebx, eax);
    mov(edx, dword[rbx + offsetof(Class, instance_bytes)]);
    add(edx, 7);
    shr(edx, 3);
    allocate_words(rax, rdx, slow.entry);
    mov(dword[object_field(rax, 0)], ebx);
  }
  L(slow.resume);
  stack_.push(Kind::Reference, rax);
}

void Templates::new_array(Bytecode bytecode) {
  stack_.flush();
  Resolved component;
  if (bytecode == B::newarray) {
    load_newarray_component();
  } else {
    component = resolve(bytecode);
  }
  load_pool_value(r12, component);
  Reg64 length = stack_.pop(Kind::Int);
  SlowPath& slow = slow_path(RuntimeCall::NewObjectArray, StackUse::Whole, r12, length);
  mov(ebx, dword[r12 + offsetof(Class, array_class)]);
  test(ebx, ebx);
  jz(slow.entry);
  // A negative length is at least 2 GB here, which no buffer has.
  movzx(ecx, byte[rbx + offsetof(Class, element_shift)]);
  mov(edx, length.cvt32());
  shl(rdx, cl);
  add(rdx, kElementsOffset + 7);
  shr(rdx, 3);
  allocate_words(rax, rdx, slow.entry);
  mov(dword[object_field(rax, 0)], ebx);
  mov(dword[object_field(rax, kLengthOffset)], length.cvt32());
  L(slow.resume);
  stack_.push(Kind::Reference, rax);
}

void Templates::new_multi_array() {
  stack_.flush();
  load_pool_value(rsi, resolve(B::multianewarray));
  lea(rdx, ptr[stack_.address(stack_.depth() - 1)]);
  call_runtime_here(RuntimeCall::NewMultiArrayInFrame, StackUse::Whole);
  drop_dimensions();
  stack_.push(Kind::Reference, rax);
}

void Templates::test_type(Bytecode bytecode) {
  // JVMS 6.5 tests for null before it resolves the class, so a class that cannot be loaded may go unnoticed.
  Label resolved;
  Resolved entry = known_pool_entry();
  if (!entry || (entry->ready & PoolEntry::kResolved) == 0) {
    stack_.flush();
    cmp(dword[stack_.address(stack_.depth() - 1)], 0);
    je(resolved);
    entry = resolve(bytecode);
  }
  L(resolved);
  load_pool_value(rdx, entry);
  load_feedback_slot();
  Reg64 object = stack_.pop(Kind::Reference);
  mov(eax, object.cvt32());
  mov(ebx, edx);
  call_code(stubs.cached_type_test);
  if (bytecode == B:: instanceof) return stack_.push(Kind::Int, rbx);
  cmp(object.cvt32(), 1);
  adc(ebx, 0);  // Null passes.
  jz(thrower(RuntimeCall::ThrowClassCast, object, rdx));
  stack_.push(Kind::Reference, object);
}

}  // namespace ijen

#include "codegen/x64/macro_assembler.h"

#include "codegen/x64/stubs.h"
#include "runtime/dispatch.h"
#include "runtime/frame.h"

namespace ijen {
namespace {

constexpr size_t kBufferTop = offsetof(Thread, buffer) + offsetof(AllocationBuffer, top);
constexpr size_t kBufferEnd = offsetof(Thread, buffer) + offsetof(AllocationBuffer, end);
constexpr size_t kStackTop = offsetof(Thread, object_stack) + offsetof(AllocationBuffer, top);
constexpr size_t kStackEnd = offsetof(Thread, object_stack) + offsetof(AllocationBuffer, end);

}  // namespace

Xbyak::RegExp MacroAssembler::absolute(const void* low_address) { return {reinterpret_cast<size_t>(low_address)}; }

Xbyak::RegExp MacroAssembler::thread_argument(int slot) {
  return thread_field(offsetof(Thread, arguments) + slot * sizeof(Value));
}

void MacroAssembler::call_runtime(RuntimeCall call) { call_code(stubs.runtime[static_cast<int>(call)]); }
void MacroAssembler::call_runtime_saving(RuntimeCall call) { call_code(stubs.saving[static_cast<int>(call)]); }

void MacroAssembler::call_leaf(const void* function) {
  mov(rax, reinterpret_cast<uintptr_t>(function));
  call(rax);
}

void MacroAssembler::marker(uint32_t value) {
  db(kMarkerOpcode);
  dd(value);
}

void MacroAssembler::poll(Label& slow) {
  cmp(rsp, qword[thread_field(offsetof(Thread, stack_limit))]);
  jbe(slow);
}

void MacroAssembler::load_value(Kind kind, const Reg64& value, const RegExp& from) {
  switch (kind) {
    case Kind::Boolean: return movzx(value.cvt32(), byte[from]);
    case Kind::Byte: return movsx(value.cvt32(), byte[from]);
    case Kind::Char: return movzx(value.cvt32(), word[from]);
    case Kind::Short: return movsx(value.cvt32(), word[from]);
    case Kind::Long:
    case Kind::Double: return mov(value, qword[from]);
    default: return mov(value.cvt32(), dword[from]);
  }
}

void MacroAssembler::store_value(Kind kind, const RegExp& to, const Reg64& value) {
  switch (size_shift(kind)) {
    case 0: return mov(byte[to], value.cvt8());
    case 1: return mov(word[to], value.cvt16());
    case 2: return mov(dword[to], value.cvt32());
    default: return mov(qword[to], value);
  }
}

void MacroAssembler::load_class(const Reg64& type, const Reg64& object) {
  mov(type.cvt32(), dword[object_field(object, 0)]);
  and_(type.cvt32(), header::kClassMask);
}

void MacroAssembler::write_barrier(const Reg64& object, const RegExp& slot, const Reg64& temporary) {
  Label young;
  cmp(object.cvt32(), static_cast<uint32_t>(young_boundary >> 3));
  jae(young, T_SHORT);
  mark_card(slot, temporary);
  L(young);
}

void MacroAssembler::mark_card(const RegExp& slot, const Reg64& temporary) {
  // A constant address is in the fixed space, whose cards are all read.
  if (slot.getBase().isNone() && slot.getIndex().isNone()) {
    return mov(byte[RegExp(address_map::kCardTable + (slot.getDisp() >> kCardShift))], kDirtyCard);
  }
  // Looking first keeps the table's lines shared among processors that store into neighbouring objects.
  auto make_dirty = [&] {
    Label dirty;
    cmp(byte[temporary + address_map::kCardTable], kDirtyCard);
    je(dirty, T_SHORT);
    mov(byte[temporary + address_map::kCardTable], kDirtyCard);
    L(dirty);
  };
  lea(temporary, ptr[slot]);
  shr(temporary, kCardShift);
  make_dirty();
  shr(temporary.cvt32(), kStripeShift - kCardShift);
  make_dirty();
}

// Cheaper than mfence. The word is below the stack pointer so that nothing waits for it.
void MacroAssembler::store_load_fence() {
  lock();
  add(dword[rsp - 64], 0);
}

void MacroAssembler::allocate_words(const Reg64& result, const Reg64& temporary, Label& slow) {
  mov(result, qword[thread_field(kBufferTop)]);
  add(temporary, result);
  move_buffer_top(temporary, slow);
}

void MacroAssembler::allocate_words(const Reg64& result, size_t words, const Reg64& temporary, Label& slow) {
  mov(result, qword[thread_field(kBufferTop)]);
  lea(temporary, ptr[result + words]);
  move_buffer_top(temporary, slow);
}

void MacroAssembler::move_buffer_top(const Reg64& top, Label& slow) {
  cmp(top, qword[thread_field(kBufferEnd)]);
  ja(slow);
  mov(qword[thread_field(kBufferTop)], top);
  prefetchw(ptr[object_field(top, kAllocationPrefetchBytes)]);
}

void MacroAssembler::allocate_instance(const Reg64& result, const Class& type, const Reg64& temporary, Label& slow) {
  allocate_words(result, align_up(type.instance_bytes, 8) / 8, temporary, slow);
  mov(dword[object_field(result, 0)], low_address(&type));
}

void MacroAssembler::allocate_array(const Reg64& result, const Class& type, const Reg64& length, const Reg64& temporary,
                                    Label& slow) {
  // A negative length is at least 2 GB here, which no buffer has.
  lea(temporary, ptr[length * (1 << type.element_shift) + kElementsOffset + 7]);
  shr(temporary, 3);
  allocate_words(result, temporary, slow);
  mov(dword[object_field(result, 0)], low_address(&type));
  mov(dword[object_field(result, kLengthOffset)], length.cvt32());
}

void MacroAssembler::allocate_on_stack(const Reg64& result, size_t bytes, const Reg64& temporary, Label& slow) {
  mov(result, qword[thread_field(kStackTop)]);
  lea(temporary, ptr[result + bytes / 8]);
  cmp(temporary, qword[thread_field(kStackEnd)]);
  ja(slow);
  mov(qword[thread_field(kStackTop)], temporary);
}

void MacroAssembler::release_from_stack(const Reg64& object, size_t bytes, const Reg64& temporary) {
  Label buried;
  lea(temporary, ptr[object + bytes / 8]);
  cmp(temporary, qword[thread_field(kStackTop)]);
  jne(buried, T_SHORT);
  mov(qword[thread_field(kStackTop)], object);
  L(buried);
}

void MacroAssembler::lock_object(const Reg64& object, const Reg64& temporary, const Reg64& temporary2, Label& slow) {
  const Reg64& top = temporary;
  const Reg64& entry = temporary2;
  Label first, push;
  mov(top, qword[thread_field(offsetof(Thread, lock_top))]);
  add(top, sizeof(LockEntry));
  cmp(top, qword[thread_field(offsetof(Thread, lock_end))]);
  jae(slow);
  mov(eax, dword[object_field(object, 0)]);
  test(al, header::kLockMask);
  jz(first, T_SHORT);
  cmp(object.cvt32(), dword[top - 2 * sizeof(LockEntry)]);
  jne(slow);
  mov(entry.cvt32(), object.cvt32());
  bts(entry, 8 * offsetof(LockEntry, nested));
  jmp(push, T_SHORT);
  L(first);
  lea(entry.cvt32(), ptr[rax + header::kThinLocked]);
  lock();
  cmpxchg(dword[object_field(object, 0)], entry.cvt32());
  jne(slow);
  mov(entry.cvt32(), object.cvt32());
  L(push);
  mov(qword[top - sizeof(LockEntry)], entry);
  mov(qword[thread_field(offsetof(Thread, lock_top))], top);
}

void MacroAssembler::unlock_object(const Reg64& object, const Reg64& temporary, const Reg64& temporary2, Label& slow) {
  const Reg64& top = temporary;
  Label pop;
  mov(top, qword[thread_field(offsetof(Thread, lock_top))]);
  sub(top, sizeof(LockEntry));
  cmp(object.cvt32(), dword[top]);
  jne(slow);
  cmp(dword[top + offsetof(LockEntry, nested)], 0);
  jne(pop, T_SHORT);
  mov(eax, dword[object_field(object, 0)]);
  test(al, header::kInflated);
  jnz(slow);
  lea(temporary2.cvt32(), ptr[rax - header::kThinLocked]);
  lock();
  cmpxchg(dword[object_field(object, 0)], temporary2.cvt32());
  jne(slow);
  L(pop);
  mov(qword[thread_field(offsetof(Thread, lock_top))], top);
}

void MacroAssembler::probe_supertype(const Class& super) {
  Label slow, yes;
  probe_selectors(low_address(&super), slow);
  jmp(yes, T_SHORT);
  L(slow);
  mov(ebx, low_address(&super));
  call_code(stubs.subtype_test);
  L(yes);
  test(ebx, ebx);
}

void MacroAssembler::select_method(const Method& resolved) {
  if (resolved.vtable_index != Method::kNoVtableIndex) {
    return mov(ebx, dword[rax + sizeof(Class) + 4 * resolved.vtable_index]);
  }
  Label slow, done;
  probe_selectors(low_address(&resolved), slow);
  jmp(done, T_SHORT);
  L(slow);
  mov(ebx, low_address(&resolved));
  call_code(stubs.interface_dispatch);
  L(done);
}

// The mask is read before the address. Tables only grow, so an old mask stays inside a new table, and an entry is
// trusted only if it has the key.
void MacroAssembler::probe_selectors(uint32_t key, Label& miss) {
  mov(ebx, dword[rax + offsetof(Class, selectors) + 4]);
  and_(ebx, selector_hash(key));
  add(ebx, dword[rax + offsetof(Class, selectors)]);
  cmp(dword[rbx], key);
  jne(miss, T_SHORT);
  mov(ebx, dword[rbx + 4]);
}

void MacroAssembler::divide(Kind kind, const Reg64& divisor) {
  int bits = kind == Kind::Long ? 64 : 32;
  Label ordinary, done;
  // The processor traps on the smallest value divided by -1.
  cmp(divisor.changeBit(bits), -1);
  jne(ordinary, T_SHORT);
  neg(rax.changeBit(bits));
  xor_(edx, edx);
  jmp(done, T_SHORT);
  L(ordinary);
  kind == Kind::Long ? cqo() : cdq();
  idiv(divisor.changeBit(bits));
  L(done);
}

void MacroAssembler::truncate(Kind from, Kind to, const Reg64& result, const Xmm& value) {
  Xbyak::Reg32e number(result.getIdx(), to == Kind::Long ? 64 : 32);
  bool single = from == Kind::Float;
  Label is_number, done;
  single ? cvttss2si(number, value) : cvttsd2si(number, value);
  cmp(number, 1);  // Overflows only for the smallest value, which also stands for "out of range".
  jno(done, T_SHORT);
  single ? ucomiss(value, value) : ucomisd(value, value);
  jnp(is_number, T_SHORT);
  xor_(result.cvt32(), result.cvt32());
  jmp(done, T_SHORT);
  L(is_number);
  single ? movmskps(result.cvt32(), value) : movmskpd(result.cvt32(), value);
  and_(result.cvt32(), 1);
  dec(number);  // Zero if negative, all ones if not; flipping the top bit gives the two limits.
  btc(number, number.getBit() - 1);
  L(done);
}

}  // namespace ijen

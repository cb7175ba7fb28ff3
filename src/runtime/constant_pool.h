#pragma once

#include <atomic>
#include <bit>

#include "classfile/bytecodes.h"
#include "runtime/method.h"

namespace ijen {

// A resolved constant, as generated code reads it. It changes in one 64-bit store.
struct PoolEntry {
  // Bits of `ready`: the instructions that may use the entry with no further check. Two instructions can name one
  // constant and differ in what they must check, such as finished initialization or the right to write a final.
  static constexpr uint8_t kGetStatic = 1, kPutStatic = 2, kGetField = 4, kPutField = 8;
  static constexpr uint8_t kVirtual = 1, kSpecial = 2, kStatic = 4, kInterface = 8, kDynamic = 16;
  static constexpr uint8_t kResolved = 1, kNew = 2;  // kNew: initialized, and neither abstract nor an interface.
  // Bits of `flags`.
  static constexpr uint8_t kVolatile = 1, kNeedsDispatch = 1, kIsClass = 1;

  // Class: the Class. Field: its offset, or its address if static. Method: the resolved Method (for invokespecial, the
  // selected one). Any other constant: the address of a cell that holds it, a root if it is a reference.
  uint32_t value = 0;
  uint8_t ready = 0;
  Kind kind = Kind::Boolean;   // Of the field, the method's result or the constant.
  uint8_t argument_slots = 0;  // Of a method, with the receiver.
  uint8_t flags = 0;

  template <class T>
  T* as() const {
    return from_low_address<T>(value);
  }
};

constexpr uint8_t ready_bit(Bytecode bytecode) {
  if (in_range(bytecode, Bytecode::getstatic, Bytecode::putfield)) return 1 << distance(Bytecode::getstatic, bytecode);
  if (is_invoke(bytecode)) return 1 << distance(Bytecode::invokevirtual, bytecode);
  return bytecode == Bytecode::new_ ? PoolEntry::kNew : PoolEntry::kResolved;
}

class PoolSlot {
 public:
  PoolEntry load() const { return std::bit_cast<PoolEntry>(bits_.load(std::memory_order_acquire)); }
  void store(PoolEntry entry) { bits_.store(std::bit_cast<uint64_t>(entry), std::memory_order_release); }

 private:
  std::atomic<uint64_t> bits_;
};

inline PoolSlot& pool_slot(const Class& holder, Instruction instruction) {
  bool dynamic = instruction.raw_bytecode() == Bytecode::invokedynamic;
  return holder.pool.get()[dynamic ? holder.file->slot_count + instruction.dynamic_site() : instruction.pool_index()];
}

size_t pool_bytes(const ClassFile& file);
void place_pool(Class& version, Class& type, void* memory);  // It is zeroed, and has that many.
void create_pool(Class& version, Class& type);
// Gives a constant of a class that the VM made its value, before any code can load it.
void preset_constant(Class& holder, PoolIndex index, Ref value);
void preset_class(Class& holder, PoolIndex index, Class& type);

// Resolves, checks and initializes what the instruction needs, and returns the entry to use. The slot's ready bit is
// set only if the answer holds for every such instruction on every thread from now on.
Result<PoolEntry> resolve_instruction(Thread& thread, Method& method, int bci);

Result<Class*> resolve_class(Thread& thread, Class& holder, PoolIndex index);
Class* class_if_resolved(const Class& holder, PoolIndex index);
std::string describe_resolution_error(const Class& holder, PoolIndex index);  // As its toString, or "" if none stuck.
Result<Ref> resolve_boxed_constant(Thread& thread, Class& holder, PoolIndex index);  // Any loadable constant.
// The field that a Fieldref has been resolved to, or null. Never collects.
Field* field_if_resolved(const Class& holder, PoolIndex index);
// The class that is being initialized, if that is all that keeps the instruction from being ready: its initializing
// thread may use the entry as it is. Never collects.
Class* awaited_class(const Method& method, Instruction instruction);
// Whether the bytecode of a final field's class can change it after its initializer, as old class files may.
// Never collects.
bool is_written_outside_initializer(Field& field);

}  // namespace ijen

#include "classfile/bytecodes.h"

namespace ijen {

using enum Bytecode;

namespace {

constexpr BytecodeTraits derive_traits(Bytecode operation) {
  const BytecodeInfo& row = info(operation);
  BytecodeTraits derived{
      static_cast<uint8_t>(row.length), -1, Kind::Void, 0, Kind::Void, -1, true, BytecodeTraits::kNever};
  if (row.pops != "?" && row.pushes != "?") {
    derived.pops = 0;
    for (char letter : row.pops) derived.pops += letter == 'J' || letter == 'D' ? 2 : 1;
    if (!row.pushes.empty()) derived.result = kind_of(row.pushes);
    derived.pushes = slots_of(derived.result);
  }
  if (in_range(operation, iload, aload_3)) derived.local_kind = derived.result;
  if (in_range(operation, istore, astore_3)) derived.local_kind = kind_of(row.pops);
  if (in_range(operation, iload_0, aload_3)) derived.implicit_local = distance(iload_0, operation) & 3;
  if (in_range(operation, istore_0, astore_3)) derived.implicit_local = distance(istore_0, operation) & 3;
  derived.falls_through = !in_range(operation, goto_, return_) && operation != athrow && operation < goto_w;
  if (in_range(operation, ifeq, jsr) || operation >= ifnull) derived.jumps = BytecodeTraits::kToTarget;
  if (operation == tableswitch || operation == lookupswitch) derived.jumps = BytecodeTraits::kToCases;
  return derived;
}

}  // namespace

constinit const BytecodeTraitsTable kBytecodeTraits = [] {
  BytecodeTraitsTable table{};
  for (int opcode = 0; opcode < kBytecodeCount; ++opcode)
    table.rows[opcode] = derive_traits(static_cast<Bytecode>(opcode));
  return table;
}();

int Instruction::variable_length() const {
  if (is_wide()) return bytecode() == iinc ? 6 : 4;
  int operands = static_cast<int>(switch_operands() - bytes());
  return operands + (raw_bytecode() == tableswitch ? 12 + 4 * case_count() : 8 + 8 * case_count());
}

int Instruction::case_count() const {
  const uint8_t* operands = switch_operands();
  return raw_bytecode() == tableswitch ? read_s32(operands + 8) - read_s32(operands + 4) + 1 : read_s32(operands + 4);
}

int32_t Instruction::case_key(int index) const {
  const uint8_t* operands = switch_operands();
  return raw_bytecode() == tableswitch ? read_s32(operands + 4) + index : read_s32(operands + 8 + 8 * index);
}

// Offsets are added without a sign, since those of unverified code may overflow.
int Instruction::case_target(int index) const {
  return static_cast<int>(bci_ + read_u32(switch_operands() + 12 + (raw_bytecode() == tableswitch ? 4 : 8) * index));
}

int Instruction::default_target() const { return static_cast<int>(bci_ + read_u32(switch_operands())); }

int checked_variable_length(Bytes code, int bci) {
  if (code[bci] >= kBytecodeCount) return 0;
  auto operation = static_cast<Bytecode>(code[bci]);
  auto size = static_cast<int64_t>(code.size());
  int64_t length = 0;
  if (operation == wide) {
    if (bci + 1 >= size) return 0;
    auto widened = static_cast<Bytecode>(code[bci + 1]);
    bool has_local = in_range(widened, iload, aload) || in_range(widened, istore, astore) || widened == ret;
    length = widened == iinc ? 6 : has_local ? 4 : 0;
  } else {
    int operands = (bci + 4) & ~3;
    bool is_table = operation == tableswitch;
    int header = is_table ? 12 : 8;
    if (operands + header > size) return 0;
    int64_t count = read_s32(&code[operands + 4]);
    if (is_table) count = read_s32(&code[operands + 8]) - count + 1;
    if (count < (is_table ? 1 : 0)) return 0;
    length = operands - bci + header + count * (is_table ? 4 : 8);
  }
  return bci + length <= size ? static_cast<int>(length) : 0;
}

Kind newarray_kind(uint8_t type_code) {
  static constexpr Kind kKinds[] = {Kind::Boolean, Kind::Char,  Kind::Float, Kind::Double,
                                    Kind::Byte,    Kind::Short, Kind::Int,   Kind::Long};
  return kKinds[type_code - 4];
}

}  // namespace ijen

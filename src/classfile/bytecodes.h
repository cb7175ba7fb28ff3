#pragma once

#include <cstdint>
#include <string_view>

#include "classfile/class_file.h"
#include "classfile/descriptor.h"

// In opcode order: name, length (0 if it varies), the kinds popped, the kinds pushed ("?" if operands decide).
// clang-format off
#define IJEN_BYTECODES(X) \
  X(nop, 1, "", "") X(aconst_null, 1, "", "L") X(iconst_m1, 1, "", "I") X(iconst_0, 1, "", "I") \
  X(iconst_1, 1, "", "I") X(iconst_2, 1, "", "I") X(iconst_3, 1, "", "I") X(iconst_4, 1, "", "I") \
  X(iconst_5, 1, "", "I") X(lconst_0, 1, "", "J") X(lconst_1, 1, "", "J") X(fconst_0, 1, "", "F") \
  X(fconst_1, 1, "", "F") X(fconst_2, 1, "", "F") X(dconst_0, 1, "", "D") X(dconst_1, 1, "", "D") \
  X(bipush, 2, "", "I") X(sipush, 3, "", "I") X(ldc, 2, "", "?") X(ldc_w, 3, "", "?") \
  X(ldc2_w, 3, "", "?") X(iload, 2, "", "I") X(lload, 2, "", "J") X(fload, 2, "", "F") \
  X(dload, 2, "", "D") X(aload, 2, "", "L") X(iload_0, 1, "", "I") X(iload_1, 1, "", "I") \
  X(iload_2, 1, "", "I") X(iload_3, 1, "", "I") X(lload_0, 1, "", "J") X(lload_1, 1, "", "J") \
  X(lload_2, 1, "", "J") X(lload_3, 1, "", "J") X(fload_0, 1, "", "F") X(fload_1, 1, "", "F") \
  X(fload_2, 1, "", "F") X(fload_3, 1, "", "F") X(dload_0, 1, "", "D") X(dload_1, 1, "", "D") \
  X(dload_2, 1, "", "D") X(dload_3, 1, "", "D") X(aload_0, 1, "", "L") X(aload_1, 1, "", "L") \
  X(aload_2, 1, "", "L") X(aload_3, 1, "", "L") X(iaload, 1, "LI", "I") X(laload, 1, "LI", "J") \
  X(faload, 1, "LI", "F") X(daload, 1, "LI", "D") X(aaload, 1, "LI", "L") X(baload, 1, "LI", "I") \
  X(caload, 1, "LI", "I") X(saload, 1, "LI", "I") X(istore, 2, "I", "") X(lstore, 2, "J", "") \
  X(fstore, 2, "F", "") X(dstore, 2, "D", "") X(astore, 2, "L", "") X(istore_0, 1, "I", "") \
  X(istore_1, 1, "I", "") X(istore_2, 1, "I", "") X(istore_3, 1, "I", "") X(lstore_0, 1, "J", "") \
  X(lstore_1, 1, "J", "") X(lstore_2, 1, "J", "") X(lstore_3, 1, "J", "") X(fstore_0, 1, "F", "") \
  X(fstore_1, 1, "F", "") X(fstore_2, 1, "F", "") X(fstore_3, 1, "F", "") X(dstore_0, 1, "D", "") \
  X(dstore_1, 1, "D", "") X(dstore_2, 1, "D", "") X(dstore_3, 1, "D", "") X(astore_0, 1, "L", "") \
  X(astore_1, 1, "L", "") X(astore_2, 1, "L", "") X(astore_3, 1, "L", "") X(iastore, 1, "LII", "") \
  X(lastore, 1, "LIJ", "") X(fastore, 1, "LIF", "") X(dastore, 1, "LID", "") X(aastore, 1, "LIL", "") \
  X(bastore, 1, "LII", "") X(castore, 1, "LII", "") X(sastore, 1, "LII", "") X(pop, 1, "?", "?") \
  X(pop2, 1, "?", "?") X(dup, 1, "?", "?") X(dup_x1, 1, "?", "?") X(dup_x2, 1, "?", "?") \
  X(dup2, 1, "?", "?") X(dup2_x1, 1, "?", "?") X(dup2_x2, 1, "?", "?") X(swap, 1, "?", "?") \
  X(iadd, 1, "II", "I") X(ladd, 1, "JJ", "J") X(fadd, 1, "FF", "F") X(dadd, 1, "DD", "D") \
  X(isub, 1, "II", "I") X(lsub, 1, "JJ", "J") X(fsub, 1, "FF", "F") X(dsub, 1, "DD", "D") \
  X(imul, 1, "II", "I") X(lmul, 1, "JJ", "J") X(fmul, 1, "FF", "F") X(dmul, 1, "DD", "D") \
  X(idiv, 1, "II", "I") X(ldiv, 1, "JJ", "J") X(fdiv, 1, "FF", "F") X(ddiv, 1, "DD", "D") \
  X(irem, 1, "II", "I") X(lrem, 1, "JJ", "J") X(frem, 1, "FF", "F") X(drem, 1, "DD", "D") \
  X(ineg, 1, "I", "I") X(lneg, 1, "J", "J") X(fneg, 1, "F", "F") X(dneg, 1, "D", "D") \
  X(ishl, 1, "II", "I") X(lshl, 1, "JI", "J") X(ishr, 1, "II", "I") X(lshr, 1, "JI", "J") \
  X(iushr, 1, "II", "I") X(lushr, 1, "JI", "J") X(iand, 1, "II", "I") X(land, 1, "JJ", "J") \
  X(ior, 1, "II", "I") X(lor, 1, "JJ", "J") X(ixor, 1, "II", "I") X(lxor, 1, "JJ", "J") \
  X(iinc, 3, "", "") X(i2l, 1, "I", "J") X(i2f, 1, "I", "F") X(i2d, 1, "I", "D") \
  X(l2i, 1, "J", "I") X(l2f, 1, "J", "F") X(l2d, 1, "J", "D") X(f2i, 1, "F", "I") \
  X(f2l, 1, "F", "J") X(f2d, 1, "F", "D") X(d2i, 1, "D", "I") X(d2l, 1, "D", "J") \
  X(d2f, 1, "D", "F") X(i2b, 1, "I", "I") X(i2c, 1, "I", "I") X(i2s, 1, "I", "I") \
  X(lcmp, 1, "JJ", "I") X(fcmpl, 1, "FF", "I") X(fcmpg, 1, "FF", "I") X(dcmpl, 1, "DD", "I") \
  X(dcmpg, 1, "DD", "I") X(ifeq, 3, "I", "") X(ifne, 3, "I", "") X(iflt, 3, "I", "") \
  X(ifge, 3, "I", "") X(ifgt, 3, "I", "") X(ifle, 3, "I", "") X(if_icmpeq, 3, "II", "") \
  X(if_icmpne, 3, "II", "") X(if_icmplt, 3, "II", "") X(if_icmpge, 3, "II", "") X(if_icmpgt, 3, "II", "") \
  X(if_icmple, 3, "II", "") X(if_acmpeq, 3, "LL", "") X(if_acmpne, 3, "LL", "") X(goto_, 3, "", "") \
  X(jsr, 3, "", "I") X(ret, 2, "", "") X(tableswitch, 0, "I", "") X(lookupswitch, 0, "I", "") \
  X(ireturn, 1, "I", "") X(lreturn, 1, "J", "") X(freturn, 1, "F", "") X(dreturn, 1, "D", "") \
  X(areturn, 1, "L", "") X(return_, 1, "", "") X(getstatic, 3, "?", "?") X(putstatic, 3, "?", "?") \
  X(getfield, 3, "?", "?") X(putfield, 3, "?", "?") X(invokevirtual, 3, "?", "?") X(invokespecial, 3, "?", "?") \
  X(invokestatic, 3, "?", "?") X(invokeinterface, 5, "?", "?") X(invokedynamic, 5, "?", "?") X(new_, 3, "", "L") \
  X(newarray, 2, "I", "L") X(anewarray, 3, "I", "L") X(arraylength, 1, "L", "I") X(athrow, 1, "L", "") \
  X(checkcast, 3, "L", "L") X(instanceof, 3, "L", "I") X(monitorenter, 1, "L", "") X(monitorexit, 1, "L", "") \
  X(wide, 0, "?", "?") X(multianewarray, 4, "?", "L") X(ifnull, 3, "L", "") X(ifnonnull, 3, "L", "") \
  X(goto_w, 5, "", "") X(jsr_w, 5, "", "I")
// clang-format on

namespace ijen {

enum class Bytecode : uint8_t {
#define IJEN_ENUMERATE(name, length, pops, pushes) name,
  IJEN_BYTECODES(IJEN_ENUMERATE)
#undef IJEN_ENUMERATE
};

struct BytecodeInfo {
  std::string_view name;
  int length;
  std::string_view pops, pushes;
};

inline constexpr BytecodeInfo kBytecodes[] = {
#define IJEN_DESCRIBE(name, length, pops, pushes) {#name, length, pops, pushes},
    IJEN_BYTECODES(IJEN_DESCRIBE)
#undef IJEN_DESCRIBE
};
constexpr int kBytecodeCount = 202;

constexpr const BytecodeInfo& info(Bytecode bytecode) { return kBytecodes[static_cast<int>(bytecode)]; }
constexpr bool in_range(Bytecode bytecode, Bytecode first, Bytecode last) {
  return first <= bytecode && bytecode <= last;
}
constexpr int distance(Bytecode from, Bytecode to) { return static_cast<int>(to) - static_cast<int>(from); }
constexpr bool is_invoke(Bytecode b) { return in_range(b, Bytecode::invokevirtual, Bytecode::invokedynamic); }
constexpr bool is_conditional_branch(Bytecode b) {
  return in_range(b, Bytecode::ifeq, Bytecode::if_acmpne) || b == Bytecode::ifnull || b == Bytecode::ifnonnull;
}

// What passes over whole methods ask of every instruction. Looking it up costs less than the mispredicted branches of
// working it out. There is a row for every byte.
struct alignas(8) BytecodeTraits {
  enum Jumps : uint8_t { kNever, kToTarget, kToCases };

  uint8_t length;         // Zero if it varies or the byte is no opcode.
  int8_t pops;            // In slots; negative if the operands decide the effect, or if it only rearranges the stack.
  Kind result;            // Otherwise, what it pushes, or Void.
  uint8_t pushes;         // The slots of `result`.
  Kind local_kind;        // Of a load or a store; else Void.
  int8_t implicit_local;  // Of the _0 to _3 forms; else negative.
  bool falls_through;
  Jumps jumps;
};
struct BytecodeTraitsTable {
  BytecodeTraits rows[256];
};
[[gnu::visibility("hidden")]] extern const BytecodeTraitsTable kBytecodeTraits;
inline const BytecodeTraits& traits(Bytecode bytecode) { return kBytecodeTraits.rows[static_cast<int>(bytecode)]; }

// One instruction of well-formed code.
class Instruction {
 public:
  Instruction(Bytes code, int bci) : code_(code.data()), bci_(bci) {}

  int bci() const { return bci_; }
  const uint8_t* bytes() const { return code_ + bci_; }
  Bytecode raw_bytecode() const { return static_cast<Bytecode>(bytes()[0]); }
  bool is_wide() const { return raw_bytecode() == Bytecode::wide; }
  Bytecode bytecode() const { return static_cast<Bytecode>(bytes()[is_wide() ? 1 : 0]); }  // Looks through `wide`.
  int length() const {
    int fixed = traits(raw_bytecode()).length;
    return fixed != 0 ? fixed : variable_length();
  }
  int next_bci() const { return bci_ + length(); }

  // Of any load, store, iinc or ret, the _0 to _3 forms too.
  int local() const {
    int implicit = traits(raw_bytecode()).implicit_local;
    return implicit >= 0 ? implicit : is_wide() ? read_u16(bytes() + 2) : bytes()[1];
  }
  int increment() const { return is_wide() ? read_s16(bytes() + 4) : static_cast<int8_t>(bytes()[2]); }  // Of iinc.
  PoolIndex pool_index() const { return raw_bytecode() == Bytecode::ldc ? bytes()[1] : read_u16(bytes() + 1); }
  uint16_t dynamic_site() const { return read_u16(bytes() + 3); }
  // Of a branch, goto or jsr.
  int target() const {
    return bci_ + (raw_bytecode() >= Bytecode::goto_w ? read_s32(bytes() + 1) : read_s16(bytes() + 1));
  }
  bool falls_through() const { return traits(bytecode()).falls_through; }  // A jsr does not.

  // Of either switch. Keys ascend.
  int case_count() const;
  int32_t case_key(int index) const;
  int case_target(int index) const;
  int default_target() const;

 private:
  int variable_length() const;
  const uint8_t* switch_operands() const { return code_ + ((bci_ + 4) & ~3); }

  const uint8_t* code_;
  int bci_;
};

int checked_variable_length(Bytes code, int bci);
// The length of the instruction at `bci` in code that may be malformed: zero if it is illegal or does not fit.
inline int checked_length(Bytes code, int bci) {
  int fixed = kBytecodeTraits.rows[code[bci]].length;
  if (fixed == 0) return checked_variable_length(code, bci);
  return static_cast<size_t>(bci) + fixed <= code.size() ? fixed : 0;
}

Kind newarray_kind(uint8_t type_code);

}  // namespace ijen

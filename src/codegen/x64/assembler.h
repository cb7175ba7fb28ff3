#pragma once

#include <xbyak/xbyak.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace ijen {

// In the order of their encodings, so that a condition and its opposite differ in the low bit.
enum class JumpCondition : uint8_t {
  Overflow,
  NoOverflow,
  Below,
  AboveOrEqual,
  Equal,
  NotEqual,
  BelowOrEqual,
  Above,
  Sign,
  NoSign,
  Parity,
  NoParity,
  Less,
  GreaterOrEqual,
  LessOrEqual,
  Greater,
};

constexpr JumpCondition opposite(JumpCondition condition) {
  return static_cast<JumpCondition>(static_cast<uint8_t>(condition) ^ 1);
}

// Xbyak's instructions with cheaper labels: Xbyak's own cost three heap allocations each, and most instructions of
// compiled code have one. Code is assembled in private memory and moved by install(), so it refers to itself only
// relatively.
class Assembler : public Xbyak::CodeGenerator {
 public:
  using Address = Xbyak::Address;
  using Reg32 = Xbyak::Reg32;
  using Reg64 = Xbyak::Reg64;
  using RegExp = Xbyak::RegExp;
  using Xmm = Xbyak::Xmm;

  // Plain data that may be moved. Until it is bound, its uses form chains through their own displacements.
  class Label {
   public:
    bool is_bound() const { return offset_ >= 0; }
    bool is_used() const { return last_near_use_ != 0 || last_short_use_ != 0; }  // Before it was bound.
    int32_t offset() const { return offset_; }

   private:
    friend class Assembler;
    int32_t offset_ = -1;
    int32_t last_near_use_ = 0;  // Each is the offset of the end of a displacement.
    int32_t last_short_use_ = 0;
  };

  Assembler();
  // Copies the code into the code space. Null if that is full. `name` is for `perf`.
  const uint8_t* install(std::string_view name);

  // The offsets of the displacements that lead out of the code, which must change if it is moved.
  const std::vector<uint32_t>& code_references() const { return code_references_; }

  using CodeGenerator::call;
  using CodeGenerator::jmp;
  using CodeGenerator::L;
  void L(Label& label) { bind(label, static_cast<int32_t>(size_)); }
  void bind(Label& label, int32_t offset);
  // A jump to a label that is not bound yet is near unless T_SHORT is given.
  void jmp(Label& label, LabelType type = T_AUTO);
  void jump_if(JumpCondition condition, Label& label, LabelType type = T_AUTO);
  void set_if(JumpCondition condition, const Xbyak::Reg8& result);
  void move_if(JumpCondition condition, const Xbyak::Reg& result, const Xbyak::Operand& value);
  void call(Label& label);
  void load_address(const Reg64& result, Label& label);
  // Four bytes that hold the distance from their own end to the label: for jump tables, and for rip-relative data.
  void displacement_to(Label& label);
  void align_code(size_t alignment);  // With no-operations; at most 32.

#define IJEN_JUMP(name, condition) \
  using CodeGenerator::name;       \
  void name(Label& label, LabelType type = T_AUTO) { jump_if(JumpCondition::condition, label, type); }
  // clang-format off
  IJEN_JUMP(jo, Overflow) IJEN_JUMP(jno, NoOverflow) IJEN_JUMP(jb, Below) IJEN_JUMP(jc, Below)
  IJEN_JUMP(jae, AboveOrEqual) IJEN_JUMP(jnc, AboveOrEqual) IJEN_JUMP(je, Equal) IJEN_JUMP(jz, Equal)
  IJEN_JUMP(jne, NotEqual) IJEN_JUMP(jnz, NotEqual) IJEN_JUMP(jbe, BelowOrEqual) IJEN_JUMP(ja, Above)
  IJEN_JUMP(js, Sign) IJEN_JUMP(jns, NoSign) IJEN_JUMP(jp, Parity) IJEN_JUMP(jnp, NoParity) IJEN_JUMP(jl, Less)
  IJEN_JUMP(jge, GreaterOrEqual) IJEN_JUMP(jle, LessOrEqual) IJEN_JUMP(jg, Greater)
  // clang-format on
#undef IJEN_JUMP

                      void call_code(const uint8_t* target);  // In the code space.
  void jump_code(const uint8_t* target);

 private:
  bool emit_short_jump(uint8_t opcode, Label& label, LabelType type);
  void change_condition(size_t instruction, JumpCondition condition);
  void displacement_to_code(const uint8_t* target);

  std::vector<uint32_t> code_references_;  // Displacements that hold an absolute address until install().
  int unbound_labels_ = 0;
};

}  // namespace ijen

#pragma once

#include "base/function_ref.h"
#include "codegen/x64/macro_assembler.h"

namespace ijen {

// Whether the processor has x86-64-v3 (AVX2, BMI2, FMA, LZCNT), and the C library has not been told to do without.
bool has_modern_instructions();

// The scalar floating-point instructions of AVX, which become those of SSE where the processor lacks it. An instruction
// with three operands may then need a move first, so its memory operand must not be one that is expected to fault; and
// xmm15 is overwritten.
class ScalarAssembler : public MacroAssembler {
 public:
  const bool is_modern = has_modern_instructions();

#define IJEN_TWO_OPERANDS(name)                                    \
  template <class To, class From>                                  \
  void v##name(const To& to, const From& from) {                   \
    is_modern ? CodeGenerator::v##name(to, from) : name(to, from); \
  }
#define IJEN_THREE_OPERANDS(name)                                                               \
  void v##name(const Xmm& result, const Xmm& a, const Xbyak::Operand& b) {                      \
    if (is_modern) return CodeGenerator::v##name(result, a, b);                                 \
    in_place(result, a, b, [&](const Xmm& to, const Xbyak::Operand& from) { name(to, from); }); \
  }
#define IJEN_BOTH_WIDTHS(name) IJEN_THREE_OPERANDS(name##ss) IJEN_THREE_OPERANDS(name##sd)
  // clang-format off
  IJEN_TWO_OPERANDS(movss) IJEN_TWO_OPERANDS(movsd) IJEN_TWO_OPERANDS(movd) IJEN_TWO_OPERANDS(movq)
  IJEN_TWO_OPERANDS(movaps) IJEN_TWO_OPERANDS(ucomiss) IJEN_TWO_OPERANDS(ucomisd)
  IJEN_BOTH_WIDTHS(add) IJEN_BOTH_WIDTHS(sub) IJEN_BOTH_WIDTHS(mul) IJEN_BOTH_WIDTHS(div) IJEN_BOTH_WIDTHS(min)
  IJEN_BOTH_WIDTHS(max) IJEN_BOTH_WIDTHS(sqrt) IJEN_BOTH_WIDTHS(cmpeq) IJEN_BOTH_WIDTHS(cvtsi2)
  IJEN_THREE_OPERANDS(cvtsd2ss) IJEN_THREE_OPERANDS(cvtss2sd) IJEN_THREE_OPERANDS(xorps) IJEN_THREE_OPERANDS(andps)
  // clang-format on
#undef IJEN_TWO_OPERANDS
#undef IJEN_THREE_OPERANDS
#undef IJEN_BOTH_WIDTHS

                      void round(Kind kind, const Xmm& result, const Xmm& value, uint8_t mode);
  void clear_upper_lanes(const Xmm& result, const Xmm& single);
  // SSE reads a mask from memory only if it is aligned.
  const Xbyak::Operand& mask(const Address& bits);
  void clear(const RegExp& start, size_t bytes);  // A multiple of eight.

 private:
  void in_place(const Xmm& result, const Xmm& a, const Xbyak::Operand& b,
                FunctionRef<void(const Xmm&, const Xbyak::Operand&)> emit);
};

}  // namespace ijen

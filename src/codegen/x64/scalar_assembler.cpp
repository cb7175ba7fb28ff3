#include "codegen/x64/scalar_assembler.h"

#include <sys/platform/x86.h>

namespace ijen {

// Every processor with these has LZCNT.
bool has_modern_instructions() {
  static const bool has = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI2) && CPU_FEATURE_ACTIVE(FMA);
  return has;
}

void ScalarAssembler::in_place(const Xmm& result, const Xmm& a, const Xbyak::Operand& b,
                               FunctionRef<void(const Xmm&, const Xbyak::Operand&)> emit) {
  bool would_lose_b = b.isXMM() && b.getIdx() == result.getIdx() && a != result;
  const Xmm& target = would_lose_b ? xmm15 : result;
  if (a != target) movaps(target, a);
  emit(target, b);
  if (would_lose_b) movaps(result, target);
}

void ScalarAssembler::round(Kind kind, const Xmm& result, const Xmm& value, uint8_t mode) {
  if (kind == Kind::Float) return is_modern ? vroundss(result, value, value, mode) : roundss(result, value, mode);
  is_modern ? vroundsd(result, value, value, mode) : roundsd(result, value, mode);
}

void ScalarAssembler::clear_upper_lanes(const Xmm& result, const Xmm& single) {
  constexpr uint8_t kUpperLanes = 0b1110;
  is_modern ? vinsertps(result, single, single, kUpperLanes) : insertps(result, single, kUpperLanes);
}

const Xbyak::Operand& ScalarAssembler::mask(const Address& bits) {
  if (is_modern) return bits;
  movsd(xmm15, bits);
  return xmm15;
}

void ScalarAssembler::clear(const RegExp& start, size_t bytes) {
  vxorps(xmm15, xmm15, xmm15);
  if (bytes % 16 != 0) vmovq(qword[start], xmm15);
  for (size_t offset = bytes % 16; offset < bytes; offset += 16) {
    is_modern ? vmovups(ptr[start + offset], xmm15) : movups(ptr[start + offset], xmm15);
  }
}

}  // namespace ijen

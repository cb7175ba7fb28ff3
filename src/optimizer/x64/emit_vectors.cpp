// The operations on vectors, in AVX2.

#include "base/check.h"
#include "optimizer/x64/emitter.h"

namespace ijen::x64 {

using ir::Op;
using ir::Rep;

// With more than eight, each lane holds only the low bits of its Int.
constexpr int kIntLanes = 8, kByteLanes = 32;

// Beside lanes of 64 bits, those of 32 fill only half a register.
Xbyak::Xmm Emitter::vector(lir::Register reg, Rep lane) const {
  bool is_full = instruction_->node->lanes.count * bits_of(lane) >= 256;
  return is_full ? Xmm(Xbyak::Operand::YMM, reg - kXmm0) : floating(reg);
}

void Emitter::emit_on_two_vectors(Op op, Rep lane, const Xmm& result, const Xmm& a, const Xmm& b) {
  bool wide = bits_of(lane) == 64;
  if (ir::is_floating(lane)) {
    switch (op) {
      case Op::Add: return wide ? vaddpd(result, a, b) : vaddps(result, a, b);
      case Op::Sub: return wide ? vsubpd(result, a, b) : vsubps(result, a, b);
      case Op::Mul: return wide ? vmulpd(result, a, b) : vmulps(result, a, b);
      case Op::Div: return wide ? vdivpd(result, a, b) : vdivps(result, a, b);
      default: break;
    }
  }
  if (int count = instruction_->node->lanes.count; count > kIntLanes) {
    if (op == Op::Add) return count == kByteLanes ? vpaddb(result, a, b) : vpaddw(result, a, b);
    if (op == Op::Sub) return count == kByteLanes ? vpsubb(result, a, b) : vpsubw(result, a, b);
    if (op == Op::Mul) return vpmullw(result, a, b);
  }
  switch (op) {
    case Op::Add: return wide ? vpaddq(result, a, b) : vpaddd(result, a, b);
    case Op::Sub: return wide ? vpsubq(result, a, b) : vpsubd(result, a, b);
    case Op::Mul: return vpmulld(result, a, b);
    case Op::Min: return vpminsd(result, a, b);
    case Op::Max: return vpmaxsd(result, a, b);
    case Op::And: return vpand(result, a, b);
    case Op::Or: return vpor(result, a, b);
    case Op::Xor: return vpxor(result, a, b);
    case Op::Shl: return wide ? vpsllvq(result, a, b) : vpsllvd(result, a, b);
    case Op::Ushr: return wide ? vpsrlvq(result, a, b) : vpsrlvd(result, a, b);
    case Op::Shr: return vpsravd(result, a, b);
    default: fatal("not an operation on two vectors");
  }
}

void Emitter::emit_lanewise() {
  auto [op, lane, from, count] = instruction_->node->lanes;
  Xmm result = vector(instruction_->output_register, lane);
  Xmm a = vector(operand(0).reg, from != Rep::None ? from : lane);
  switch (op) {
    case Op::Abs: return vpabsd(result, a);
    case Op::Sqrt: return lane == Rep::Float ? vsqrtps(result, a) : vsqrtpd(result, a);
    case Op::Floor:
    case Op::Ceil:
    case Op::Rint:
      return lane == Rep::Float ? vroundps(result, a, rounding_mode(op)) : vroundpd(result, a, rounding_mode(op));
    case Op::ZeroExtend: return vpmovzxdq(result, a);
    case Op::Convert:
      if (from != Rep::Int) return from == Rep::Float ? vcvtps2pd(result, a) : vcvtpd2ps(result, a);
      if (lane == Rep::Long) return vpmovsxdq(result, a);
      return lane == Rep::Float ? vcvtdq2ps(result, a) : vcvtdq2pd(result, a);
    case Op::Fma: {
      Xmm sum = vector(kScratch, lane), b = vector(operand(1).reg, lane);
      CodeGenerator::vmovaps(sum, vector(operand(2).reg, lane));
      lane == Rep::Float ? vfmadd231ps(sum, a, b) : vfmadd231pd(sum, a, b);
      return CodeGenerator::vmovaps(result, sum);
    }
    default: return emit_on_two_vectors(op, lane, result, a, vector(operand(1).reg, lane));
  }
}

// Halves are combined until one lane is left.
void Emitter::emit_reduction() {
  auto [op, lane, from, count] = instruction_->node->lanes;
  Xmm total = floating(operand(0).reg), half = floating(kCycleScratch);
  for (int bytes = count * bits_of(lane) / 16; bytes >= bits_of(lane) / 8; bytes /= 2) {
    bytes == 16 ? vextracti128(half, Xbyak::Ymm(total.getIdx()), 1) : vpsrldq(half, total, bytes);
    emit_on_two_vectors(op, lane, floating(kScratch), total, half);
    total = floating(kScratch);
  }
  transfer({Place::of(instruction_->output_register), Place::of(kScratch), lane});
}

void Emitter::emit_vector_store() {
  const ir::Lanes& lanes = instruction_->node->lanes;
  Xmm value = vector(operand(1).reg, lanes.rep);
  int element_bits = 8 << size_shift(instruction_->address.kind);
  if (element_bits >= 32 || lanes.count > kIntLanes) return vmovups(ptr[address()], value);
  // Packing saturates, so the bits that the store drops are cleared first.
  Xmm wide = vector(kScratch, Rep::Int), packed = floating(kScratch), upper = floating(kCycleScratch);
  vpslld(wide, value, 32 - element_bits);
  vpsrld(wide, wide, 32 - element_bits);
  if (wide.isYMM()) vextracti128(upper, Xbyak::Ymm(wide.getIdx()), 1);
  vpackusdw(packed, packed, wide.isYMM() ? upper : packed);
  if (element_bits == 8) vpackuswb(packed, packed, packed);
  switch (lanes.count * element_bits) {
    case 32: return CodeGenerator::vmovd(dword[address()], packed);
    case 64: return CodeGenerator::vmovq(qword[address()], packed);
    default: return vmovups(ptr[address()], packed);
  }
}

void Emitter::emit_vector_operation() {
  if (instruction_->op == Op::VectorsDone) return vzeroupper();
  if (instruction_->op == Op::VectorStore) return emit_vector_store();
  if (instruction_->op == Op::Reduce) return emit_reduction();
  if (instruction_->op == Op::Lanewise) return emit_lanewise();
  auto [op, lane, from, count] = instruction_->node->lanes;
  Xmm result = vector(instruction_->output_register, lane);
  if (instruction_->op == Op::LaneIndexes) return vpmovzxbd(result, ptr[literal(0x0706050403020100)]);
  if (instruction_->op == Op::Broadcast) {
    copy(kScratch, operand(0), lane);
    if (count == kByteLanes) return vpbroadcastb(result, floating(kScratch));
    if (count > kIntLanes) return vpbroadcastw(result, floating(kScratch));
    return bits_of(lane) == 64 ? vpbroadcastq(result, floating(kScratch)) : vpbroadcastd(result, floating(kScratch));
  }
  if (count > kIntLanes) return vmovups(result, ptr[address()]);
  switch (instruction_->address.kind) {
    case Kind::Boolean: return vpmovzxbd(result, ptr[address()]);
    case Kind::Byte: return vpmovsxbd(result, ptr[address()]);
    case Kind::Char: return vpmovzxwd(result, ptr[address()]);
    case Kind::Short: return vpmovsxwd(result, ptr[address()]);
    default: return vmovups(result, ptr[address()]);
  }
}

}  // namespace ijen::x64

#include "jdk/x64/instruction_length.h"

#include <initializer_list>

namespace ijen {
namespace {

enum Map : uint8_t { kOneByte, k0F, k0F38, k0F3A };

bool is_one_of(uint8_t byte, std::initializer_list<uint8_t> bytes) {
  for (uint8_t candidate : bytes) {
    if (byte == candidate) return true;
  }
  return false;
}

// The ModRM byte with its SIB byte and displacement.
size_t operand_length(const uint8_t* modrm) {
  int mode = modrm[0] >> 6;
  bool has_sib = (modrm[0] & 7) == 4;
  int base = modrm[has_sib] & 7;
  return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

size_t immediate_length(int map, uint8_t opcode, uint8_t modrm, size_t word_length) {
  if (map == k0F) return is_one_of(opcode, {0x70, 0xA4, 0xAC, 0xBA, 0xC2, 0xC4, 0xC6});
  if (map != kOneByte) return map == k0F3A;
  bool is_test = (modrm & 0x38) == 0;
  if (is_one_of(opcode, {0x6B, 0x80, 0x83, 0xC0, 0xC1, 0xC6}) || (opcode == 0xF6 && is_test)) return 1;
  return is_one_of(opcode, {0x69, 0x81, 0xC7}) || (opcode == 0xF7 && is_test) ? word_length : 0;
}

}  // namespace

size_t memory_instruction_length(const uint8_t* instruction) {
  const uint8_t* at = instruction;
  size_t word_length = 4;
  for (; is_one_of(*at, {0x2E, 0x3E, 0x66, 0x67, 0xF0, 0xF2, 0xF3}) || (*at & 0xF0) == 0x40; ++at) {
    if (*at == 0x66) word_length = 2;
  }

  int map = kOneByte;
  switch (*at) {
    case 0xA4:
    case 0xA5:
    case 0xAA:
    case 0xAB: return at + 1 - instruction;
    case 0x0F:
      map = at[1] == 0x38 ? k0F38 : at[1] == 0x3A ? k0F3A : k0F;
      at += map == k0F ? 1 : 2;
      break;
    case 0xC5:  // Two-byte VEX.
      map = k0F;
      at += 2;
      break;
    case 0xC4:  // Three-byte VEX.
    case 0x62:  // EVEX.
      map = at[1] & 7;
      at += *at == 0xC4 ? 3 : 4;
      break;
    default: break;
  }
  return at + 1 - instruction + operand_length(at + 1) + immediate_length(map, at[0], at[1], word_length);
}

}  // namespace ijen

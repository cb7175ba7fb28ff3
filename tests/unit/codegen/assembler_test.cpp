#include "codegen/x64/assembler.h"

#include <gtest/gtest.h>

#include <vector>

namespace ijen {
namespace {

std::vector<uint8_t> bytes_of(const Assembler& assembler) {
  return {assembler.getCode(), assembler.getCode() + assembler.getSize()};
}

TEST(Assembler, BindsEveryEarlierUseOfALabel) {
  Assembler assembler;
  Assembler::Label target;
  assembler.jmp(target);
  assembler.jz(target, Assembler::T_SHORT);
  assembler.jl(target);
  assembler.jmp(target, Assembler::T_SHORT);
  assembler.L(target);
  std::vector<uint8_t> expected = {0xE9, 10, 0, 0, 0, 0x74, 8, 0x0F, 0x8C, 2, 0, 0, 0, 0xEB, 0};
  EXPECT_EQ(bytes_of(assembler), expected);
}

TEST(Assembler, JumpsBackInTwoBytesOnlyWithinReach) {
  for (size_t gap : {126, 127}) {
    Assembler assembler;
    Assembler::Label target;
    assembler.L(target);
    assembler.nop(gap);
    assembler.jmp(target);
    EXPECT_EQ(assembler.getSize() - gap, gap == 126 ? 2U : 5U);
  }
}

}  // namespace
}  // namespace ijen

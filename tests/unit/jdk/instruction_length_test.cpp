#include "jdk/x64/instruction_length.h"

#include <gtest/gtest.h>
#include <xbyak/xbyak.h>

namespace ijen {
namespace {

TEST(InstructionLength, AgreesWithTheAssembler) {
  using namespace Xbyak::util;
  Xbyak::CodeGenerator code(16384);
  size_t start = 0;
  auto check = [&] {
    EXPECT_EQ(memory_instruction_length(code.getCode() + start), code.getSize() - start) << "at " << start;
    start = code.getSize();
  };
  for (const Xbyak::RegExp& at : {Xbyak::RegExp(rax), Xbyak::RegExp(r12), Xbyak::RegExp(r13), rbx + 1000, rcx * 8 + 8,
                                  rbp + r9 * 2, rsi + rdi + 4096}) {
    code.mov(r8, qword[at]), check();
    code.mov(byte[at], 1), check();
    code.mov(word[at], 1), check();
    code.mov(qword[at], 1), check();
    code.movsx(eax, word[at]), check();
    code.movbe(eax, dword[at]), check();
    code.cmp(dword[at], 1), check();
    code.cmp(dword[at], 1000), check();
    code.test(byte[at], 1), check();
    code.neg(dword[at]), check();
    code.lock(), code.cmpxchg(qword[at], rdx), check();
    code.movsd(xmm9, qword[at]), check();
    code.vmovdqu(ymm1, ptr[at]), check();
    code.vmovdqu64(ptr[at], zmm17), check();
    code.rorx(eax, dword[at], 3), check();
    code.vpshufd(ymm1, ptr[at], 3), check();
  }
  code.rep(), code.movsb(), check();
  code.rep(), code.stosq(), check();
}

}  // namespace
}  // namespace ijen

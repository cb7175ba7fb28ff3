#include "codegen/x64/assembler.h"

#include <cstring>

#include "base/address_map.h"
#include "base/check.h"
#include "base/options.h"
#include "runtime/code_space.h"
#include "runtime/observer.h"

namespace ijen {
namespace {

struct PlainAllocator : Xbyak::Allocator {
  uint8_t* alloc(size_t size) override { return new uint8_t[size]; }
  void free(uint8_t* memory) override { delete[] memory; }
  bool useProtect() const override { return false; }
};

Xbyak::Allocator* plain_allocator() {
  static auto* allocator = new PlainAllocator;
  return allocator;
}

int32_t read_word(const uint8_t* at) {
  int32_t word;
  std::memcpy(&word, at, sizeof word);
  return word;
}

void write_word(uint8_t* at, int32_t word) { std::memcpy(at, &word, sizeof word); }

}  // namespace

Assembler::Assembler() : CodeGenerator(16384, Xbyak::AutoGrow, plain_allocator()) { setDefaultJmpNEAR(true); }

const uint8_t* Assembler::install(std::string_view name) {
  if (int error = Xbyak::GetError()) fatal(Xbyak::ConvertErrorToString(error));
  IJEN_CHECK(unbound_labels_ == 0);
  calcJmpAddress();
  const uint8_t* code = allocate_code(size_);
  if (code == nullptr) return nullptr;
  for (uint32_t offset : code_references_) {
    write_word(top_ + offset, read_word(top_ + offset) - static_cast<int32_t>(low_address(code + offset + 4)));
  }
  std::memcpy(writable(code), top_, size_);
  if (options.perf_map) name_code(code, size_, name);
  if (observer != nullptr) observer->installed(name, code, size_);
  return code;
}

void Assembler::bind(Label& label, int32_t offset) {
  IJEN_CHECK(!label.is_bound());
  label.offset_ = offset;
  if (label.is_used()) --unbound_labels_;
  for (int32_t use = label.last_near_use_; use != 0;) {
    int32_t previous = read_word(top_ + use - 4);
    write_word(top_ + use - 4, offset - use);
    use = previous;
  }
  for (int32_t use = label.last_short_use_; use != 0;) {
    int step = top_[use - 1];
    IJEN_CHECK(offset - use <= INT8_MAX);
    top_[use - 1] = static_cast<uint8_t>(offset - use);
    use = step == 0 ? 0 : use - step;
  }
}

bool Assembler::emit_short_jump(uint8_t opcode, Label& label, LabelType type) {
  auto end = static_cast<int32_t>(size_) + 2;
  if (label.is_bound()) {
    if (type == T_NEAR || label.offset_ - end < INT8_MIN) return false;
    db(opcode);
    db(label.offset_ - end);
    return true;
  }
  if (type != T_SHORT) return false;
  if (!label.is_used()) ++unbound_labels_;
  int32_t step = label.last_short_use_ == 0 ? 0 : end - label.last_short_use_;
  IJEN_CHECK(step <= INT8_MAX);
  db(opcode);
  db(step);
  label.last_short_use_ = end;
  return true;
}

void Assembler::displacement_to(Label& label) {
  auto end = static_cast<int32_t>(size_) + 4;
  if (label.is_bound()) return dd(label.offset_ - end);
  if (!label.is_used()) ++unbound_labels_;
  dd(label.last_near_use_);
  label.last_near_use_ = end;
}

void Assembler::jmp(Label& label, LabelType type) {
  if (emit_short_jump(0xEB, label, type)) return;
  db(0xE9);
  displacement_to(label);
}

void Assembler::jump_if(JumpCondition condition, Label& label, LabelType type) {
  if (emit_short_jump(0x70 | static_cast<int>(condition), label, type)) return;
  db(0x0F);
  db(0x80 | static_cast<int>(condition));
  displacement_to(label);
}

// The instruction is an optional REX prefix, an escape byte, then an opcode that ends with the condition.
void Assembler::change_condition(size_t instruction, JumpCondition condition) {
  top_[instruction + (top_[instruction] == 0x0F ? 1 : 2)] |= static_cast<uint8_t>(condition);
}

void Assembler::set_if(JumpCondition condition, const Xbyak::Reg8& result) {
  size_t start = size_;
  seto(result);
  change_condition(start, condition);
}

void Assembler::move_if(JumpCondition condition, const Xbyak::Reg& result, const Xbyak::Operand& value) {
  size_t start = size_;
  cmovo(result, value);
  change_condition(start, condition);
}

void Assembler::call(Label& label) {
  db(0xE8);
  displacement_to(label);
}

void Assembler::load_address(const Reg64& result, Label& label) {
  lea(result, ptr[rip]);
  size_ -= 4;
  displacement_to(label);
}

void Assembler::align_code(size_t alignment) { nop(-size_ & (alignment - 1)); }

void Assembler::displacement_to_code(const uint8_t* target) {
  IJEN_CHECK(target != nullptr);
  code_references_.push_back(static_cast<uint32_t>(size_));
  dd(low_address(target));
}

void Assembler::call_code(const uint8_t* target) {
  db(0xE8);
  displacement_to_code(target);
}

void Assembler::jump_code(const uint8_t* target) {
  db(0xE9);
  displacement_to_code(target);
}

}  // namespace ijen

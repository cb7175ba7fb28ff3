#pragma once

#include <cstddef>
#include <cstdint>

namespace ijen {

// The length of an instruction that has a memory operand or is a string move or store. Signal-safe, which loading a
// disassembler would not be.
size_t memory_instruction_length(const uint8_t* instruction);

}  // namespace ijen

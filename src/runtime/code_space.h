#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/function_ref.h"

// Memory for machine code. It is mapped twice, so that no address is both writable and executable.
namespace ijen {

void create_code_space();
// Room at an executable address below 2 GB, 32-aligned; null if the space is full. Any thread; never collects.
const uint8_t* allocate_code(size_t bytes);
void free_code(const uint8_t* code, size_t bytes);  // No frame may be in it, and nothing may lead to it.
uint8_t* writable(const uint8_t* code);
// Saved code has one view, which can be written and not run while `patch` runs. The world must be stopped.
void patch_code(const uint8_t* code, size_t bytes, FunctionRef<void()> patch);
bool is_generated_code(const void* address);
size_t code_space_used();  // Up to the end of the last code, freed or not.

struct CodeUsage {
  size_t live, limit;
  size_t requested;  // Since the start, whether granted or not.
};
CodeUsage code_usage();
void return_free_code_pages();
// For `perf`; call only if options.perf_map is set.
void name_code(const uint8_t* code, size_t bytes, std::string_view name);

}  // namespace ijen

#pragma once

#include <string_view>

namespace ijen {

// Reports a bug in the VM and aborts. Bad input earns a Java error instead.
[[noreturn]] void fatal(std::string_view message, const char* file = __builtin_FILE(), int line = __builtin_LINE());

}  // namespace ijen

#define IJEN_CHECK(condition) (__builtin_expect(!!(condition), 1) ? void() : ::ijen::fatal("check failed: " #condition))

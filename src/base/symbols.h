#pragma once

#include <cstdint>
#include <string>

namespace ijen {

struct NativeSymbol {
  const char* library = nullptr;  // Null if the address is in no loaded file.
  uintptr_t offset = 0;           // In the library.
  std::string function;           // Empty if unknown.
};

// Reads the library's full symbol table, since the dynamic one leaves out nearly all of the VM.
NativeSymbol find_native_symbol(const void* address);

}  // namespace ijen

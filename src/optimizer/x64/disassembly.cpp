// Prints optimized code. Zydis is loaded only here, so the VM runs without it.

#include <Zydis/Zydis.h>
#include <dlfcn.h>

#include <cstdio>
#include <string>

#include "base/text.h"
#include "optimizer/x64/target.h"
#include "runtime/optimized_code.h"

namespace ijen::x64 {
namespace {

constexpr const char* kLibrary = "libZydis.so.4.0";

std::string describe(const Site& site) {
  std::string text;
  for (const Scope* scope = site.scope; scope != nullptr; scope = scope->caller) {
    text += concat(text.empty() ? "  ; " : " < ", scope->method->qualified_name(), "@", scope->bci);
  }
  return text;
}

}  // namespace

void print_machine_code(const OptimizedCode& code, std::string_view name) {
  void* library = dlopen(kLibrary, RTLD_NOW);
  if (library == nullptr) {
    std::fprintf(stderr, "Printing machine code needs %s.\n", kLibrary);
    return;
  }
  auto* disassemble = reinterpret_cast<decltype(&ZydisDisassembleIntel)>(dlsym(library, "ZydisDisassembleIntel"));
  std::string text = concat("Code of ", name, ", ", code.size, " bytes:\n");
  auto site = code.sites.begin();
  for (uint32_t offset = 0; offset < code.size;) {
    const uint8_t* pc = code.start.get() + offset;
    ZydisDisassembledInstruction instruction;
    bool is_valid =
        ZYAN_SUCCESS(disassemble(ZYDIS_MACHINE_MODE_LONG_64, low_address(pc), pc, code.size - offset, &instruction));
    offset += is_valid ? instruction.info.length : 1;
    char address[16];
    std::snprintf(address, sizeof address, "  %08x  ", low_address(pc));
    text += concat(address, is_valid ? instruction.text : "(data)");
    for (; site != code.sites.end() && site->return_offset <= offset; ++site) text += describe(*site);
    text += '\n';
  }
  std::fputs(text.c_str(), stderr);
}

}  // namespace ijen::x64

#include "base/symbols.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <span>

namespace ijen {
namespace {

std::string demangled(const char* name) {
  char* text = abi::__cxa_demangle(name, nullptr, nullptr, nullptr);
  std::string result = text != nullptr ? text : name;
  std::free(text);
  return result;
}

const char* function_at(const char* image, uintptr_t offset) {
  const auto& file = *reinterpret_cast<const Elf64_Ehdr*>(image);
  std::span sections(reinterpret_cast<const Elf64_Shdr*>(image + file.e_shoff), file.e_shnum);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) continue;
    const auto* symbols = reinterpret_cast<const Elf64_Sym*>(image + section.sh_offset);
    for (const Elf64_Sym& symbol : std::span(symbols, section.sh_size / sizeof(Elf64_Sym))) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && offset - symbol.st_value < symbol.st_size) {
        return image + sections[section.sh_link].sh_offset + symbol.st_name;
      }
    }
  }
  return nullptr;
}

}  // namespace

NativeSymbol find_native_symbol(const void* address) {
  Dl_info info;
  if (dladdr(address, &info) == 0) return {};
  NativeSymbol symbol{info.dli_fname,
                      reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(info.dli_fbase)};
  int file = open(info.dli_fname, O_RDONLY | O_CLOEXEC);
  if (file < 0) return symbol;
  off_t bytes = lseek(file, 0, SEEK_END);
  void* image = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (image == MAP_FAILED) return symbol;
  if (const char* name = function_at(static_cast<const char*>(image), symbol.offset)) symbol.function = demangled(name);
  munmap(image, bytes);
  return symbol;
}

}  // namespace ijen

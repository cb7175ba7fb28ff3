#include "runtime/lasting.h"

#include <algorithm>

#include "base/futex.h"
#include "heap/virtual_memory.h"
#include "runtime/class.h"

// The linker puts these at the two ends of the VM's code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], __etext[];

namespace ijen {
namespace {

constexpr size_t kWordsInLiteral = 2;

constinit Mutex literal_mutex;
constinit size_t literal_words = 0;

uint64_t* literals() { return from_low_address<uint64_t>(lasting::kLiterals); }

}  // namespace

void set_readiness(const Class& type, Readiness readiness) {
  if (type.number != 0) readiness_of(type.number).store(readiness, std::memory_order_release);
}

bool reserve_lasting_memory(std::span<const uint64_t> earlier_literals) {
  if (!reserve_at(lasting::kReadiness, lasting::kEnd - lasting::kReadiness)) return false;
  *from_low_address<const void*>(lasting::kLibraryBase) = __ehdr_start;
  literal_words = std::copy(earlier_literals.begin(), earlier_literals.end(), literals()) - literals();
  return true;
}

const uint64_t* lasting_literal(uint64_t bits) {
  MutexLock lock(literal_mutex);
  size_t index = 0;
  while (index < literal_words && literals()[index] != bits) index += kWordsInLiteral;
  if (low_address(literals() + index) >= lasting::kClasses) return nullptr;
  literals()[index] = bits;
  literal_words = std::max(literal_words, index + kWordsInLiteral);
  return literals() + index;
}

std::span<const uint64_t> lasting_literals() {
  MutexLock lock(literal_mutex);
  return {literals(), literal_words};
}

int64_t offset_in_library(const void* function) {
  const auto* address = static_cast<const char*>(function);
  return address < static_cast<const char*>(__etext) ? address - __ehdr_start : -1;
}

}  // namespace ijen

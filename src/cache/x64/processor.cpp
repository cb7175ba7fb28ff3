#include "cache/x64/processor.h"

#define _Bool bool  // NOLINT(bugprone-reserved-identifier): the header is written for C.
#include <sys/platform/x86.h>

#include "base/hash.h"

namespace ijen::cache {

// The C library has asked already, and in a virtual machine asking is slow.
uint64_t processor_identity() {
  uint64_t hash = 0;
  for (unsigned leaf : {CPUID_INDEX_1, CPUID_INDEX_7, CPUID_INDEX_80000001}) {
    const auto& usable = __x86_get_cpuid_feature_leaf(leaf)->active_array;
    hash = hash_bytes(usable, sizeof usable, hash);
  }
  return hash;
}

}  // namespace ijen::cache

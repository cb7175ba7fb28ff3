// The two steps of Arrays.sort that newer JDKs have in vector form, in a native library that they leave to the VM.
#include <dlfcn.h>

#include <string>

#include "base/options.h"
#include "runtime/class.h"
#include "runtime/leaf_routines.h"
#include "runtime/x64/leaf_memory.h"

namespace ijen::leaf {
namespace {

struct Routines {
  void (*sort)(void* elements, int type, int32_t from, int32_t end) = nullptr;
  void (*partition)(void* elements, int type, int32_t from, int32_t end, int32_t* bounds, int32_t first_pivot,
                    int32_t second_pivot) = nullptr;

  Routines() = default;
  explicit Routines(const std::string& prefix) {
    void* library = dlopen((options.java_home + "/lib/libsimdsort.so").c_str(), RTLD_LAZY);
    if (library == nullptr) return;
    sort = reinterpret_cast<decltype(sort)>(dlsym(library, (prefix + "_sort").c_str()));
    partition = reinterpret_cast<decltype(partition)>(dlsym(library, (prefix + "_partition").c_str()));
  }
};

// Zen 4 has AVX-512, but its compressing stores are slower than scalar code.
bool has_quick_wide_vectors() { return __builtin_cpu_supports("avx512dq") && !__builtin_cpu_is("amdfam19h"); }

// The AVX2 forms take only elements of 32 bits.
const Routines& routines_for(Ref array) {
  static const Routines wide = has_quick_wide_vectors() ? Routines("avx512") : Routines();
  static const Routines narrow = has_quick_wide_vectors() ? wide : Routines("avx2");
  return array.shape().element_shift == 3 ? wide : narrow;
}

// The code that newarray has for the elements, or zero.
int type_of(Ref array) {
  switch (class_of(array).component->kind) {
    case Kind::Float: return 6;
    case Kind::Double: return 7;
    case Kind::Int: return 10;
    case Kind::Long: return 11;
    default: return 0;
  }
}

}  // namespace

int32_t sort_range(Ref array, int32_t from, int32_t end) {
  auto sort = routines_for(array).sort;
  if (sort == nullptr || type_of(array) == 0) return kDeclined;
  sort(data(array), type_of(array), from, end);
  return 0;
}

int32_t partition_range(Ref array, int32_t from, int32_t end, int32_t first_pivot, int32_t second_pivot, Ref bounds) {
  auto partition = routines_for(array).partition;
  if (partition == nullptr || type_of(array) == 0) return kDeclined;
  partition(data(array), type_of(array), from, end, bounds.elements<int32_t>(), first_pivot, second_pivot);
  return 0;
}

}  // namespace ijen::leaf

#include "runtime/leaf_routines.h"

#include <cstring>

namespace ijen::leaf {
namespace {

template <class T>
void copy_elements(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count) {
  std::memmove(to.elements<T>() + to_index, from.elements<T>() + from_index, count * sizeof(T));
}

void copy_references(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count) {
  copy_elements<Ref>(from, from_index, to, to_index, count);
  record_stores(to.elements<Ref>() + to_index, count);
}

}  // namespace

CopyRoutine copy_routine(Kind element, bool needs_barrier) {
  constexpr CopyRoutine kBySize[] = {copy_elements<uint8_t>, copy_elements<uint16_t>, copy_elements<uint32_t>,
                                     copy_elements<uint64_t>};
  return needs_barrier ? copy_references : kBySize[size_shift(element)];
}

}  // namespace ijen::leaf

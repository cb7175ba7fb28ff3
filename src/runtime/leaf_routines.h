#pragma once

#include <cstdint>

#include "classfile/descriptor.h"
#include "heap/object.h"

// What optimized code calls for work on whole arrays. None of these checks its arguments or collects.
namespace ijen::leaf {

// The ranges may overlap. References get their card marks if `needs_barrier`.
using CopyRoutine = void (*)(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t count);
CopyRoutine copy_routine(Kind element, bool needs_barrier);

}  // namespace ijen::leaf

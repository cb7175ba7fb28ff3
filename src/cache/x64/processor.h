#pragma once

#include <cstdint>

namespace ijen::cache {

uint64_t processor_identity();  // The instructions that it has.

}  // namespace ijen::cache

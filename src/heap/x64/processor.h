#pragma once

namespace ijen {

// Whether this processor can run vector_scan.h and the files that are compiled for it.
inline bool has_vector_scans() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"); }

}  // namespace ijen

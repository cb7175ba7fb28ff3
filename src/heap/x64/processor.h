#pragma once

namespace ijen {

// Whether this processor can run the collectors and baseline code.
inline bool is_supported_processor() { return __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt"); }

}  // namespace ijen

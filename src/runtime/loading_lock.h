#pragma once

#include "base/futex.h"

namespace ijen {

// Guards changes to every loader's tables, to modules and to loader constraints. It is never held across a safepoint,
// and reading those tables does not need it.
inline constinit Mutex loading_mutex;

}  // namespace ijen

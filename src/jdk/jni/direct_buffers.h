#pragma once

#include "runtime/thread.h"

namespace ijen {

// A ByteBuffer over memory that it does not own.
Result<Ref> new_direct_buffer(Thread& thread, void* address, int64_t capacity);

}  // namespace ijen

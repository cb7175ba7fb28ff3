#pragma once

#include "base/function_ref.h"
#include "heap/object.h"

namespace ijen {

// Shown each root exactly once in a pass. A slot may be null, and the visitor may change it.
using SlotVisitor = FunctionRef<void(Ref& slot)>;

}  // namespace ijen

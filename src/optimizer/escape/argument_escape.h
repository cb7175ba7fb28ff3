#pragma once

#include "optimizer/compilation.h"

namespace ijen::ir {

// Whether the call certainly keeps no reference to the object, of exactly class `type`, that it gets as input
// `argument`: judged from the bytecode of the callee and of whatever that hands the object to. The answer holds as
// long as the assumptions that are added to `needed` do.
bool only_borrows(const Node& call, size_t argument, Class& type, ArenaVector<Assumption>& needed);

}  // namespace ijen::ir

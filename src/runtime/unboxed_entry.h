#pragma once

#include "runtime/class.h"

// [DESIGN] Unboxed entries
// The library's generated accessor takes an array of boxes, casts and unboxes them, calls its member and boxes the
// result. The VM gives each a second method, cut from the bytecode of the first, that takes and gives plain values and
// keeps the casts, the call and the handlers. Having the same class and name, it looks the same in a stack trace. Its
// descriptor is that of the member's MemberShape, whose bits are in its `hash`, so optimized code can call the entry of
// any accessor after one comparison. Only optimized code calls it, and never with a null receiver.
namespace ijen {

// Sets `unboxed_entry`, unless the accessor is of another kind or the member has too many parameters.
void add_unboxed_entry(Class& accessor);

}  // namespace ijen

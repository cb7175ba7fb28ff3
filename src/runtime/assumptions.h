#pragma once

#include "base/function_ref.h"
#include "runtime/thread.h"

namespace ijen {

// Linking calls this before the class can have instances. `change` updates has_subclass, sole_implementor and
// is_overridden and never collects; then all code that assumed otherwise is invalidated, running frames too.
void change_hierarchy(Thread& thread, Class& linked, FunctionRef<void()> change);

// Stores a call site's target and invalidates the code that folded the old one.
void set_call_site_target(Thread& thread, Handle call_site, Handle target);

}  // namespace ijen

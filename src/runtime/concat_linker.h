#pragma once

#include "runtime/method.h"
#include "runtime/thread.h"

namespace ijen {

// Links the InvokeDynamic constant `index` without running java.lang.invoke, if its bootstrap is StringConcatFactory's
// and would succeed. Gives a static method of an initialized class that takes the site's arguments (references erased),
// or null to say that the real bootstrap must run.
Result<Method*> link_concatenation(Thread& thread, Class& caller, PoolIndex index);

}  // namespace ijen

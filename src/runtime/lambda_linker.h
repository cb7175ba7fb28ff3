#pragma once

#include "runtime/method.h"
#include "runtime/thread.h"

namespace ijen {

// Links the InvokeDynamic constant `index` without running java.lang.invoke, if its bootstrap is LambdaMetafactory's
// and would succeed. Gives a static method of an initialized class that takes the site's arguments, or null to say that
// the real bootstrap must run. The method's name starts with '<', and reflection lists no such method.
Result<Method*> link_lambda(Thread& thread, Class& caller, PoolIndex index);

}  // namespace ijen

#pragma once

#include "runtime/method.h"
#include "runtime/thread.h"

namespace ijen {

// As link_lambda, for a pattern switch whose labels are classes, strings and ints.
Result<Method*> link_type_switch(Thread& thread, Class& caller, PoolIndex index);

}  // namespace ijen

#pragma once

#include "runtime/method.h"
#include "runtime/thread.h"

namespace ijen {

// As link_lambda, for the equals, hashCode and toString that a record gets from ObjectMethods.
Result<Method*> link_record_method(Thread& thread, Class& caller, PoolIndex index);

}  // namespace ijen

#pragma once

#include <string>

#include "runtime/thread.h"

namespace ijen::management {

// Every thread's stack and locks, then the deadlocks, in the form that jstack prints and dump analysers read.
std::string thread_dump(Thread& thread, bool with_synchronizers);

}  // namespace ijen::management

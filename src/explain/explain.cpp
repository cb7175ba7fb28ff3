#include "runtime/observer.h"

namespace ijen {

std::string start_observer() { return "This build has no report for -Xexplain"; }

}  // namespace ijen

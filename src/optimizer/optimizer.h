#pragma once

#include <string>

namespace ijen {

class Method;

// Fills the optimizer's part of `engine`. Its thread starts with the first request.
void start_optimizer();

namespace ir {
// A message for the user if options.disabled_passes names something unknown, else "".
std::string check_disabled_passes();
}  // namespace ir
bool may_optimize(const Method& method);  // It has a feedback vector.

}  // namespace ijen

#pragma once

#include "runtime/feedback.h"

namespace ijen {

// Also the entry of native methods, whose frames start like the interpreter's.
void generate_interpreter();
BaselineCode* compile_baseline(FeedbackVector& feedback);

}  // namespace ijen

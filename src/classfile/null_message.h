#pragma once

#include <string>

#include "classfile/class_file.h"

namespace ijen {

// What failed and what was null (JEP 358) when the instruction at `bci` throws a NullPointerException. Empty if that
// instruction cannot throw one by itself, as when it constructs one. `code` is the method's, free of subroutines.
std::string null_pointer_message(const ClassFile& file, const MemberInfo& method, Code code, int bci);

}  // namespace ijen

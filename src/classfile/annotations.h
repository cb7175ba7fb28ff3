#pragma once

#include "base/function_ref.h"
#include "classfile/class_file.h"

namespace ijen {

// Calls `visit` with the offset of each pool index in the body of an attribute that holds annotations of any kind or an
// annotation's default. Nothing has checked the body, and the walk ends where it stops making sense.
void for_each_annotation_constant(std::string_view attribute_name, Bytes body, FunctionRef<void(size_t)> visit);

}  // namespace ijen

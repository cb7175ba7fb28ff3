#pragma once

#include <string_view>

#include "classfile/parser.h"

namespace ijen {

// JVMS 4.8, for a block whose structure the parser has found. Programs and their users know HotSpot's messages, so
// these follow them. `name` stands for the class in messages until its own name proves readable.
bool check_format(const ClassFile& file, std::string_view name, ClassError& error);

}  // namespace ijen

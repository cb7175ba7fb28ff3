#pragma once

#include "classfile/class_file.h"

namespace ijen {

// The bits of namespace `hint` that a RuntimeVisibleAnnotations body asks for. Reading stops where it is malformed.
uint16_t read_hints(const ClassFile& file, Bytes annotations);

}  // namespace ijen

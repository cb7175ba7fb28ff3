#pragma once

#include "runtime/class.h"
#include "runtime/thread.h"

// The java.lang.Class object of a class.
namespace ijen {

Result<void> create_mirror(Thread& thread, Class& type);
void set_mirror_context(Class& type, Ref protection_domain, Ref class_data);
// With the loading lock held. The first classes get their module only when the library defines java.base.
void set_mirror_module(Class& type);
Ref protection_domain_of(const Class& type);

}  // namespace ijen

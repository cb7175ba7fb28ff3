#pragma once

#include <string>

#include "runtime/class.h"

// JVMS 5.4.4.
namespace ijen {

enum class ClassAccess : uint8_t { Allowed, NotPublic, NotRead, NotExported };
ClassAccess class_access(const Class& from, const Class& target);
// Why a module keeps `from` out, for NotRead and NotExported.
std::string describe_module_barrier(const Class& from, const Class& target, ClassAccess access);
// Throws an IllegalAccessError unless `from` may name `target`, which may be an array.
Result<void> check_class_access(Thread& thread, const Class& from, const Class& target);

// Lets a security manager, if there is one, refuse `from` the package of a class that `loader` has given it.
Result<void> check_package_access(Thread& thread, const Class& from, ClassLoader& loader, const Class& target);

// Whether `from` may use a member of `holder` that has `flags` and that it names as a member of `named`.
Result<bool> can_access_member(Thread& thread, Class& from, Class& named, Class& holder, uint16_t flags);
// Why `type` is not in the nest that it claims, as ", (...)" to end a message; or "".
std::string describe_nest_problem(Class& type);

}  // namespace ijen

#include "runtime/access.h"

#include <cstdio>

#include "base/text.h"
#include "runtime/allocation.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"
#include "runtime/constant_pool.h"
#include "runtime/exceptions.h"
#include "runtime/mirror.h"
#include "runtime/module.h"

namespace ijen {
namespace {

constinit KnownMethod check_package_method{"java/lang/ClassLoader", "checkPackageAccess",
                                           "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V"};
// A security manager that is application code resolves classes while it checks, perhaps the very one being checked.
constinit thread_local bool is_checking_package = false;

std::string module_label(const Module& module) {
  if (module.is_named()) return concat("module ", module.name);
  char label[40];
  std::snprintf(label, sizeof(label), "unnamed module @0x%x", identity_hash(module.java_module()));
  return label;
}

PoolIndex claimed_host(const Class& type) {
  Bytes attribute = type.file->attribute("NestHost");
  return attribute.data() != nullptr ? read_u16(attribute.data()) : 0;
}

bool lists_nest_member(const Class& host, const Class& member) {
  Bytes members = host.file != nullptr ? host.file->attribute("NestMembers") : Bytes();
  for (size_t at = 2; at < members.size(); at += 2) {
    if (host.file->class_name(read_u16(&members[at])) == member.name) return true;
  }
  return false;
}

// A class whose claim fails, for any reason but the VM's running out of something, is a nest of its own.
Result<Class*> find_nest_host(Thread& thread, Class& type) {
  PoolIndex index = claimed_host(type);
  if (index == 0) return &type;
  Result<Class*> resolved = resolve_class(thread, type, index);
  if (!resolved.ok()) {
    if (exception_is(thread, "java/lang/VirtualMachineError")) return Thrown{};
    take_exception(thread);
    return &type;
  }
  Class* host = resolved.value();
  return host->package == type.package && lists_nest_member(*host, type) ? host : &type;
}

}  // namespace

Result<Class*> nest_host(Thread& thread, Class& type) {
  if (Class* known = type.resolved_nest_host.acquire()) return known;
  Class* host = TRY(find_nest_host(thread, type));
  type.resolved_nest_host.publish(host);
  return host;
}

Result<bool> are_nestmates(Thread& thread, Class& first, Class& second) {
  Class* first_host = TRY(nest_host(thread, first));
  return first_host == TRY(nest_host(thread, second));
}

std::string describe_nest_problem(Class& type) {
  if (type.file == nullptr || type.is_hidden || type.resolved_nest_host != &type || claimed_host(type) == 0) return "";
  Class* host = class_if_resolved(type, claimed_host(type));
  if (host == nullptr) {
    return concat(", (Nest host resolution of ", type.java_name(), " with host ",
                  type.file->class_name(claimed_host(type)),
                  " failed: ", describe_resolution_error(type, claimed_host(type)), ")");
  }
  return concat(
      ", (Type ", type.java_name(), " (loader: ", type.loader->name_and_id(), ") is not a nest member of type ",
      host->java_name(), " (loader: ", host->loader->name_and_id(), "): ",
      host->package == type.package ? "current type is not listed as a nest member" : "types are in different packages",
      ")");
}

ClassAccess class_access(const Class& from, const Class& target) {
  if (from.package == target.package || from.is_magic_accessor) return ClassAccess::Allowed;
  if ((target.flags & acc::kPublic) == 0) return ClassAccess::NotPublic;
  const Module& module = from.module();
  if (&module == &target.module()) return ClassAccess::Allowed;
  if (!module.can_read(target.module())) return ClassAccess::NotRead;
  return target.package->is_exported_to(module) ? ClassAccess::Allowed : ClassAccess::NotExported;
}

std::string describe_module_barrier(const Class& from, const Class& target, ClassAccess access) {
  std::string own = module_label(from.module());
  std::string other = module_label(target.module());
  std::string reason = access == ClassAccess::NotRead
                           ? concat(own, " does not read ", other)
                           : concat(other, " does not export ", replaced(target.package_name(), '/', '.'), " to ", own);
  return concat("class ", from.java_name(), " (in ", own, ") cannot access class ", target.java_name(), " (in ", other,
                ") because ", reason);
}

Result<void> check_package_access(Thread& thread, const Class& from, ClassLoader& loader, const Class& target) {
  if (loader.is_boot() || !has_security_manager() || is_checking_package || target.element_type().is_primitive())
    return {};
  Root domain(thread, protection_domain_of(from));
  if (!domain || domain.get() == protection_domain_of(target.element_type())) return {};
  Root java_loader(thread, loader.java_loader());
  is_checking_package = true;
  Result<Value> checked =
      call_method(thread, check_package_method, java_loader, Handle(&target.element_type().mirror), domain);
  is_checking_package = false;
  TRY(checked);
  return {};
}

Result<void> check_class_access(Thread& thread, const Class& from, const Class& target) {
  TRY(check_package_access(thread, from, from.loader->resolver(), target));
  const Class& element = target.element_type();
  ClassAccess access = element.is_primitive() ? ClassAccess::Allowed : class_access(from, element);
  if (access == ClassAccess::Allowed) return {};
  return throw_new(thread, "java/lang/IllegalAccessError",
                   access != ClassAccess::NotPublic
                       ? describe_module_barrier(from, element, access)
                       : concat("failed to access class ", element.java_name(), " from class ", from.java_name(), " (",
                                describe_origins(element, from), ")"));
}

Result<bool> can_access_member(Thread& thread, Class& from, Class& named, Class& holder, uint16_t flags) {
  if ((flags & acc::kPublic) != 0 || &from == &holder || from.is_magic_accessor) return true;
  if ((flags & acc::kPrivate) != 0) return are_nestmates(thread, from, holder);
  if (from.package == holder.package) return true;
  if ((flags & acc::kProtected) == 0 || !from.is_subtype_of(holder)) return false;
  return (flags & acc::kStatic) != 0 || from.is_subtype_of(named) || named.is_subtype_of(from);
}

}  // namespace ijen

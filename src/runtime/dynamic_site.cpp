#include "runtime/dynamic_site.h"

#include "base/text.h"
#include "runtime/access.h"
#include "runtime/class_loader.h"
#include "runtime/class_versions.h"
#include "runtime/mirror.h"

namespace ijen {

bool DynamicSite::has_bootstrap(std::string_view holder, std::string_view method_name,
                                std::string_view descriptor) const {
  PoolIndex handle = read_u16(row_);
  if (file_.handle_kind(handle) != ReferenceKind::InvokeStatic) return false;
  if (file_.tag(file_.handle_member(handle)) != Tag::Methodref) return false;
  MemberRef method = file_.member(file_.handle_member(handle));
  return method.name == method_name && file_.class_name(method.holder) == holder && method.descriptor == descriptor;
}

bool DynamicSite::is_linked_by(std::string_view holder, std::string_view method_name, std::string_view rest) const {
  return has_bootstrap(holder, method_name,
                       concat("(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;",
                              rest, ")Ljava/lang/invoke/CallSite;"));
}

PoolIndex DynamicSite::take_argument(Tag tag) {
  if (!has_more_arguments()) return 0;
  PoolIndex argument = read_u16(row_ + 4 + 2 * next_);
  if (file_.tag(argument) != tag) return 0;
  ++next_;
  return argument;
}

Result<bool> load_method_type(Thread& thread, Class& caller, std::string_view descriptor, MethodType& type) {
  bool is_accessible = true;
  auto load = [&](std::string_view name) -> Result<Class*> {
    Class* loaded = TRY(load_type(thread, *caller.loader, name));
    Class* element = loaded;
    while (element->is_array()) element = element->component;
    is_accessible &= element->is_primitive() || class_access(caller, *element) == ClassAccess::Allowed;
    return loaded;
  };
  type.descriptor = descriptor;
  for (std::string_view parameter : Parameters(descriptor)) type.parameters.push_back(TRY(load(parameter)));
  type.result = TRY(load(return_type(descriptor)));
  return is_accessible;
}

bool can_have_site_class(const Class& caller) {
  constexpr size_t kLongestName = 32 * kKilobyte;
  return !caller.is_hidden && !is_version(caller) && caller.name.size() <= kLongestName;
}

Result<Class*> define_site_class(Thread& thread, Class& caller, std::string_view name, Bytes bytes) {
  Class* host = TRY(nest_host(thread, caller));
  Root domain(thread, protection_domain_of(caller));
  std::string source = caller.java_name();
  Class* type = TRY(define_class(thread, *caller.loader,
                                 {.name = name,
                                  .bytes = bytes,
                                  .protection_domain = domain,
                                  .source = source,
                                  .nest_host = host,
                                  .hidden = true,
                                  .trusted = true}));
  TRY(initialize_class(thread, *type));
  return type;
}

}  // namespace ijen

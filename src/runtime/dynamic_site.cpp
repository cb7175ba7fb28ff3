#include "runtime/dynamic_site.h"

#include "runtime/access.h"
#include "runtime/class_loader.h"

namespace ijen {

bool DynamicSite::is_linked_by(std::string_view holder, std::string_view method_name, std::string_view rest) const {
  constexpr std::string_view kFirst =
      "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;";
  constexpr std::string_view kLast = ")Ljava/lang/invoke/CallSite;";
  PoolIndex handle = read_u16(row_);
  if (file_.handle_kind(handle) != ReferenceKind::InvokeStatic) return false;
  if (file_.tag(file_.handle_member(handle)) != Tag::Methodref) return false;
  MemberRef method = file_.member(file_.handle_member(handle));
  return method.name == method_name && file_.class_name(method.holder) == holder &&
         method.descriptor.size() == kFirst.size() + rest.size() + kLast.size() &&
         method.descriptor.starts_with(kFirst) && method.descriptor.substr(kFirst.size(), rest.size()) == rest &&
         method.descriptor.ends_with(kLast);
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

}  // namespace ijen

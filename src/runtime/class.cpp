#include "runtime/class.h"

#include "base/text.h"
#include "runtime/class_loader.h"
#include "runtime/dispatch.h"
#include "runtime/field_layout.h"
#include "runtime/method.h"
#include "runtime/module.h"

namespace ijen {

static_assert(sizeof(Class) == kClassAlignment);

namespace {

const HiddenField& hidden_field(const Field& field) {
  return hidden_fields_of(*field.holder)[field.index - field.holder->file->fields().size()];
}

}  // namespace

bool Field::is_hidden() const { return index >= holder->file->fields().size(); }

std::string_view Field::name() const {
  return is_hidden() ? hidden_field(*this).name : holder->file->utf8(holder->file->fields()[index].name);
}

std::string_view Field::descriptor() const {
  return is_hidden() ? hidden_field(*this).descriptor : holder->file->utf8(holder->file->fields()[index].descriptor);
}

bool Class::is_subtype_of(const Class& other) const {
  if (other.depth != kNotInDisplay) return display[other.depth] == &other;
  // The selector table is a cache, so filling it does not change what the class is.
  return this == &other || is_secondary_subtype(const_cast<Class&>(*this), const_cast<Class&>(other));
}

MetaArena& Class::arena() const { return lifetime != nullptr ? lifetime->arena : loader->arena; }
Module& Class::module() const { return *package->module; }
std::string_view Class::package_name() const { return package->name; }
const Class& Class::element_type() const { return is_array() ? component->element_type() : *this; }

std::string Class::java_name() const {
  std::string result = replaced(name, '/', '.');
  if (element_type().is_hidden) result[result.rfind('+')] = '/';
  return result;
}

std::string_view Class::category() const {
  return is_interface() ? "interface" : is_abstract() && !is_array() ? "abstract class" : "class";
}

Method* Class::declared_method(std::string_view method_name, std::string_view descriptor) const {
  return declared_method(method_name, descriptor, member_hash(method_name, descriptor));
}

Method* Class::declared_method(std::string_view method_name, std::string_view descriptor, uint32_t hash) const {
  if (file == nullptr) return nullptr;
  std::span<const MemberInfo> members = file->methods();
  for (const MemberInfo& member : members) {
    if (member.hash == hash && file->utf8(member.name) == method_name && file->utf8(member.descriptor) == descriptor) {
      return &methods[&member - members.data()];
    }
  }
  return nullptr;
}

Field* Class::declared_field(std::string_view field_name, std::string_view descriptor) const {
  if (fields.empty()) return nullptr;
  uint32_t hash = member_hash(field_name, descriptor);
  std::span<const MemberInfo> members = file->fields();
  for (const MemberInfo& member : members) {
    if (member.hash == hash && file->utf8(member.name) == field_name && file->utf8(member.descriptor) == descriptor) {
      return &fields[&member - members.data()];
    }
  }
  return nullptr;
}

Field* Class::instance_field_at(uint32_t offset) const {
  for (const Class* type = this; type != nullptr; type = type->super) {
    for (Field& field : type->fields) {
      if (field.offset == offset && !field.is_static()) return &field;
    }
  }
  return nullptr;
}

}  // namespace ijen

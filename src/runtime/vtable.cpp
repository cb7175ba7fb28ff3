#include "runtime/vtable.h"

#include <bit>

namespace ijen {
namespace {

bool is_package_private(const Method& method) {
  return (method.flags & (acc::kPublic | acc::kProtected | acc::kPrivate)) == 0;
}

bool is_visible(const Method& method, const Package& package) {
  return !is_package_private(method) || method.holder->package == &package;
}

// Overriding is transitive, so it is enough to see any method that has held the entry.
bool can_override_entry(Class& super, size_t index, const Package& package) {
  for (Class* type = &super; type != nullptr && index < type->vtable_length; type = type->super) {
    if (is_visible(*type->vtable()[index], package)) return true;
  }
  return false;
}

// The methods of one class that can override, by name and descriptor.
class Overriders {
 public:
  Overriders(const ClassFile& file, std::span<Method> methods)
      : file_(file), table_(std::bit_ceil(2 * methods.size() + 1)) {
    for (Method& method : methods) {
      if (!includes(method)) continue;
      size_t i = method.hash;
      while (at(i) != nullptr) ++i;
      at(i) = &method;
    }
  }

  bool includes(const Method& method) const {
    return !method.is_static() && !method.is_private() && !file_.utf8(member(method).name).starts_with('<');
  }

  Method* matching(const Method& inherited) {
    for (size_t i = inherited.hash; at(i) != nullptr; ++i) {
      Method& method = *at(i);
      if (method.hash == inherited.hash && file_.utf8(member(method).name) == inherited.name() &&
          file_.utf8(member(method).descriptor) == inherited.descriptor()) {
        return &method;
      }
    }
    return nullptr;
  }

 private:
  const MemberInfo& member(const Method& method) const { return file_.methods()[method.index]; }
  Low<Method>& at(size_t i) { return table_[i & (table_.size() - 1)]; }

  const ClassFile& file_;
  std::vector<Low<Method>> table_;
};

}  // namespace

std::vector<Low<Method>> build_vtable(const ClassFile& file, std::span<Method> methods, Class* super,
                                      const Package& package) {
  std::vector<Low<Method>> vtable;
  if ((file.flags & acc::kInterface) != 0) return vtable;
  size_t inherited_count = super != nullptr ? super->vtable_length : 0;
  vtable.reserve(inherited_count + methods.size());
  auto is_overridable = [&](const Method& method) { return ((file.flags | method.flags) & acc::kFinal) == 0; };

  Overriders overriders(file, methods);
  for (size_t i = 0; i < inherited_count; ++i) {
    Method& inherited = *super->vtable()[i];
    Method* method = overriders.matching(inherited);
    if (method == nullptr || !can_override_entry(*super, i, package)) {
      vtable.emplace_back(&inherited);
      continue;
    }
    vtable.emplace_back(method);
    // Calls of a package-private method must not use an entry that classes of other packages can take over.
    bool can_share = !is_package_private(*method) || (is_package_private(inherited) && inherited.vtable_index == i);
    if (can_share && is_overridable(*method)) method->vtable_index = i;
  }
  for (Method& method : methods) {
    if (method.vtable_index != Method::kNoVtableIndex || !is_overridable(method) || !overriders.includes(method))
      continue;
    method.vtable_index = vtable.size();
    vtable.emplace_back(&method);
  }
  return vtable;
}

Method* overridden_final_method(const Class& type) {
  Overriders overriders(*type.file, type.methods);
  for (Class* super = type.super; super != nullptr; super = super->super) {
    for (Method& method : super->methods) {
      if (!method.is_final() || method.is_static() || method.is_private()) continue;
      if (overriders.matching(method) != nullptr && is_visible(method, *type.package)) return &method;
    }
  }
  return nullptr;
}

}  // namespace ijen

#include "runtime/loader_constraints.h"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/text.h"
#include "heap/lifetime.h"
#include "runtime/exceptions.h"
#include "runtime/loading_lock.h"
#include "runtime/module.h"

namespace ijen {
namespace {

// Loaders that must give one class for a name.
struct Agreement {
  Class* type;  // Null until one of them has loaded it.
  std::vector<ClassLoader*> loaders;
};

struct NameHash : std::hash<std::string_view> {
  using is_transparent = void;
};
using AgreementTable = std::unordered_map<std::string, std::vector<Agreement>, NameHash, std::equal_to<>>;

AgreementTable& agreements() {
  static auto* table = new AgreementTable;
  return *table;
}

std::vector<Agreement>::iterator agreement_of(std::vector<Agreement>& all, ClassLoader& loader) {
  return std::find_if(all.begin(), all.end(), [&](const Agreement& agreement) {
    return std::find(agreement.loaders.rbegin(), agreement.loaders.rend(), &loader) != agreement.loaders.rend();
  });
}

size_t join(std::vector<Agreement>& all, ClassLoader& loader, std::string_view name) {
  size_t index = agreement_of(all, loader) - all.begin();
  if (index == all.size()) all.push_back({loader.find_loaded(name), {&loader}});
  return index;
}

bool constrain(std::string_view name, ClassLoader& first, ClassLoader& second) {
  // A loader never changes its mind, so two that have both answered need no record.
  Class* first_type = first.find_loaded(name);
  Class* second_type = second.find_loaded(name);
  if (first_type != nullptr && second_type != nullptr) return first_type == second_type;

  MutexLock lock(loading_mutex);
  auto entry = agreements().find(name);
  std::vector<Agreement>& all = entry != agreements().end() ? entry->second : agreements()[std::string(name)];
  size_t dropped = join(all, first, name);
  size_t kept = join(all, second, name);
  if (kept == dropped) return true;
  Agreement &from = all[dropped], &to = all[kept];
  if (from.type != nullptr && to.type != nullptr && from.type != to.type) return false;
  if (to.type == nullptr) to.type = from.type;
  to.loaders.insert(to.loaders.end(), from.loaders.begin(), from.loaders.end());
  all.erase(all.begin() + static_cast<ptrdiff_t>(dropped));
  return true;
}

template <class Predicate>
std::string_view find_constrained_name(std::string_view descriptor, const Predicate& matches) {
  for (size_t start = descriptor.find('L'); start != std::string_view::npos; start = descriptor.find('L', start)) {
    std::string_view name = descriptor.substr(start + 1, descriptor.find(';', start) - start - 1);
    if (!name.starts_with("java/") && matches(name)) return name;
    start += name.size() + 2;
  }
  return {};
}

}  // namespace

bool needs_constraints(std::string_view descriptor) {
  return !find_constrained_name(descriptor, [](std::string_view) { return true; }).empty();
}

bool is_built_in(const ClassLoader& loader) {
  return loader.is_privileged() || loader.role() == ClassLoader::Role::Application;
}

bool may_disagree(std::string_view descriptor, const ClassLoader& first, const ClassLoader& second) {
  return &first != &second && !(is_built_in(first) && is_built_in(second)) && needs_constraints(descriptor);
}

std::string_view add_constraints(std::string_view descriptor, ClassLoader& first, ClassLoader& second) {
  ClassLoader &one = first.resolver(), &other = second.resolver();
  if (&one == &other) return {};
  return find_constrained_name(descriptor, [&](std::string_view name) { return !constrain(name, one, other); });
}

Class* bind_constraint(ClassLoader& loader, Class& type) {
  if (agreements().empty()) return nullptr;
  auto entry = agreements().find(type.name);
  if (entry == agreements().end()) return nullptr;
  auto agreement = agreement_of(entry->second, loader);
  if (agreement == entry->second.end()) return nullptr;
  if (agreement->type == nullptr) agreement->type = &type;
  return agreement->type != &type ? agreement->type : nullptr;
}

void forget_dead_constraints() {
  for (auto& [name, all] : agreements()) {
    for (Agreement& agreement : all) {
      std::erase_if(agreement.loaders, [](ClassLoader* loader) { return is_unreached(loader->lifetime()); });
      if (agreement.type != nullptr && is_unreached(agreement.type->lifetime)) agreement.type = nullptr;
    }
    std::erase_if(all, [](const Agreement& agreement) { return agreement.loaders.size() < 2; });
  }
  std::erase_if(agreements(), [](const auto& entry) { return entry.second.empty(); });
}

Thrown throw_constraint_violation(Thread& thread, ClassLoader& loader, Class& wanted, Class& existing) {
  return throw_new(
      thread, "java/lang/LinkageError",
      concat("loader constraint violation: loader ", loader.name_and_id(), " wants to load ", wanted.category(), " ",
             wanted.java_name(), ". A different ", existing.category(), " with the same name was previously loaded by ",
             existing.loader->name_and_id(), ". (", describe_origin_with_parent(existing), ")"));
}

}  // namespace ijen

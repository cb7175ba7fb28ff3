#include "runtime/module.h"

#include <vector>

#include "base/text.h"
#include "runtime/class_loader.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/loading_lock.h"
#include "runtime/mirror.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

namespace ijen {
namespace {

constinit KnownField vm_module_field{"java/lang/Module", "vmModule"};
constinit KnownField name_field{"java/lang/Module", "name"};
constinit KnownField loader_field{"java/lang/Module", "loader"};
constinit KnownField unnamed_module_field{"java/lang/ClassLoader", "unnamedModule"};

// It exists from the first class on; the library gives it its Java object later.
Module& make_java_base() {
  Module& module = *ClassLoader::boot().arena.make<Module>();
  module.name = "java.base";
  module.location = "jrt:/java.base";
  module.loader = &ClassLoader::boot();
  return module;
}

std::string text_of(Handle string) { return string ? to_utf8(string.get()) : ""; }

// With the loading lock held: why the loader cannot have such a module, or "".
std::string find_clash(ClassLoader& loader, std::string_view name, const std::vector<std::string>& packages) {
  for (Module* module = loader.named_modules; module != nullptr; module = module->next_in_loader) {
    if (module->name == name) return concat("Module ", name, " is already defined");
  }
  for (const std::string& package_name : packages) {
    Package* package = loader.find_package(package_name);
    if (package == nullptr || package->module->name == name) continue;
    const Module& owner = *package->module;
    return concat("Package ", package_name, " for module ", name, " is already in ",
                  owner.is_named() ? concat("another module, ", owner.name, ",") : "the unnamed module",
                  " defined to the class loader");
  }
  return "";
}

// The JDK's own modules all have the JDK's version, which would only be noise.
bool shows_version(const Module& module) {
  if (module.version.empty()) return false;
  return !(module.location.starts_with("jrt:/java.") ||
           (module.location.starts_with("jrt:/jdk.") && module.loader->is_privileged()));
}

std::string describe_place(const Class& type, bool with_parent) {
  const Module& module = type.module();
  std::string text = module.is_named() ? concat("module ", module.name) : "unnamed module";
  if (shows_version(module)) text += concat('@', module.version);
  text += concat(" of loader ", type.loader->name_and_id());
  bool is_builtin = type.loader->is_privileged() || type.loader->role() == ClassLoader::Role::Application;
  if (with_parent && !is_builtin) text += concat(", parent loader ", type.loader->parent().name_and_id());
  return text;
}

std::string describe_one(const Class& type, bool with_parent) {
  return concat(type.java_name(), " is in ", describe_place(type, with_parent));
}

std::string describe_two(const Class& first, const Class& second, bool with_parent) {
  if (&first.module() != &second.module()) {
    return concat(describe_one(first, with_parent), "; ", describe_one(second, with_parent));
  }
  return concat(first.java_name(), " and ", second.java_name(), " are in ", describe_place(second, with_parent));
}

}  // namespace

bool ModuleSet::contains(const Module& module) const {
  for (const Node* node = first_.acquire(); node != nullptr; node = node->next) {
    if (node->module == &module) return true;
  }
  return false;
}

void ModuleSet::add(MetaArena& arena, Module& module) {
  if (!contains(module)) add_new(arena, module);
}

void ModuleSet::add_new(MetaArena& arena, Module& module) { first_.publish(arena.make<Node>(Node{&module, first_})); }

void ModuleSet::forget(const DeadMetadata& dead) {
  for (Low<Node>* link = &first_; *link != nullptr;) {
    if (dead.contains((*link)->module.get())) {
      *link = (*link)->next;
    } else {
      link = &(*link)->next;
    }
  }
}

Module& Module::java_base() {
  static Module& module = make_java_base();
  return module;
}

Module& Module::of(Ref java_module) {
  if (auto* named = vm_module_field.get<Module*>(java_module)) return *named;
  return loader_of_module(java_module).unnamed_module();
}

Ref Module::java_module() const {
  if (root != nullptr) return *root;
  return loader->is_boot() ? Ref() : unnamed_module_field.get(loader->java_loader());
}

bool Module::can_read(const Module& other) const {
  if (!is_named() || &other == this || &other == &java_base()) return true;
  return (!other.is_named() && reads_all_unnamed) || reads.contains(other);
}

bool Package::is_exported_to(const Module& other) const {
  if (exported_to_all || !module->is_named() || module->is_open) return true;
  return (!other.is_named() && exported_to_unnamed) || exported_to.contains(other);
}

ClassLoader& loader_of_module(Ref java_module) { return ClassLoader::of(loader_field.get(java_module)); }

Module& add_module(ClassLoader& loader, Ref java_module, const ModuleFacts& facts) {
  bool is_base = loader.is_boot() && facts.name == Module::java_base().name;
  Module& module = is_base ? Module::java_base() : *loader.arena.make<Module>();
  if (!is_base) {
    module.name = loader.keep(facts.name);
    module.location = loader.keep(facts.location);
    module.loader = &loader;
  }
  module.version = loader.keep(facts.version);
  module.is_open = facts.is_open;
  module.root = loader.arena.new_root(java_module);
  module.next_in_loader = loader.named_modules;
  loader.named_modules = &module;
  vm_module_field.set(java_module, &module);
  for (Class* type = loader.newest_class(); is_base && type != nullptr; type = type->next_in_group)
    set_mirror_module(*type);
  return module;
}

Result<void> define_module(Thread& thread, Handle java_module, bool is_open, Handle version, Handle location,
                           Handle package_names) {
  ClassLoader& loader = loader_of_module(java_module.get());
  std::string name = to_utf8(name_field.get(java_module.get()));
  std::vector<std::string> packages(package_names ? package_names->length() : 0);
  for (size_t i = 0; i < packages.size(); ++i) packages[i] = replaced(to_utf8(package_names->element(i)), '.', '/');

  std::string clash;
  {
    MutexLock lock(loading_mutex);
    clash = find_clash(loader, name, packages);
    if (clash.empty()) {
      Module& module = add_module(loader, java_module.get(), {name, text_of(version), text_of(location), is_open});
      for (const std::string& package : packages) loader.package_for(package, module);
      return {};
    }
  }
  return throw_new(thread, "java/lang/IllegalStateException", clash);
}

void set_boot_unnamed_module(Ref java_module) {
  ClassLoader::boot().unnamed_module().root = ClassLoader::boot().arena.new_root(java_module);
}

void add_reads(Module& reader, Module& read) {
  MutexLock lock(loading_mutex);
  if (!reader.can_read(read)) reader.reads.add(reader.loader->arena, read);
}

void add_qualified_export(Package& package, Module& target) {
  MutexLock lock(loading_mutex);
  if (!package.is_exported_to(target)) package.exported_to.add(package.module->loader->arena, target);
}

std::string describe_origin(const Class& type) { return describe_one(type, false); }
std::string describe_origin_with_parent(const Class& type) { return describe_one(type, true); }
std::string describe_origins(const Class& first, const Class& second) { return describe_two(first, second, false); }
std::string describe_origins_with_parents(const Class& first, const Class& second) {
  return describe_two(first, second, true);
}

}  // namespace ijen

#include "runtime/class_loader.h"

#include <algorithm>

#include "base/check.h"
#include "base/jdk_version.h"
#include "base/text.h"
#include "runtime/boot_path.h"
#include "runtime/calls.h"
#include "runtime/class_definition.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/loader_constraints.h"
#include "runtime/loading_lock.h"
#include "runtime/mirror.h"
#include "runtime/module.h"
#include "runtime/monitor.h"
#include "runtime/observer.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

constinit KnownField vm_loader_field{"java/lang/ClassLoader", "vmLoader"};
constinit KnownField parent_field{"java/lang/ClassLoader", "parent"};
constinit KnownField name_and_id_field{"java/lang/ClassLoader", "nameAndId"};
constinit KnownField parallel_lock_map_field{"java/lang/ClassLoader", "parallelLockMap"};
constinit KnownMethod load_class_method{"java/lang/ClassLoader", "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;"};

constinit ClassLoader boot_loader{ClassLoader::Role::Boot};

constexpr size_t kMaxDimensions = 255;

ClassLoader::Role role_of(const Class& type) {
  using enum ClassLoader::Role;
  if (!type.loader->is_boot()) return Other;
  if (type.name == "jdk/internal/loader/ClassLoaders$AppClassLoader") return Application;
  if (type.name == "jdk/internal/loader/ClassLoaders$PlatformClassLoader") return Platform;
  return type.name == "jdk/internal/reflect/DelegatingClassLoader" ? Reflection : Other;
}

Module& boot_module_of(std::string_view package_name) {
  if (Package* package = boot_loader.find_package(package_name)) return *package->module;
  // Another thread may be halfway through defining java.base.
  MutexLock lock(loading_mutex);
  if (Package* package = boot_loader.find_package(package_name)) return *package->module;
  // Until the library defines java.base, we do not know its packages, and no other module exists.
  return Module::java_base().java_module() ? boot_loader.unnamed_module() : Module::java_base();
}

Result<Class*> load_boot_class(Thread& thread, std::string_view name) {
  Module& module = boot_module_of(package_of(name));
  std::optional<BootClassBytes> found = read_boot_class(thread, module, name);
  if (!found) return nullptr;
  return define_boot_class(thread, module,
                           {.name = name,
                            .bytes = found->bytes,
                            .source = found->path_entry,
                            .from_library = found->is_from_library,
                            .parsed = found->parsed});
}

Result<Class*> load_array_class(Thread& thread, ClassLoader& loader, std::string_view name) {
  size_t dimensions = name.find_first_not_of('[');
  if (dimensions > kMaxDimensions) return nullptr;
  std::string_view element = name.substr(dimensions);
  Class* type = nullptr;
  if (element.size() == 1 && kind_of(element) < Kind::Reference) {
    type = &primitive_class(kind_of(element));
  } else if (element.size() > 2 && element.front() == 'L' && element[1] != '[' && element.back() == ';') {
    type = TRY(load_class_if_present(thread, loader, class_name_of(element)));
  }
  for (size_t i = 0; type != nullptr && i < dimensions; ++i) type = TRY(array_class_of(thread, *type));
  return type;
}

Result<Class*> ask_loader(Thread& thread, ClassLoader& loader, std::string_view name) {
  if (goes_to_boot_loader(loader, name)) {
    if (Class* type = TRY(load_class_if_present(thread, boot_loader, name))) return type;
  }
  SerialLoaderLock lock(thread, loader);
  if (Class* type = loader.find_loaded(name)) return type;
  Root java_name(thread, TRY(new_string(thread, replaced(name, '/', '.'))));
  Root java_loader(thread, loader.java_loader());
  Ref mirror = TRY(call_virtual(thread, load_class_method, java_loader, java_name)).as<Ref>();
  if (!mirror) return nullptr;
  Class& type = class_of_mirror(mirror);
  return type.name == name && !type.is_primitive() && !type.is_hidden ? &type : nullptr;
}

Result<Class*> record_initiation(Thread& thread, ClassLoader& loader, Class& type) {
  Class* recorded = nullptr;
  Class* required = nullptr;
  {
    MutexLock lock(loading_mutex);
    recorded = loader.find_loaded(type.name);
    if (recorded == nullptr) required = bind_constraint(loader, type);
    if (recorded == nullptr && required == nullptr) loader.record(type);
  }
  if (required != nullptr) return throw_constraint_violation(thread, loader, type, *required);
  if (recorded != nullptr && recorded != &type) return throw_duplicate_definition(thread, loader, type);
  return &type;
}

}  // namespace

ClassLoader& ClassLoader::boot() { return boot_loader; }

ClassLoader& ClassLoader::of(Ref java_loader) {
  if (!java_loader) return boot_loader;
  auto& slot = *java_loader.field<std::atomic<ClassLoader*>>(vm_loader_field.offset());
  if (ClassLoader* loader = slot.load(std::memory_order_acquire)) return *loader;

  MutexLock lock(loading_mutex);
  if (ClassLoader* loader = slot.load()) return *loader;
  auto* loader = new ClassLoader(role_of(class_of(java_loader)));
  if (loader->role_ == Role::Reflection || loader->role_ == Role::Other) loader->make_mortal();
  loader->root_ = loader->arena.new_root(java_loader);
  loader->is_parallel_capable_ = static_cast<bool>(parallel_lock_map_field.get(java_loader));
  loader->create_unnamed_module();
  loader->enlist();
  slot = loader;
  return *loader;
}

ClassLoader* ClassLoader::if_made(Ref java_loader) { return vm_loader_field.get<ClassLoader*>(java_loader); }

void ClassLoader::create_unnamed_module() {
  unnamed_module_ = arena.make<Module>();
  unnamed_module_->loader = this;
}

Ref ClassLoader::java_loader() const { return is_boot() ? Ref() : *root_; }
bool ClassLoader::is_boot() const { return role_ == Role::Boot; }
bool ClassLoader::is_privileged() const { return role_ == Role::Boot || role_ == Role::Platform; }
Class* ClassLoader::find_loaded(std::string_view name) const { return classes_.find(name); }
Package* ClassLoader::find_package(std::string_view name) const { return packages_.find(name); }
void ClassLoader::for_each_package(FunctionRef<void(Package&)> visit) const { packages_.for_each(visit); }
Module& ClassLoader::unnamed_module() const { return *unnamed_module_; }
ClassLoader& ClassLoader::parent() const { return is_boot() ? boot_loader : of(parent_field.get(java_loader())); }
ClassLoader& ClassLoader::resolver() { return role_ == Role::Reflection ? parent() : *this; }

std::string ClassLoader::name_and_id() const {
  if (is_boot()) return "'bootstrap'";
  Ref text = name_and_id_field.get(java_loader());
  return text ? to_utf8(text) : class_of(java_loader()).java_name();
}

Package& ClassLoader::package_for(std::string_view name, Module& module_if_new) {
  if (Package* package = packages_.find(name)) return *package;
  auto* package = arena.make<Package>();
  package->name = keep(name);
  package->module = &module_if_new;
  packages_.insert(arena, *package);
  return *package;
}

void ClassLoader::record(Class& type) {
  classes_.insert(arena, type);
  ClassLoader* definer = type.loader;
  if (definer == this || definer->lifetime() == nullptr) return;
  if (std::find(kept_loaders_.begin(), kept_loaders_.end(), definer) != kept_loaders_.end()) return;
  kept_loaders_.push_back(definer);
  arena.new_root(definer->java_loader());
}

SerialLoaderLock::SerialLoaderLock(Thread& thread, ClassLoader& loader) : thread_(thread), locked_(thread) {
  if (loader.is_parallel_capable()) return;
  locked_ = loader.java_loader();
  monitor_enter(thread, locked_);
}

SerialLoaderLock::~SerialLoaderLock() {
  if (locked_) static_cast<void>(monitor_exit(thread_, locked_.get()));
}

bool goes_to_boot_loader(const ClassLoader& loader, std::string_view name) {
  if (loader.role() != ClassLoader::Role::Application && loader.role() != ClassLoader::Role::Platform) return false;
  Package* package = boot_loader.find_package(package_of(name));
  return package != nullptr && package->module->is_named() && !has_security_manager();
}

bool has_security_manager() {
  static constinit KnownClass system{"java/lang/System"};
  static constinit KnownField security{"java/lang/System", "security"};
  Class* holder = jdk_version.has_security_manager() ? system.if_loaded() : nullptr;
  return holder != nullptr && security.get(holder->mirror);
}

Result<Class*> load_class_if_present(Thread& thread, ClassLoader& loader, std::string_view name) {
  if (Class* type = loader.find_loaded(name)) return type;
  if (name.empty()) return nullptr;
  if (name.front() == '[') return load_array_class(thread, loader, name);
  WorkScope work(Work::Loading);
  if (loader.is_boot()) return load_boot_class(thread, name);
  if (&loader.resolver() != &loader) return load_class_if_present(thread, loader.resolver(), name);
  Class* type = TRY(ask_loader(thread, loader, name));
  if (type == nullptr || type->loader == &loader) return type;
  return record_initiation(thread, loader, *type);
}

Result<Class*> load_class(Thread& thread, ClassLoader& loader, std::string_view name) {
  constexpr std::string_view kError = "java/lang/NoClassDefFoundError";
  Result<Class*> loaded = load_class_if_present(thread, loader, name);
  if (loaded.ok()) {
    if (loaded.value() != nullptr) return loaded;
    if (name == kError) fatal("the JDK image lacks java.lang.NoClassDefFoundError");
    return throw_new(thread, kError, name);
  }
  if (!exception_is(thread, "java/lang/ClassNotFoundException")) return Thrown{};
  Root cause(thread, take_exception(thread));
  return throw_with_cause(thread, kError, name, cause);
}

Result<Class*> load_type(Thread& thread, ClassLoader& loader, std::string_view type) {
  if (kind_of(type) != Kind::Reference) return &primitive_class(kind_of(type));
  return load_class(thread, loader, class_name_of(type));
}

Result<void> load_first_classes(Thread& thread) {
  boot_loader.create_unnamed_module();
  boot_loader.enlist();
  auto load = [&](std::string_view name) { return load_class(thread, boot_loader, name); };

  core.object = TRY(load("java/lang/Object"));
  core.class_class = TRY(load("java/lang/Class"));
  for (Class* type = boot_loader.newest_class(); type != nullptr; type = type->next_in_group) {
    TRY(create_mirror(thread, *type));
  }
  core.cloneable = TRY(load("java/lang/Cloneable"));
  core.serializable = TRY(load("java/io/Serializable"));
  TRY(create_primitive_classes(thread));
  core.object_array = TRY(array_class_of(thread, *core.object));
  core.string = TRY(load("java/lang/String"));
  core.throwable = TRY(load("java/lang/Throwable"));
  // Arrays are subtypes of these, and are never linked.
  for (Class* type : {core.object, core.cloneable, core.serializable}) {
    type->has_many_implementors = true;
  }
  // Instances of these exist before anything could initialize them.
  TRY(link_class(thread, *core.class_class));
  return link_class(thread, *core.string);
}

}  // namespace ijen

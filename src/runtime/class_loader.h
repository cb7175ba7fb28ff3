#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "runtime/class_group.h"
#include "runtime/name_table.h"
#include "runtime/thread.h"

namespace ijen {

// The VM's side of a java.lang.ClassLoader.
class ClassLoader : public ClassGroup {
 public:
  static ClassLoader& boot();
  static ClassLoader& of(Ref java_loader);  // Made on first use; null gives the boot loader.
  static ClassLoader* if_made(Ref java_loader);

  Ref java_loader() const;
  bool is_boot() const;
  bool is_privileged() const;                       // The boot or the platform loader.
  Class* find_loaded(std::string_view name) const;  // Defined or initiated here. Any thread, any time.

  std::string name_and_id() const;  // "'app'", for messages.
  ClassLoader& parent() const;
  // The loader that resolves names for this one: itself, but the parent for those that hold reflection's accessors.
  ClassLoader& resolver();
  Module& unnamed_module() const;
  Package* find_package(std::string_view name) const;
  void for_each_package(FunctionRef<void(Package&)> visit) const;

  enum class Role : uint8_t { Boot, Platform, Application, Reflection, Other };
  constexpr explicit ClassLoader(Role role) : ClassGroup(true), role_(role) {}
  Role role() const { return role_; }
  bool is_parallel_capable() const { return is_parallel_capable_; }

  // These need the loading lock.
  Package& package_for(std::string_view name, Module& module_if_new);
  void record(Class& type);  // Under its name, as defined or initiated here.
  Low<Module> named_modules;

 private:
  friend Result<void> load_first_classes(Thread& thread);
  void create_unnamed_module();

  NameTable<Class> classes_;
  NameTable<Package> packages_;
  Low<Module> unnamed_module_;
  Ref* root_ = nullptr;
  std::vector<ClassLoader*> kept_loaders_;  // Those whose classes this one has initiated.
  Role role_;
  bool is_parallel_capable_ = true;
};

bool has_security_manager();
// The JDK's own loaders hand a package of a boot module straight to the boot loader, so we need not ask them; unless
// a security manager wants to see each request.
bool goes_to_boot_loader(const ClassLoader& loader, std::string_view name);
size_t loaded_class_count();  // Since the start; arrays do not count.

// "p/q/C" gives "p/q".
constexpr std::string_view package_of(std::string_view class_name) {
  size_t slash = class_name.rfind('/');
  return class_name.substr(0, slash != std::string_view::npos ? slash : 0);
}

// `name` is an internal name or an array descriptor. Failure is a NoClassDefFoundError.
Result<Class*> load_class(Thread& thread, ClassLoader& loader, std::string_view name);
// The same, but the loader's own exception stays as it is, and a class that is merely absent gives null.
Result<Class*> load_class_if_present(Thread& thread, ClassLoader& loader, std::string_view name);
// `type` is a field descriptor or "V".
Result<Class*> load_type(Thread& thread, ClassLoader& loader, std::string_view type);

struct ClassDefinition {
  std::string_view name;  // May be empty.
  Bytes bytes;            // Not in the heap.
  Handle protection_domain;
  Handle class_data;
  std::string_view source;
  Class* nest_host = nullptr;  // Of a hidden nestmate.
  bool hidden = false;
  bool weak = false;                  // Of a hidden class: it may be unloaded before its loader.
  bool privileged = false;            // Honour the VM's annotations whatever the loader.
  bool trusted = false;               // Made by the VM: not verified.
  bool from_library = false;          // The bytes are those in the JDK's module image.
  const ClassFile* parsed = nullptr;  // From the start-up cache, in place of the bytes.
};
Result<Class*> define_class(Thread& thread, ClassLoader& loader, const ClassDefinition& definition);

// Loads Object, Class, String and the primitive types, without running Java code.
Result<void> load_first_classes(Thread& thread);

}  // namespace ijen

#pragma once

#include <atomic>
#include <span>
#include <string>
#include <string_view>

#include "runtime/class.h"
#include "runtime/thread.h"

namespace ijen {

class DeadMetadata;

// Grows under the loading lock; anyone may read it.
class ModuleSet {
 public:
  bool contains(const Module& module) const;
  void add(MetaArena& arena, Module& module);
  void add_new(MetaArena& arena, Module& module);  // It is not a member yet.
  void forget(const DeadMetadata& dead);

 private:
  struct Node {
    Low<Module> module;
    Low<Node> next;
  };
  Low<Node> first_;
};

// The VM's side of a java.lang.Module.
class Module {
 public:
  static Module& java_base();
  static Module& of(Ref java_module);

  std::string_view name;     // Empty for an unnamed module.
  std::string_view version;  // May be empty, like `location`.
  std::string_view location;
  ClassLoader* loader = nullptr;
  Ref* root = nullptr;
  Low<Module> next_in_loader;
  bool is_open = false;
  std::atomic<bool> reads_all_unnamed{false};
  ModuleSet reads;

  bool is_named() const { return !name.empty(); }
  Ref java_module() const;  // Null for java.base until the library has defined it.
  bool can_read(const Module& other) const;
};

// A run-time package: two classes are in the same one exactly when they point at the same Package.
class Package {
 public:
  std::string_view name;    // "java/lang"
  std::string_view source;  // The boot path entry that its first class came from, if any.
  Low<Module> module;
  std::atomic<bool> has_classes{false};
  std::atomic<bool> exported_to_all{false};
  std::atomic<bool> exported_to_unnamed{false};
  ModuleSet exported_to;

  bool is_exported_to(const Module& other) const;
};

struct ModuleFacts {
  std::string_view name, version, location;
  bool is_open;
};
ClassLoader& loader_of_module(Ref java_module);
// With the loading lock held, and without packages or checks.
Module& add_module(ClassLoader& loader, Ref java_module, const ModuleFacts& facts);

Result<void> define_module(Thread& thread, Handle java_module, bool is_open, Handle version, Handle location,
                           Handle package_names);
void set_boot_unnamed_module(Ref java_module);
void add_reads(Module& reader, Module& read);
void add_qualified_export(Package& package, Module& target);

// Pieces of messages.
// "p.C is in unnamed module of loader 'app'"
std::string describe_origin(const Class& type);
// "p.C and p.D are in module m of loader 'app'", or the origin of each with "; " between.
std::string describe_origins(const Class& first, const Class& second);
// The same, naming each loader's parent too.
std::string describe_origin_with_parent(const Class& type);
std::string describe_origins_with_parents(const Class& first, const Class& second);

}  // namespace ijen

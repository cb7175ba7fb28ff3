#pragma once

#include <string_view>

#include "heap/metaspace.h"
#include "runtime/class.h"
#include "runtime/thread.h"

namespace ijen {

// The VM's side of a java.lang.ClassLoader.
class ClassLoader {
 public:
  static ClassLoader& boot();
  static ClassLoader& of(Ref java_loader);  // Made on first use; null gives the boot loader.

  MetaArena arena;

  Ref java_loader() const;
  bool is_boot() const;
  bool is_privileged() const;                       // The boot or the platform loader.
  Class* find_loaded(std::string_view name) const;  // Defined or initiated here. Any thread, any time.
};

// `name` is an internal name or an array descriptor. Failure is a NoClassDefFoundError.
Result<Class*> load_class(Thread& thread, ClassLoader& loader, std::string_view name);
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
  bool privileged = false;  // Honour the VM's annotations whatever the loader.
  bool trusted = false;     // Made by the VM: not verified.
};
Result<Class*> define_class(Thread& thread, ClassLoader& loader, const ClassDefinition& definition);

// Opens the JDK image and loads Object, Class, String and the primitive types, without running Java code.
Result<void> load_first_classes(Thread& thread);

}  // namespace ijen

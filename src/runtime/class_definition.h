#pragma once

#include <string_view>

#include "runtime/class_loader.h"

// What loading shares with the making of classes.
namespace ijen {

// Holds the monitor of a loader that is not parallel-capable, as the JVM must while such a loader works.
class SerialLoaderLock {
 public:
  SerialLoaderLock(Thread& thread, ClassLoader& loader);
  ~SerialLoaderLock();

 private:
  Thread& thread_;
  Root locked_;
};

// Threads that race to load a boot class each build it, and all get the first one that was recorded.
Result<Class*> define_boot_class(Thread& thread, Module& module, const ClassDefinition& definition);
Thrown throw_duplicate_definition(Thread& thread, ClassLoader& loader, Class& type);

// An empty Class that has room for its vtable, and holds it. `number` is from identify.
Class& allocate_class(ClassLoader& loader, ClassGroup& group, std::span<const Low<Method>> vtable, uint16_t number = 0);
// The primitive types, void, and arrays of one dimension of the former.
Result<void> create_primitive_classes(Thread& thread);

}  // namespace ijen

#include "runtime/known.h"

#include "base/check.h"
#include "base/text.h"
#include "runtime/class_loader.h"

namespace ijen {

CoreClasses core;

Result<Class*> KnownClass::initialized(Thread& thread) {
  Class* type = TRY(load(thread));
  if (!type->is_initialized()) TRY(initialize_class(thread, *type));
  return type;
}

Result<Class*> KnownClass::load(Thread& thread) {
  if (Class* type = if_loaded()) return type;
  return load_class(thread, ClassLoader::boot(), name_);
}

Class* KnownClass::if_loaded() {
  Class* type = class_.load(std::memory_order_acquire);
  if (type != nullptr) return type;
  type = ClassLoader::boot().find_loaded(name_);
  if (type != nullptr) class_.store(type, std::memory_order_release);
  return type;
}

uint32_t KnownField::look_up() {
  Class* holder = ClassLoader::boot().find_loaded(holder_);
  if (holder == nullptr) fatal(concat(holder_, " is not loaded, and its field ", name_, " is wanted"));
  for (Class* type = holder; type != nullptr; type = type->super) {
    for (const Field& field : type->fields) {
      if (field.name() != name_) continue;
      offset_.store(field.offset, std::memory_order_relaxed);
      return field.offset;
    }
  }
  fatal(concat("this JDK's ", holder_, " has no field ", name_));
}

Result<Method*> KnownMethod::get(Thread& thread) {
  Class* holder = TRY(holder_.initialized(thread));
  Method* method = method_.load(std::memory_order_acquire);
  if (method != nullptr) return method;
  method = holder->declared_method(name_, descriptor_);
  if (method == nullptr) fatal(concat("this JDK's ", holder->name, " has no method ", name_, descriptor_));
  method_.store(method, std::memory_order_release);
  return method;
}

}  // namespace ijen

#include "runtime/mirror.h"

#include "base/jdk_version.h"
#include "runtime/allocation.h"
#include "runtime/class_loader.h"
#include "runtime/field_layout.h"
#include "runtime/inner_classes.h"
#include "runtime/known.h"
#include "runtime/lasting.h"
#include "runtime/module.h"

namespace ijen {
namespace {

constinit KnownField loader_field{"java/lang/Class", "classLoader"};
constinit KnownField module_field{"java/lang/Class", "module"};
constinit KnownField component_field{"java/lang/Class", "componentType"};
constinit KnownField class_data_field{"java/lang/Class", "classData"};
constinit KnownField protection_domain_field{"java/lang/Class", "protectionDomain"};
constinit KnownField modifiers_field{"java/lang/Class", "modifiers"};
constinit KnownField primitive_field{"java/lang/Class", "primitive"};

}  // namespace

Result<void> create_mirror(Thread& thread, Class& type) {
  StaticLayout layout = lay_out_static_fields(type, *core.class_class);
  uint32_t address = type.number != 0 ? startup_cache->place_mirror(type.number, layout.mirror_bytes) : 0;
  type.mirror = TRY(new_mirror(thread, *core.class_class, type, layout.mirror_bytes, layout.reference_count, address));
  loader_field.set(type.mirror, type.loader->java_loader());
  if (type.is_array()) {
    component_field.set(type.mirror, type.component->mirror);
    protection_domain_field.set(type.mirror, protection_domain_of(*type.component));
  }
  if (jdk_version.declares_vm_fields()) {
    modifiers_field.set<uint16_t>(type.mirror, class_modifiers(type));
    primitive_field.set(type.mirror, type.is_primitive());
  }
  return {};
}

void set_mirror_context(Class& type, Ref protection_domain, Ref class_data) {
  protection_domain_field.set(type.mirror, protection_domain);
  class_data_field.set(type.mirror, class_data);
}

void set_mirror_module(Class& type) {
  if (type.mirror) module_field.set(type.mirror, type.module().java_module());
}

Ref protection_domain_of(const Class& type) { return protection_domain_field.get(type.mirror); }

}  // namespace ijen

// JVMS 5.4: verification and preparation. No lock is held while verifying, which runs class loaders; threads that race
// each verify, and one commits.
#include <algorithm>

#include "base/text.h"
#include "classfile/flow.h"
#include "classfile/verifier.h"
#include "runtime/assumptions.h"
#include "runtime/class_hooks.h"
#include "runtime/class_loader.h"
#include "runtime/class_versions.h"
#include "runtime/exceptions.h"
#include "runtime/lasting.h"
#include "runtime/loader_constraints.h"
#include "runtime/member_lookup.h"
#include "runtime/module.h"
#include "runtime/observer.h"
#include "runtime/safepoint.h"
#include "runtime/unboxed_entry.h"

namespace ijen {
namespace {

constinit VmMutex linking_mutex;
constexpr uint16_t kFirstVersionWithoutSubroutines = 51;

class LoadedTypes final : public TypeOracle {
 public:
  LoadedTypes(Thread& thread, Class& version)
      : thread_(thread), type_(class_of_mirror(version.mirror)), file_(version.file->whole()) {}

  Type current() override { return &type_; }
  std::string_view current_name() override { return type_.name; }
  Result<Type> load(std::string_view name) override {
    Class* loaded = TRY(load_class(thread_, *type_.loader, name));
    if (std::find(consulted.begin(), consulted.end(), loaded) == consulted.end()) consulted.push_back(loaded);
    return loaded;
  }
  Type super_of(Type type) override { return static_cast<Class*>(type)->super.get(); }
  const ClassFile& file_of(Type type) override { return type == &type_ ? file_ : *static_cast<Class*>(type)->file; }
  bool in_current_package(Type type) override { return static_cast<Class*>(type)->package == type_.package; }

  std::vector<Class*> consulted;

 private:
  Thread& thread_;
  Class& type_;
  const ClassFile& file_;
};

Result<void> verify(Thread& thread, Class& type) {
  WorkScope work(Work::Verifying);
  // The new version of a redefined class has no hash.
  bool is_remembered = startup_cache != nullptr && type.file->content_hash != 0;
  if (is_remembered && TRY(startup_cache->was_verified(thread, type))) return {};
  LoadedTypes oracle(thread, type);
  ClassError error;
  if (!TRY(verify_class(oracle, error))) return throw_new(thread, error.class_name, error.message);
  if (is_remembered) startup_cache->verified(type, oracle.consulted);
  return {};
}

// Calls `visit(method, overridden)` for each vtable entry that the class takes over.
template <class Visit>
void for_each_override(Class& type, const Visit& visit) {
  if (type.super == nullptr || type.is_interface()) return;
  for (uint32_t i = 0; i < type.super->vtable_length; ++i) {
    if (type.vtable()[i]->holder == &type) visit(*type.vtable()[i], *type.super->vtable()[i]);
  }
}

// JVMS 5.4.2: a method and one that it overrides or implements must agree on the classes in their descriptor.
class OverrideConstraints {
 public:
  explicit OverrideConstraints(Class& type) : type_(type) {}

  // The message of the first violation, or "".
  std::string add() {
    for_each_override(type_, [&](Method& method, Method& overridden) { constrain(method, overridden); });
    if (type_.is_interface() || type_.all_interfaces.empty()) return violation_;
    // A pair from different loaders has at least one member that is not from this class's.
    for (Class* interface : type_.all_interfaces) constrain_if_foreign(*interface);
    for (Class* super = type_.super; super != nullptr; super = super->super) constrain_if_foreign(*super);
    return violation_;
  }

 private:
  void constrain_if_foreign(Class& super) {
    if (super.loader == type_.loader) return;
    for (Method& method : super.methods) {
      if (method.is_static() || (method.flags & acc::kPublic) == 0 || !needs_constraints(method.descriptor())) continue;
      for (Class* interface : type_.all_interfaces) {
        Method* declared = interface->declared_method(method.name(), method.descriptor(), method.hash);
        if (declared == nullptr || !declared->needs_dispatch()) continue;
        if (Method* selected = select_method(type_, *declared)) constrain(*selected, *declared);
      }
    }
  }

  void constrain(Method& method, Method& overridden) {
    Class &holder = *method.holder, &super = *overridden.holder;
    if (holder.loader == super.loader || !violation_.empty()) return;
    std::string_view name = add_constraints(method.descriptor(), *holder.loader, *super.loader);
    if (name.empty()) return;
    std::string ending =
        concat(" have different Class objects for the type ", replaced(name, '/', '.'), " used in the signature (");
    if (super.is_interface()) {
      violation_ =
          concat("loader constraint violation in interface itable initialization for class ", type_.java_name(),
                 ": when selecting method '", overridden.source_signature(), "' the class loader ",
                 super.loader->name_and_id(), " for super interface ", super.java_name(), ", and the class loader ",
                 holder.loader->name_and_id(), " of the selected method's ", holder.category(), ", ",
                 holder.java_name(), ending, describe_origins_with_parents(super, holder), ")");
    } else {
      violation_ = concat("loader constraint violation for class ", type_.java_name(),
                          ": when selecting overriding method '", method.source_signature(), "' the class loader ",
                          holder.loader->name_and_id(), " of the selected method's type ", holder.java_name(),
                          ", and the class loader ", super.loader->name_and_id(), " for its super type ",
                          super.java_name(), ending, describe_origins_with_parents(holder, super), ")");
    }
  }

  Class& type_;
  std::string violation_;
};

void remove_subroutines(Class& type) {
  for (Method& method : type.methods) {
    if (method.kind != MethodKind::Bytecode) continue;
    std::vector<uint8_t> body = inline_subroutines(*type.file, method.code());
    if (body.empty()) continue;
    uint8_t* kept = type.arena().make_array<uint8_t>(body.size()).data();
    std::copy(body.begin(), body.end(), kept);
    method.code_body = kept;
  }
}

void add_implementor(Class& super, Class& concrete) {
  if (super.has_many_implementors) return;
  super.has_many_implementors = super.sole_implementor != nullptr;
  super.sole_implementor = super.has_many_implementors ? nullptr : &concrete;
}

void enter_hierarchy(Class& type) {
  for_each_override(type, [](Method&, Method& overridden) { overridden.is_overridden = true; });
  if (type.is_abstract() || type.is_interface()) return;
  for (Class* super = &type; super != nullptr; super = super->super) add_implementor(*super, type);
  for (Class* interface : type.all_interfaces) add_implementor(*interface, type);
}

bool is_linked(const Class& type) { return type.state.load(std::memory_order_acquire) != ClassState::Loaded; }

}  // namespace

Result<void> link_version(Thread& thread, Class& version) {
  if (version.needs_verification) TRY(verify(thread, version));
  if (version.file->major_version < kFirstVersionWithoutSubroutines) remove_subroutines(version);
  return {};
}

Result<void> link_class(Thread& thread, Class& type) {
  if (is_linked(type)) return {};
  if (!type.loader->is_boot() && thread.stack_exhausted()) return throw_stack_overflow(thread);
  if (type.super != nullptr) TRY(link_class(thread, *type.super));
  for (Class* interface : type.interfaces) TRY(link_class(thread, *interface));

  if (type.needs_verification && !is_linked(type)) TRY(verify(thread, type));
  if (!type.loader->is_boot()) {
    std::string violation = OverrideConstraints(type).add();
    if (!violation.empty()) return throw_new(thread, "java/lang/LinkageError", violation);
  }

  {
    VmLock lock(thread, linking_mutex);
    if (is_linked(type)) return {};
    if (type.file->major_version < kFirstVersionWithoutSubroutines) remove_subroutines(type);
    if (type.is_magic_accessor && !type.loader->is_boot()) add_unboxed_entry(type);
    change_hierarchy(thread, type, [&] { enter_hierarchy(type); });
    type.state.store(ClassState::Linked, std::memory_order_release);
  }
  if (auto* linked = class_hooks.linked.load()) linked(thread, type);
  return {};
}

}  // namespace ijen

// JVMS 5.3.5: from bytes to a loaded class.
#include "runtime/class_definition.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <vector>

#include "base/options.h"
#include "base/text.h"
#include "classfile/parser.h"
#include "runtime/access.h"
#include "runtime/class_hooks.h"
#include "runtime/constant_pool.h"
#include "runtime/engine.h"
#include "runtime/exceptions.h"
#include "runtime/field_layout.h"
#include "runtime/known.h"
#include "runtime/lasting.h"
#include "runtime/loader_constraints.h"
#include "runtime/loading_lock.h"
#include "runtime/mirror.h"
#include "runtime/module.h"
#include "runtime/observer.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"
#include "runtime/vtable.h"

namespace ijen {
namespace {

constexpr std::string_view kIncompatible = "java/lang/IncompatibleClassChangeError";
constinit std::atomic<size_t> defined_count{0};
constinit VmMutex library_mutex;

// The classes whose supertypes this thread is loading.
class PendingDefinition {
 public:
  PendingDefinition(ClassLoader& loader, std::string_view name) : loader_(loader), name_(name), outer_(newest) {
    newest = this;
  }
  ~PendingDefinition() { newest = outer_; }
  PendingDefinition(const PendingDefinition&) = delete;
  PendingDefinition& operator=(const PendingDefinition&) = delete;

  bool is_circular() const {
    for (const PendingDefinition* other = outer_; other != nullptr; other = other->outer_) {
      if (&other->loader_ == &loader_ && other->name_ == name_) return true;
    }
    return false;
  }

 private:
  static inline thread_local const PendingDefinition* newest = nullptr;

  ClassLoader& loader_;
  std::string_view name_;
  const PendingDefinition* outer_;
};

bool permits(const Class& sealed, const Class& subclass) {
  Bytes permitted = sealed.file->attribute("PermittedSubclasses");
  if (permitted.data() == nullptr) return true;
  if (&sealed.module() != &subclass.module()) return false;
  if ((subclass.flags & acc::kPublic) == 0 && sealed.package != subclass.package) return false;
  for (size_t at = 2; at < permitted.size(); at += 2) {
    if (sealed.file->class_name(read_u16(&permitted[at])) == subclass.name) return true;
  }
  return false;
}

// `role` is "superclass" or "superinterface".
Result<void> check_supertype_access(Thread& thread, Class& type, Class& super, std::string_view role) {
  ClassAccess access = class_access(type, super);
  if (access == ClassAccess::Allowed) return {};
  if (access != ClassAccess::NotPublic) {
    return throw_new(thread, "java/lang/IllegalAccessError",
                     concat(role, super.is_interface() ? "" : " access",
                            " check failed: ", describe_module_barrier(type, super, access)));
  }
  return throw_new(thread, "java/lang/IllegalAccessError",
                   concat("class ", type.java_name(), " cannot access its ",
                          super.is_abstract() && !super.is_interface() ? "abstract " : "", role, " ", super.java_name(),
                          " (", describe_origins(type, super), ")"));
}

Result<void> check_supertypes(Thread& thread, Class& type) {
  auto refuse = [&](std::string_view what, const Class& super) {
    return throw_new(thread, kIncompatible,
                     concat("class ", type.java_name(), " cannot ", what, " ", super.java_name()));
  };
  Class& super = *type.super;
  if (super.is_final()) return refuse("inherit from final class", super);
  if (!permits(super, type)) return refuse("inherit from sealed class", super);
  if (super.is_magic_accessor && !type.is_magic_accessor) {
    return throw_new(thread, "java/lang/IllegalAccessError",
                     concat("class ", type.java_name(), " loaded by ", type.loader->name_and_id(),
                            " cannot access jdk/internal/reflect superclass ", super.java_name()));
  }
  TRY(check_supertype_access(thread, type, super, "superclass"));
  for (Class* interface : type.interfaces) {
    if (!permits(*interface, type)) {
      return refuse(type.is_interface() ? "extend sealed interface" : "implement sealed interface", *interface);
    }
    TRY(check_supertype_access(thread, type, *interface, "superinterface"));
  }
  if (Method* overridden = overridden_final_method(type)) {
    return throw_new(thread, kIncompatible,
                     concat("class ", type.java_name(), " overrides final method ", overridden->qualified_name(),
                            overridden->descriptor()));
  }
  return {};
}

Result<void> check_supertype_packages(Thread& thread, Class& type) {
  for (Class* interface : type.interfaces) TRY(check_package_access(thread, type, type.loader->resolver(), *interface));
  return check_package_access(thread, type, type.loader->resolver(), *type.super);
}

void collect_interfaces(Class& type) {
  if (type.super != nullptr) {
    type.all_interfaces = type.super->all_interfaces;
    type.inherits_default = type.super->inherits_default;
  }
  if (type.interfaces.empty()) return;
  std::vector<Low<Class>> all;
  all.reserve(type.all_interfaces.size() + 16);
  all.assign(type.all_interfaces.begin(), type.all_interfaces.end());
  auto add = [&](Class* interface) {
    if (std::find(all.begin(), all.end(), interface) != all.end()) return false;
    all.emplace_back(interface);
    type.inherits_default |= interface->declares_default;
    return true;
  };
  for (Class* direct : type.interfaces) {
    if (!add(direct)) continue;
    for (Class* inherited : direct->all_interfaces) add(inherited);
  }
  type.all_interfaces = type.arena().make_array<Low<Class>>(all.size());
  std::copy(all.begin(), all.end(), type.all_interfaces.begin());
}

void fill_display(Class& type) {
  if (type.super != nullptr) {
    std::copy_n(type.super->display, Class::kDisplaySize, type.display);
    bool fits = !type.is_interface() && type.super->depth + 1 < Class::kDisplaySize;
    type.depth = fits ? type.super->depth + 1 : Class::kNotInDisplay;
  }
  if (type.depth != Class::kNotInDisplay) type.display[type.depth] = &type;
}

// An empty finalize() needs no call.
bool has_finalizer(const Class& type) {
  if (!options.finalization) return false;
  static const uint32_t hash = member_hash("finalize", "()V");
  Method* finalize = type.declared_method("finalize", "()V", hash);
  if (finalize == nullptr || finalize->is_static()) return type.super != nullptr && type.super->has_finalizer;
  return finalize->kind != MethodKind::Bytecode || finalize->code().bytes().size() > 1;
}

std::span<Method> make_methods(void* memory, const ClassFile& file) {
  std::span<Method> methods(static_cast<Method*>(memory), file.methods().size());
  uint16_t index = 0;
  for (const MemberInfo& member : file.methods()) {
    Method& method = *new (&methods[index]) Method;
    method.index = index++;
    method.hash = member.hash;
    method.flags = member.flags;
    method.hints = member.hints;
    std::string_view descriptor = file.utf8(member.descriptor);
    int slots = method.is_static() ? 0 : 1;
    auto parameter = Parameters(descriptor).begin();
    for (; parameter != Parameters::end(); ++parameter) slots += slots_of(kind_of({parameter.position, 1}));
    method.argument_slots = slots;
    method.result = kind_of({parameter.position + 1, 1});
    if (member.code != 0) {
      method.code_body = file.at(member.code);
    } else {
      method.kind = method.is_abstract() ? MethodKind::Abstract : MethodKind::Native;
    }
  }
  return methods;
}

void log_definition(const Class& type, std::string_view source) {
  const Module& module = type.module();
  std::string line =
      concat("[class,load] ", type.java_name(), " source: ", source.empty() ? module.location : source, "\n");
  static_cast<void>(write(STDOUT_FILENO, line.data(), line.size()) < 0);
}

class Definer {
 public:
  // `module` gets the class's package if that is new.
  Definer(Thread& thread, Module& module, const ClassDefinition& definition)
      : thread_(thread),
        loader_(*module.loader),
        group_(definition.weak ? ClassGroup::create_for_hidden_class() : loader_),
        module_(module),
        definition_(definition) {
    if (definition.weak) pins_.add(*group_.lifetime());
  }

  // Gives the class that the loader holds under the name afterwards, which is another if that came first.
  Result<Class*> run(bool& was_first) {
    if (class_hooks.rewrite != nullptr) definition_ = offer_to_agents(thread_, module_, definition_, rewritten_);
    TRY(parse());
    TRY(load_supertypes());
    Class* recorded = TRY(build_and_publish(was_first));
    if (!was_first) return recorded;
    ++defined_count;
    if (options.log_classes) log_definition(*recorded, definition_.source);
    if (are_classes_watched()) announce_loaded(thread_, *recorded, rewritten_);
    return recorded;
  }

 private:
  Result<Class*> build_and_publish(bool& was_first) {
    // Were two threads to build one of the JDK's classes, the one that lasts might lose the race.
    std::optional<VmLock> lock;
    if (definition_.from_library) {
      lock.emplace(thread_, library_mutex);
      if (Class* earlier = loader_.find_loaded(name_)) return earlier;
    }
    Class& type = *TRY(build());
    // The JDK's own classes were checked when the JDK was built.
    if (super_ != nullptr && !(loader_.is_boot() && module_.is_named() && !definition_.hidden)) {
      TRY(check_supertypes(thread_, type));
    }
    if (core.class_class != nullptr) {
      TRY(create_mirror(thread_, type));
      set_mirror_context(type, definition_.protection_domain.get(), definition_.class_data.get());
    }
    if (!loader_.is_boot() && has_security_manager()) TRY(check_supertype_packages(thread_, type));
    if (definition_.nest_host != nullptr) keep_loaded(type, *definition_.nest_host);
    Class* recorded = TRY(publish(type));
    was_first = recorded == &type;
    return recorded;
  }

  bool is_trusted() const {
    return definition_.trusted || options.verification == Verification::None ||
           (loader_.is_boot() && options.verification == Verification::Remote);
  }

  Result<void> parse() {
    TRY(make_room_for_class(thread_, 2 * definition_.bytes.size()));
    // Only the JDK's own classes are spared the format check: everything after it relies on well-formed constants.
    ParseOptions parse_options{
        .expected_name = definition_.name,
        .check_format = !rewritten_.bytes.empty() ||
                        (!definition_.trusted && !(loader_.is_boot() && module_.is_named() && is_trusted())),
        .privileged = definition_.privileged || loader_.is_privileged(),
        .enable_preview = options.enable_preview,
        .from_library = definition_.from_library && rewritten_.bytes.empty()};
    file_ = definition_.parsed;
    if (file_ == nullptr && startup_cache != nullptr) {
      parse_options.content_hash = startup_cache->hash_of_class(definition_.bytes);
      file_ = startup_cache->find_class(definition_.bytes.size(), parse_options);
    }
    ClassError error;
    auto allocate = [&](size_t bytes) { return group_.arena.allocate(bytes); };
    if (file_ == nullptr) file_ = parse_class(definition_.bytes, parse_options, allocate, error);
    if (file_ == nullptr) return throw_new(thread_, error.class_name, error.message);

    name_ = file_->name();
    if (!definition_.name.empty() && definition_.name != name_) {
      if (!definition_.hidden) {
        return throw_new(thread_, "java/lang/NoClassDefFoundError",
                         concat(definition_.name, " (wrong name: ", name_, ")"));
      }
      name_ = definition_.name;
    }
    if (!loader_.is_privileged() && name_.starts_with("java/")) {
      return throw_new(thread_, "java/lang/SecurityException",
                       concat("Class loader (instance of): ", loader_.name_and_id(),
                              " tried to load prohibited package name: ", replaced(package_of(name_), '/', '.')));
    }
    return {};
  }

  Result<void> load_supertypes() {
    PendingDefinition pending(loader_, definition_.hidden ? std::string_view() : name_);
    if (!definition_.hidden && pending.is_circular())
      return throw_new(thread_, "java/lang/ClassCircularityError", name_);

    interfaces_ = group_.arena.make_array<Low<Class>>(file_->interfaces().size());
    for (size_t i = 0; i < interfaces_.size(); ++i) {
      Class* interface = TRY(load_class(thread_, loader_, file_->class_name(file_->interfaces()[i])));
      if (!interface->is_interface()) {
        return throw_new(thread_, kIncompatible,
                         concat("class ", replaced(name_, '/', '.'), " can not implement ", interface->java_name(),
                                ", because it is not an interface (", describe_origin(*interface), ")"));
      }
      interfaces_[i] = interface;
    }
    if (file_->super_class == 0) return {};
    super_ = TRY(load_class(thread_, loader_, file_->class_name(file_->super_class)));
    if (!super_->is_interface()) return {};
    return throw_new(
        thread_, kIncompatible,
        concat("class ", replaced(name_, '/', '.'), " has interface ", super_->java_name(), " as super class"));
  }

  Package& package() {
    if (Package* known = loader_.find_package(package_of(name_))) return *known;
    MutexLock lock(loading_mutex);
    return loader_.package_for(package_of(name_), module_);
  }

  Result<Class*> build() {
    Package& own_package = package();
    size_t method_bytes = file_->methods().size() * sizeof(Method), member_bytes = method_bytes + pool_bytes(*file_);
    uint16_t number = identify(
        thread_, {name_, *own_package.module, file_, super_, interfaces_, definition_.nest_host, definition_.hidden});
    auto* members = static_cast<uint8_t*>(number != 0 ? startup_cache->place_members(number, member_bytes) : nullptr);
    if (members != nullptr) {
      group_.arena.charge(member_bytes);
    } else {
      number = 0;
      members = static_cast<uint8_t*>(group_.arena.allocate(member_bytes));
    }
    std::span<Method> methods = make_methods(members, *file_);
    std::vector<Low<Method>> vtable = build_vtable(*file_, methods, super_, own_package);
    if (vtable.size() >= Method::kNoVtableIndex) {
      return throw_new(thread_, "java/lang/LinkageError",
                       concat("class ", replaced(name_, '/', '.'), " has more than 65534 virtual methods"));
    }
    Class& type = allocate_class(loader_, group_, vtable, number);
    type.file = file_;
    type.flags = file_->flags;
    type.name = definition_.hidden ? hidden_name(type) : name_;
    type.is_hidden = definition_.hidden;
    type.package = &own_package;
    type.super = super_;
    type.interfaces = interfaces_;
    type.methods = methods;
    if (definition_.hidden) type.resolved_nest_host = definition_.nest_host != nullptr ? definition_.nest_host : &type;
    for (Method& method : methods) {
      method.holder = &type;
      prepare_method(method);
      if (!type.is_interface() || method.is_static()) continue;
      type.declares_default |= !method.is_abstract();
      // Whether a default is overridden depends on the receiver's whole hierarchy, so we never claim that it is not.
      method.is_overridden = !method.is_private();
    }
    type.has_finalizer = has_finalizer(type);
    type.is_magic_accessor = is_magic_accessor();
    type.needs_verification = !is_trusted() && !type.is_magic_accessor;
    collect_interfaces(type);
    fill_display(type);
    lay_out_instance_fields(type);
    place_pool(type, type, members + method_bytes);
    return &type;
  }

  bool is_magic_accessor() const {
    if (loader_.is_boot() && name_ == "jdk/internal/reflect/MagicAccessorImpl") return true;
    return super_ != nullptr && super_->is_magic_accessor &&
           (loader_.is_boot() || loader_.role() == ClassLoader::Role::Reflection);
  }

  std::string_view hidden_name(const Class& type) {
    char suffix[24];
    std::snprintf(suffix, sizeof(suffix), "+0x%016x", low_address(&type));
    return group_.keep(concat(name_, suffix));
  }

  Result<Class*> publish(Class& type) {
    Class* required = nullptr;
    {
      MutexLock lock(loading_mutex);
      if (!type.is_hidden) {
        if (Class* earlier = loader_.find_loaded(type.name)) return earlier;
        required = bind_constraint(loader_, type);
      }
      if (required == nullptr) {
        if (!type.package->has_classes && loader_.is_boot()) type.package->source = loader_.keep(definition_.source);
        type.package->has_classes.store(true, std::memory_order_release);
        group_.adopt(type);
        if (!type.is_hidden) loader_.record(type);
        return &type;
      }
    }
    return throw_constraint_violation(thread_, loader_, type, *required);
  }

  Thread& thread_;
  ClassLoader& loader_;
  ClassGroup& group_;
  ClassPins pins_;
  Module& module_;
  ClassDefinition definition_;
  RewrittenClass rewritten_;
  const ClassFile* file_ = nullptr;
  std::string_view name_;
  Class* super_ = nullptr;
  std::span<Low<Class>> interfaces_;
};

}  // namespace

size_t loaded_class_count() { return defined_count; }

Thrown throw_duplicate_definition(Thread& thread, ClassLoader& loader, Class& type) {
  return throw_new(thread, "java/lang/LinkageError",
                   concat("loader ", loader.name_and_id(), " attempted duplicate ", type.category(), " definition for ",
                          type.java_name(), ". (", describe_origin_with_parent(type), ")"));
}

Result<Class*> define_class(Thread& thread, ClassLoader& loader, const ClassDefinition& definition) {
  WorkScope work(Work::Loading);
  Package* package = definition.name.empty() ? nullptr : loader.find_package(package_of(definition.name));
  Definer definer(thread, package != nullptr ? *package->module : loader.unnamed_module(), definition);
  bool was_first = false;
  if (definition.hidden) return definer.run(was_first);
  SerialLoaderLock lock(thread, loader);
  Class* type = TRY(definer.run(was_first));
  if (!was_first) return throw_duplicate_definition(thread, loader, *type);
  return type;
}

Result<Class*> define_boot_class(Thread& thread, Module& module, const ClassDefinition& definition) {
  bool was_first = false;
  return Definer(thread, module, definition).run(was_first);
}

}  // namespace ijen

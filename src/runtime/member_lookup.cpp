#include "runtime/member_lookup.h"

#include <algorithm>
#include <vector>

#include "base/jdk_version.h"
#include "base/text.h"
#include "runtime/access.h"
#include "runtime/class_loader.h"
#include "runtime/engine.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/loader_constraints.h"
#include "runtime/loading_lock.h"
#include "runtime/module.h"

namespace ijen {

struct InterfaceView {
  Method method;
  Low<Method> inherited;
  Low<InterfaceView> next;
};

namespace {

constexpr std::string_view kIncompatible = "java/lang/IncompatibleClassChangeError";
constexpr std::string_view kIllegalAccess = "java/lang/IllegalAccessError";
constexpr std::string_view kAbstractMethod = "java/lang/AbstractMethodError";

struct Signature {
  std::string_view name, descriptor;
  uint32_t hash = member_hash(name, descriptor);

  Method* declared_in(const Class& type) const { return type.declared_method(name, descriptor, hash); }
};

bool is_inheritable(const Method* method) { return method != nullptr && !method->is_static() && !method->is_private(); }

bool contains(std::span<const Low<Class>> types, const Class& type) {
  return std::find(types.begin(), types.end(), &type) != types.end();
}

// JVMS 5.4.3.3: the maximally-specific superinterface methods of a class or interface.
class SpecificMethods {
 public:
  SpecificMethods(const Class& type, const Signature& signature) {
    for (Class* interface : type.all_interfaces) {
      Method* method = signature.declared_in(*interface);
      if (!is_inheritable(method)) continue;
      auto hides_it = [&](Method* other) { return contains(other->holder->all_interfaces, *interface); };
      if (std::any_of(methods_.begin(), methods_.end(), hides_it)) continue;
      std::erase_if(methods_, [&](Method* other) { return contains(interface->all_interfaces, *other->holder); });
      methods_.push_back(method);
    }
  }

  bool conflict() const { return std::count_if(methods_.begin(), methods_.end(), has_body) > 1; }

  // One with a body if there is any, else an abstract one, else null.
  Method* best() const {
    auto with_body = std::find_if(methods_.begin(), methods_.end(), has_body);
    return with_body != methods_.end() ? *with_body : methods_.empty() ? nullptr : methods_.front();
  }

  Thrown throw_conflict(Thread& thread) const {
    std::string message = "Conflicting default methods:";
    for (Method* method : methods_) message += concat(' ', method->holder->name, '.', method->name());
    return throw_new(thread, kIncompatible, message);
  }

 private:
  static bool has_body(const Method* method) { return !method->is_abstract(); }

  std::vector<Method*> methods_;
};

Method* polymorphic_method(const Class& type, std::string_view name) {
  if (type.name != "java/lang/invoke/MethodHandle" && type.name != "java/lang/invoke/VarHandle") return nullptr;
  for (Method& method : type.methods) {
    if (method.name() == name && is_signature_polymorphic(method)) return &method;
  }
  return nullptr;
}

Method* find_in_superclasses(const Class& type, const Signature& signature) {
  for (const Class* holder = &type; holder != nullptr; holder = holder->super) {
    if (Method* method = signature.declared_in(*holder)) return method;
    if (Method* method = polymorphic_method(*holder, signature.name)) return method;
  }
  return nullptr;
}

Method* find_in_interface(const Class& type, const Signature& signature) {
  if (Method* method = signature.declared_in(type)) return method;
  Method* method = signature.declared_in(*core.object);
  return is_inheritable(method) && (method->flags & acc::kPublic) != 0 ? method : nullptr;
}

// The method of a class that an interface's method selects, before any default counts.
Method* find_implementation(const Class& receiver, const Signature& signature) {
  for (const Class* holder = &receiver; holder != nullptr; holder = holder->super) {
    Method* method = signature.declared_in(*holder);
    if (is_inheritable(method)) return method;
  }
  return nullptr;
}

Method* find_instance_method(const Class& type, const Signature& signature) {
  for (const Class* holder = &type; holder != nullptr; holder = holder->super) {
    Method* method = signature.declared_in(*holder);
    if (method != nullptr && !method->is_static()) return method;
  }
  return SpecificMethods(type, signature).best();
}

Signature signature_of(const Method& method) { return {method.name(), method.descriptor(), method.hash}; }
std::string quoted(const Method& method) { return concat('\'', method.source_signature(), '\''); }

std::string_view access_word(uint16_t flags) {
  return (flags & acc::kProtected) != 0 ? "protected " : (flags & acc::kPrivate) != 0 ? "private " : "";
}

Thrown throw_inaccessible(Thread& thread, Class& caller, Class& holder, uint16_t flags, std::string_view member) {
  bool is_private = (flags & acc::kPrivate) != 0;
  return throw_new(
      thread, kIllegalAccess,
      concat("class ", caller.java_name(), " tried to access ", member, " (", describe_origins(caller, holder), ")",
             is_private ? describe_nest_problem(caller) + describe_nest_problem(holder) : ""));
}

Result<void> check_field_use(Thread& thread, Class& caller, Class& type, Field& field) {
  Class& holder = *field.holder;
  if (!TRY(can_access_member(thread, caller, type, holder, field.flags))) {
    return throw_inaccessible(thread, caller, holder, field.flags,
                              concat(access_word(field.flags), "field ", holder.java_name(), '.', field.name()));
  }
  if (caller.loader == holder.loader) return {};
  if (add_constraints(field.descriptor(), *caller.loader, *holder.loader).empty()) return {};
  std::string name = replaced(class_name_of(field.descriptor()), '/', '.');
  return throw_new(
      thread, "java/lang/LinkageError",
      concat("loader constraint violation: when resolving field \"", field.name(), "\" of type ", name,
             ", the class loader ", caller.loader->name_and_id(), " of the current class, ", caller.java_name(),
             ", and the class loader ", holder.loader->name_and_id(), " for the field's defining ", holder.category(),
             ", ", holder.java_name(), ", have different Class objects for type ", name, " (",
             describe_origins_with_parents(caller, holder), ")"));
}

Result<void> check_method_use(Thread& thread, Class& caller, Class& type, Method& method) {
  Class& holder = *method.holder;
  // JLS 10.7: an array's clone is public.
  bool is_array_clone = type.is_array() && method.name() == "clone";
  if (!is_array_clone && !TRY(can_access_member(thread, caller, type, holder, method.flags))) {
    return throw_inaccessible(
        thread, caller, holder, method.flags,
        concat(method.is_abstract() ? "abstract " : "", access_word(method.flags), "method ", quoted(method)));
  }
  // An accessor that the VM made was given the method's own classes, and asks its loader for none.
  if (caller.loader == holder.loader || (caller.is_magic_accessor && caller.is_hidden)) return {};
  std::string_view disputed = add_constraints(method.descriptor(), *caller.loader, *holder.loader);
  if (disputed.empty()) return {};
  return throw_new(thread, "java/lang/LinkageError",
                   concat("loader constraint violation: when resolving ", type.is_interface() ? "interface " : "",
                          "method '", source_signature(type.java_name(), method.name(), method.descriptor()),
                          "' the class loader ", caller.loader->name_and_id(), " of the current class, ", caller.name,
                          ", and the class loader ", holder.loader->name_and_id(), " for the method's defining class, ",
                          holder.name, ", have different Class objects for the type ", disputed,
                          " used in the signature (", describe_origins_with_parents(caller, holder), ")"));
}

// JVMS 6.5, invokespecial.
Result<Method*> select_special(Thread& thread, Class* caller, Class& type, Method& resolved) {
  if (resolved.name() == "<init>") {
    if (resolved.holder == &type) return &resolved;
    return throw_new(
        thread, "java/lang/NoSuchMethodError",
        concat(type.java_name(), ": method '", source_signature("", "<init>", resolved.descriptor()), "' not found"));
  }
  Class* start = &type;
  Method* selected = &resolved;
  if (caller != nullptr && caller != &type && type.is_interface()) {
    if (!contains(caller->interfaces, type) && !caller->is_magic_accessor) {
      return throw_new(thread, kIncompatible,
                       concat("Interface method reference: '",
                              source_signature(type.java_name(), resolved.name(), resolved.descriptor()),
                              "', is in an indirect superinterface of ", caller->java_name()));
    }
  } else if (caller != nullptr && caller != &type && caller->super != &type && caller->is_subtype_of(type)) {
    start = caller->super;
    selected = find_instance_method(*start, signature_of(resolved));
  }
  if (selected->holder->is_interface() && selected->holder != start) {
    SpecificMethods candidates(*start, signature_of(*selected));
    if (candidates.conflict()) return candidates.throw_conflict(thread);
  }
  if (!selected->is_abstract()) return selected;
  return throw_new(thread, kAbstractMethod,
                   concat('\'', source_signature(type.java_name(), selected->name(), selected->descriptor()), '\''));
}

Thrown throw_abstract_method(Thread& thread, Class& receiver, Method& resolved, Method* selected) {
  std::string message =
      concat("Receiver class ", receiver.java_name(), " does not define or inherit an implementation of the resolved ",
             "method '", resolved.is_abstract() ? "abstract " : "",
             source_signature("", resolved.name(), resolved.descriptor()), "' of ", resolved.holder->category(), " ",
             resolved.holder->java_name(), ".");
  if (selected != nullptr && selected != &resolved) {
    message += concat(" Selected method is 'abstract ", selected->source_signature(), "'.");
  }
  return throw_new(thread, kAbstractMethod, message);
}

}  // namespace

Field* find_field(Class& type, std::string_view name, std::string_view descriptor) {
  for (Class* holder = &type; holder != nullptr; holder = holder->super) {
    if (Field* field = holder->declared_field(name, descriptor)) return field;
    for (Class* direct : holder->interfaces) {
      if (Field* field = direct->declared_field(name, descriptor)) return field;
      for (Class* inherited : direct->all_interfaces) {
        if (Field* field = inherited->declared_field(name, descriptor)) return field;
      }
    }
  }
  return nullptr;
}

Method* find_method(Class& type, std::string_view name, std::string_view descriptor) {
  Signature signature{name, descriptor};
  Method* method = type.is_interface() ? find_in_interface(type, signature) : find_in_superclasses(type, signature);
  return method != nullptr ? method : SpecificMethods(type, signature).best();
}

// JVMS 2.9.3.
bool is_signature_polymorphic(const Method& method) {
  constexpr uint16_t kFlags = acc::kNative | acc::kVarargs;
  return (method.flags & kFlags) == kFlags && method.descriptor().starts_with("([Ljava/lang/Object;)") &&
         (method.holder->name == "java/lang/invoke/MethodHandle" ||
          method.holder->name == "java/lang/invoke/VarHandle");
}

Result<Field*> resolve_field(Thread& thread, Class* caller, Class& type, std::string_view name,
                             std::string_view descriptor, Bytecode use) {
  Field* field = find_field(type, name, descriptor);
  if (field == nullptr) {
    return throw_new(thread, "java/lang/NoSuchFieldError",
                     jdk_version.describes_missing_fields()
                         ? concat("Class ", type.java_name(), " does not have member field '",
                                  source_type_name(descriptor), ' ', name, '\'')
                         : std::string(name));
  }
  if (caller != nullptr) TRY(check_field_use(thread, *caller, type, *field));
  bool wants_static = use == Bytecode::getstatic || use == Bytecode::putstatic;
  if (field->is_static() == wants_static) return field;
  return throw_new(thread, kIncompatible,
                   concat("Expected ", wants_static ? "static" : "non-static", " field ", type.java_name(), '.', name));
}

Result<Method*> resolve_method(Thread& thread, Class* caller, Class& type, std::string_view name,
                               std::string_view descriptor, Bytecode use) {
  if (use == Bytecode::invokevirtual && type.is_interface()) {
    return throw_new(thread, kIncompatible, concat("Found interface ", type.java_name(), ", but class was expected"));
  }
  if (use == Bytecode::invokeinterface && !type.is_interface()) {
    return throw_new(thread, kIncompatible, concat("Found class ", type.java_name(), ", but interface was expected"));
  }
  auto as_named = [&] { return concat('\'', source_signature(type.java_name(), name, descriptor), '\''); };
  Method* method = find_method(type, name, descriptor);
  if (method == nullptr) return throw_new(thread, "java/lang/NoSuchMethodError", as_named());
  if (caller != nullptr) TRY(check_method_use(thread, *caller, type, *method));

  if (use == Bytecode::invokestatic && !method->is_static()) {
    return throw_new(thread, kIncompatible, "Expected static method " + quoted(*method));
  }
  if (use != Bytecode::invokestatic && method->is_static()) {
    return throw_new(thread, kIncompatible,
                     use == Bytecode::invokevirtual ? "Expecting non-static method " + as_named()
                                                    : "Expected instance not static method " + as_named());
  }
  if (use == Bytecode::invokespecial) method = TRY(select_special(thread, caller, type, *method));
  TRY(link_class(thread, *method->holder));
  return method;
}

Method& view_through(Class& interface, Method& inherited) {
  MutexLock lock(loading_mutex);
  for (InterfaceView* view = interface.views; view != nullptr; view = view->next) {
    if (view->inherited == &inherited) return view->method;
  }
  auto* view = interface.arena().make<InterfaceView>();
  view->inherited = &inherited;
  view->next = std::exchange(interface.views, view);
  Method& method = view->method;
  method.kind = MethodKind::Abstract;
  method.holder = &interface;
  method.made_name = ClassGroup::of(interface).keep(inherited.name()).data();
  method.made_descriptor = ClassGroup::of(interface).keep(inherited.descriptor()).data();
  method.hash = inherited.hash;
  method.flags = acc::kPublic | acc::kAbstract;
  method.argument_slots = inherited.argument_slots;
  method.result = inherited.result;
  method.is_overridden = true;
  prepare_method(method);
  return method;
}

Method* private_method_behind(const Method& resolved) {
  if (resolved.made_name == nullptr || resolved.kind != MethodKind::Abstract) return nullptr;
  Method* viewed = reinterpret_cast<const InterfaceView&>(resolved).inherited;
  return viewed->is_private() ? viewed : nullptr;
}

Method* select_method(Class& receiver, Method& resolved) {
  Method* selected = &resolved;
  if (resolved.vtable_index != Method::kNoVtableIndex) {
    selected = receiver.vtable()[resolved.vtable_index];
  } else if (resolved.needs_dispatch()) {
    if (!contains(receiver.all_interfaces, *resolved.holder)) return nullptr;
    if (Method* own = private_method_behind(resolved)) return own;
    Signature signature = signature_of(resolved);
    selected = find_implementation(receiver, signature);
    if (selected == nullptr) {
      SpecificMethods candidates(receiver, signature);
      if (candidates.conflict()) return nullptr;
      selected = candidates.best();
    }
    if ((selected->flags & acc::kPublic) == 0) return nullptr;
  }
  return selected->is_abstract() ? nullptr : selected;
}

Thrown throw_selection_error(Thread& thread, Class& receiver, Method& resolved) {
  if (!receiver.is_subtype_of(*resolved.holder)) {
    return throw_new(thread, kIncompatible,
                     concat("Class ", receiver.java_name(), " does not implement the requested interface ",
                            resolved.holder->java_name()));
  }
  if (resolved.made_name != nullptr) {
    return throw_selection_error(thread, receiver,
                                 *find_method(*resolved.holder, resolved.name(), resolved.descriptor()));
  }
  if (resolved.vtable_index != Method::kNoVtableIndex) {
    return throw_abstract_method(thread, receiver, resolved, receiver.vtable()[resolved.vtable_index]);
  }
  Method* selected = find_implementation(receiver, signature_of(resolved));
  if (selected != nullptr && (selected->flags & acc::kPublic) == 0) {
    return throw_new(
        thread, kIllegalAccess,
        concat('\'', source_signature(receiver.java_name(), resolved.name(), resolved.descriptor()), '\''));
  }
  SpecificMethods candidates(receiver, signature_of(resolved));
  if (selected == nullptr && candidates.conflict()) return candidates.throw_conflict(thread);
  if (selected == nullptr && !resolved.is_abstract()) selected = candidates.best();
  return throw_abstract_method(thread, receiver, resolved, selected);
}

}  // namespace ijen

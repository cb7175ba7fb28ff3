#include "runtime/quiet_resolution.h"

#include "base/check.h"
#include "runtime/access.h"
#include "runtime/class_loader.h"
#include "runtime/constant_pool.h"
#include "runtime/direct_accessors.h"
#include "runtime/known.h"
#include "runtime/loader_constraints.h"
#include "runtime/member_lookup.h"
#include "runtime/module.h"

namespace ijen {
namespace {

using enum Bytecode;

// Each test errs towards "no": whatever is unusual waits for the instruction to run.
class QuietResolver {
 public:
  QuietResolver(Thread& thread, Method& method)
      : thread_(thread), method_(method), user_(*method.holder), file_(*user_.file) {}

  void run() {
    Code code = method_.code();
    for (int i = 0; i < code.handler_count(); ++i) {
      if (PoolIndex caught = code.handler(i).type) resolve_named(user_, caught);
    }
    for (Instruction at(code.bytes(), 0); at.bci() < std::ssize(code.bytes()); at = {code.bytes(), at.next_bci()}) {
      if (is_quiet(at)) IJEN_CHECK(resolve_instruction(thread_, method_, at.bci()).ok());
    }
  }

 private:
  static Class* find_class(ClassLoader& loader, std::string_view name) {
    if (name.front() == '[') {
      std::string_view rest = name.substr(1);
      Class* component =
          kind_of(rest) != Kind::Reference ? &primitive_class(kind_of(rest)) : find_class(loader, class_name_of(rest));
      return component != nullptr ? component->array_class.acquire() : nullptr;
    }
    if (Class* type = loader.find_loaded(name)) return type;
    // A loader constraint is bound to the boot loader's class if there is one, so recording this cannot fail.
    return goes_to_boot_loader(loader, name) ? ClassLoader::boot().find_loaded(name) : nullptr;
  }

  Class* resolve_named(Class& holder, PoolIndex index) {
    if (Class* type = class_if_resolved(holder, index)) return type;
    Class* type = find_class(*holder.loader, holder.file->class_name(index));
    if (type == nullptr || holder.failed_resolutions != nullptr) return nullptr;
    const Class& element = type->element_type();
    if (!element.is_primitive() && class_access(holder, element) != ClassAccess::Allowed) return nullptr;
    return resolve_class(thread_, holder, index).value();
  }

  const Class* host_of(Class& type) {
    Bytes claim = type.resolved_nest_host == nullptr ? type.file->attribute("NestHost") : Bytes();
    if (claim.data() != nullptr && resolve_named(type, read_u16(claim.data())) == nullptr) return nullptr;
    return nest_host(thread_, type).value();
  }

  bool may_use(Class& named, Class& holder, uint16_t flags, std::string_view descriptor) {
    if ((flags & acc::kPrivate) != 0 && &holder != &user_ && (host_of(user_) == nullptr || host_of(holder) == nullptr))
      return false;
    if (!can_access_member(thread_, user_, named, holder, flags).value()) return false;
    // An instruction that never runs must not tie two loaders together.
    return !may_disagree(descriptor, *user_.loader, *holder.loader) &&
           add_constraints(descriptor, *user_.loader, *holder.loader).empty();
  }

  bool is_quiet_field(Bytecode use, Class& named, const MemberRef& member) {
    Field* field = find_field(named, member.name, member.descriptor);
    if (field == nullptr || field->is_static() != (use == getstatic || use == putstatic)) return false;
    if (field->is_static() && !field->holder->is_initialized()) return false;
    bool writes_final = field->is_final() && (use == putstatic || use == putfield);
    if (writes_final && (field->holder != &user_ || method_.name() != (use == putstatic ? "<clinit>" : "<init>")))
      return false;
    return may_use(named, *field->holder, field->flags, member.descriptor);
  }

  bool is_quiet_call(Bytecode use, Tag tag, Class& named, const MemberRef& member) {
    Method* target = find_method(named, member.name, member.descriptor);
    if (target == nullptr || is_signature_polymorphic(*target) || target->is_static() != (use == invokestatic))
      return false;
    if ((tag == Tag::InterfaceMethodref) != named.is_interface() || named.state == ClassState::Loaded) return false;
    if (use == (named.is_interface() ? invokevirtual : invokeinterface)) return false;
    if (use == invokestatic && (!target->holder->is_initialized() || direct_accessors::is_library_factory(named)))
      return false;
    if (use == invokespecial) {
      bool is_plain = member.name == "<init>" ? target->holder == &named : &named == &user_ || &named == user_.super;
      if (!is_plain || target->is_abstract() || (target->holder->is_interface() && target->holder != &named))
        return false;
    }
    if (named.is_array() && member.name == "clone") return true;
    return may_use(named, *target->holder, target->flags, member.descriptor);
  }

  bool is_quiet(Instruction at) {
    Bytecode use = at.raw_bytecode();
    bool names_member = in_range(use, getstatic, invokeinterface);
    bool names_class = use == new_ || use == anewarray || in_range(use, checkcast, Bytecode:: instanceof) ||
                       (in_range(use, ldc, ldc_w) && file_.tag(at.pool_index()) == Tag::Class);
    if ((!names_member && !names_class) || (pool_slot(user_, at).load().ready & ready_bit(use)) != 0) return false;
    if (names_class) {
      Class* type = resolve_named(user_, at.pool_index());
      return use == new_ && type != nullptr && type->is_initialized() && !type->is_abstract() &&
             !type->is_interface() && type != core.class_class;
    }
    MemberRef member = file_.member(at.pool_index());
    Class* named = resolve_named(user_, member.holder);
    if (named == nullptr) return false;
    return is_invoke(use) ? is_quiet_call(use, file_.tag(at.pool_index()), *named, member)
                          : is_quiet_field(use, *named, member);
  }

  Thread& thread_;
  Method& method_;
  Class& user_;
  const ClassFile& file_;
};

}  // namespace

void resolve_quietly(Thread& thread, Method& method) {
  bool is_plain = method.kind == MethodKind::Bytecode && &method.origin() == method.holder;
  if (is_plain && method.holder->state != ClassState::Loaded && !has_security_manager())
    QuietResolver(thread, method).run();
}

}  // namespace ijen

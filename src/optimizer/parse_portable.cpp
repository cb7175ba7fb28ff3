// The gates of portable code. This run has resolved an instruction, and a later run will resolve it to the same, since
// no name is disputed; but it may not have done so yet, and resolving can have effects or fail. There are two tests:
//   readiness  the class is loaded, or initialized. Otherwise the interpreter takes over, and sees to it.
//   pool       the constant is resolved. Otherwise a runtime call resolves it.
// The second is needed only where a loader may want to be asked, or where access depends on the command line.
#include <algorithm>

#include "optimizer/parser.h"
#include "optimizer/portable.h"
#include "optimizer/types.h"
#include "runtime/class_loader.h"
#include "runtime/direct_accessors.h"
#include "runtime/known.h"
#include "runtime/loader_constraints.h"
#include "runtime/member_lookup.h"
#include "runtime/method_handles.h"
#include "runtime/module.h"
#include "runtime/thread.h"

namespace ijen::ir {
namespace {

using enum Bytecode;

constexpr float kAlmostAlways = 0.99999F;

enum class Link : uint8_t {
  Certain,  // It succeeds whenever the class is loaded.
  ByClass,  // The same, once the loader has been asked for the class.
  ByConstant,
};

bool is_in_jdk(const Module& module) { return module.location.starts_with("jrt:/"); }

Link link_between(const Class& user, const Class& type) {
  const Class& named = type.element_type();
  const Module &from = user.module(), &to = named.module();
  if (named.is_primitive() || &from == &to || (is_in_jdk(from) && is_in_jdk(to))) return Link::Certain;
  bool is_open_to_all = named.loader->is_privileged() && named.package->exported_to_all &&
                        (!from.is_named() || &to == &Module::java_base());
  if (!is_open_to_all) return Link::ByConstant;
  if (is_built_in(*user.loader) || user.super == &type) return Link::Certain;
  return named.name.starts_with("java/") ? Link::ByClass : Link::ByConstant;
}

// A third class may have the say on access to a private member. A hidden class gets its host when it is defined.
bool asks_nest_host(const Class& user, const Class& holder, uint16_t flags) {
  if ((flags & acc::kPrivate) == 0 || &user == &holder || user.is_hidden) return false;
  return user.resolved_nest_host != &user && user.resolved_nest_host != &holder;
}

// Resolving such a call chooses between two factories, and loads classes that no instruction names.
bool calls_accessor_factory(const Class& user, Instruction instruction) {
  return instruction.raw_bytecode() == invokestatic && direct_accessors::is_library_factory(*class_if_resolved(
                                                           user, user.file->member(instruction.pool_index()).holder));
}

}  // namespace

bool Parser::has_passed(const void* subject, const void* loader, Readiness readiness) {
  std::vector<Portability::Gate>& gates = graph_.portability->gates;
  bool found = std::ranges::any_of(gates, [&](const Portability::Gate& gate) {
    return gate.subject == subject && gate.loader == loader && gate.readiness >= readiness &&
           builder.facts.is_dominator(gate.block);
  });
  return found || !builder.is_live();
}

void Parser::note_passed(const void* subject, const void* loader, Readiness readiness) {
  if (builder.is_live()) graph_.portability->gates.push_back({subject, loader, readiness, builder.block()});
}

Node* Parser::load_from_vm(uintptr_t address, Kind kind) {
  Access access{.alias = alias::kThread, .kind = kind, .is_unsafe = true};
  return builder.load(graph_.integer(Rep::Long, static_cast<int64_t>(address)), graph_.int_constant(0), access,
                      type_of_kind(kind));
}

void Parser::await_class(const Class& type, Readiness readiness) {
  if (graph_.portability->is_ready_at_entry(type) || has_passed(&type, nullptr, readiness)) return;
  if (readiness == Readiness::Loaded && method.holder->is_subtype_of(type)) return;
  Node* needed = graph_.int_constant(static_cast<int>(Readiness::Loaded));
  if (readiness == Readiness::Initialized) {
    needed = builder.load(builder.add(Op::ThreadPointer, Rep::Long, {}), graph_.int_constant(0),
                          {offsetof(Thread, readiness_needed), alias::kThread, Kind::Byte}, type_of_kind(Kind::Byte));
  }
  guard({Condition::GreaterEqual, load_from_vm(low_address(&readiness_of(type.number)), Kind::Byte), needed},
        Surprise::NotReady);
  note_passed(&type, nullptr, readiness);
}

void Parser::await_constant(Instruction instruction) {
  const PoolSlot& slot = pool_slot(*method.holder, instruction);
  Bytecode use = instruction.raw_bytecode();
  // Each kind of use has a bit of its own.
  const void* subject = reinterpret_cast<const uint8_t*>(&slot) + std::countr_zero(ready_bit(use));
  if (has_passed(subject, nullptr, Readiness::Absent)) return;
  Node* bits = load_from_vm(low_address(&slot) + offsetof(PoolEntry, ready), Kind::Byte);
  Test is_ready{Condition::NotEqual, builder.binary(Op::And, bits, ready_bit(use)), graph_.int_constant(0)};
  if (use == checkcast || use == Bytecode:: instanceof) {
    guard(is_ready, Surprise::NotReady);  // A null must pass without resolving anything.
  } else {
    Outcomes resolved(graph_.arena);
    Block* unresolved = builder.fork(is_ready, kAlmostAlways);
    builder.yield(resolved);
    builder.resume(unresolved);
    call_runtime(RuntimeCall::Resolve, Rep::None, {});
    builder.yield(resolved);
    builder.merge(resolved.span());
  }
  note_passed(subject, nullptr, Readiness::Absent);
}

// `used` is the class that must be initialized, if any.
void Parser::await_link(Instruction instruction, const Class& named, const Class* used, bool must_resolve) {
  Portability& portability = *graph_.portability;
  if (!portability.rely_on(named) || (used != nullptr && !portability.rely_on(*used))) portability.refuse();
  const Class& user = *method.holder;
  Link link = must_resolve ? Link::ByConstant : link_between(user, named);
  if (link == Link::ByConstant || (link == Link::ByClass && !has_passed(&named, user.loader, Readiness::Absent))) {
    await_constant(instruction);
    note_passed(&named, user.loader, Readiness::Absent);
    note_passed(&named, nullptr, Readiness::Loaded);
    return note_passed(used, nullptr, Readiness::Initialized);
  }
  Bytecode use = instruction.raw_bytecode();
  // An instance proves that its class is there, but a null does not, and the verifier does not check interfaces.
  bool has_instance = in_range(use, getfield, invokespecial) && !named.is_interface() && !saw(Surprise::NullPointer);
  if (!has_instance && &named != used) await_class(named, Readiness::Loaded);
  if (used != nullptr) await_class(*used, Readiness::Initialized);
}

std::optional<PoolEntry> Parser::resolve_portably(Instruction instruction) {
  Class& user = *method.holder;
  Bytecode use = instruction.raw_bytecode();
  PoolEntry entry = pool_slot(user, instruction).load();
  if ((entry.ready & ready_bit(use)) == 0) {
    builder.deoptimize(Surprise::Unreached, state());
    return std::nullopt;
  }
  if (use == invokedynamic) {
    await_constant(instruction);
  } else if (!in_range(use, getstatic, invokeinterface)) {
    Class& type = *entry.as<Class>();
    await_link(instruction, type, use == new_ ? &type : nullptr, false);
    if (Class* array = use == anewarray ? type.array_class.acquire() : nullptr) {
      if (!graph_.portability->rely_on(*array)) graph_.portability->refuse();
      await_class(*array, Readiness::Loaded);
    }
  } else {
    MemberRef member = user.file->member(instruction.pool_index());
    const Field* field = is_invoke(use) ? nullptr : field_if_resolved(user, instruction.pool_index());
    Class& holder = field != nullptr ? *field->holder : *entry.as<Method>()->holder;
    uint16_t flags = field != nullptr ? field->flags : entry.as<Method>()->flags;
    bool is_static = use == getstatic || use == putstatic || use == invokestatic;
    await_link(instruction, *class_if_resolved(user, member.holder), is_static ? &holder : nullptr,
               may_disagree(member.descriptor, *user.loader, *holder.loader) || asks_nest_host(user, holder, flags));
  }
  if (is_invoke(use) && builder.is_live()) name_callee_portably(instruction, entry);
  return builder.is_live() ? std::optional(entry) : std::nullopt;
}

// A method that the VM has made has no lasting address.
void Parser::name_callee_portably(Instruction instruction, PoolEntry& entry) {
  Method& callee = *entry.as<Method>();
  calls_through_pool_ = false;
  if (callee.kind == MethodKind::Reflective) {
    entry.value = low_address(callee.site->target);
  } else if (callee.kind >= MethodKind::InvokeBasic || is_link_to_native(callee) ||
             calls_accessor_factory(*method.holder, instruction)) {
    await_constant(instruction);
    calls_through_pool_ = true;
  } else if (instruction.raw_bytecode() == invokedynamic) {
    // A lambda's class is told apart from its equals only by the order in which they were made.
    calls_through_pool_ = saw(Surprise::WrongValue) || !graph_.portability->rely_on(*callee.holder);
    if (calls_through_pool_) return;
    Node* linked = load_from_vm(low_address(&pool_slot(*method.holder, instruction)), Kind::Int);
    guard({Condition::Equal, linked, graph_.constant(Rep::Int, entry.value)}, Surprise::WrongValue);
    note_passed(callee.holder, nullptr, Readiness::Initialized);
  } else if (callee.made_name != nullptr) {
    // The view of an inherited method through an interface.
    Node* receiver = slots_[top_ - entry.argument_slots];
    guard({Condition::NotEqual, receiver, graph_.null()}, Surprise::NullPointer);
    if (!builder.is_live()) return;
    guard({Condition::Subtype, builder.class_of(receiver), graph_.class_constant(*callee.holder)},
          Surprise::OtherThrow);
    entry.value = low_address(find_method(*callee.holder, callee.name(), callee.descriptor()));
  }
}

// Anything but a class or a plain number.
void Parser::load_constant_portably(Instruction instruction) {
  Class& user = *method.holder;
  const PoolSlot& slot = pool_slot(user, instruction);
  PoolEntry entry = slot.load();
  Tag tag = user.file->tag(instruction.pool_index());
  bool is_string = tag == Tag::String;
  if (entry.value == 0 && !is_string) return builder.deoptimize(Surprise::Unreached, state());
  Kind kind = is_string ? Kind::Reference : entry.kind;
  Type type = is_string ? exact_instance(*core.string) : type_of_kind(kind);
  // A dynamic constant that has no bootstrap method is preset, and so has its value by the time that any code runs.
  if (tag == Tag::Dynamic && user.file->bootstrap_method_count() == 0) {
    if (&class_of(*entry.as<Ref>()) == &user) type = exact_instance(user);
  } else {
    await_constant(instruction);
  }
  if (!builder.is_live()) return;
  Node* cell = builder.add(Op::ZeroExtend, Rep::Long, {load_from_vm(low_address(&slot), Kind::Int)});
  push(builder.load(cell, graph_.int_constant(0), {.alias = alias::kThread, .kind = kind, .is_unsafe = true}, type));
}

}  // namespace ijen::ir

#include "runtime/reflective_sites.h"

#include "base/check.h"
#include "runtime/class_loader.h"
#include "runtime/feedback.h"
#include "runtime/known.h"
#include "runtime/unoptimized_frame.h"

namespace ijen {
namespace {

constexpr std::string_view kMethod = "java/lang/reflect/Method", kConstructor = "java/lang/reflect/Constructor",
                           kField = "java/lang/reflect/Field";

struct Reflected {
  KnownField holder, slot;

  constexpr explicit Reflected(std::string_view name) : holder(name, "clazz"), slot(name, "slot") {}
};
constinit Reflected reflected_method{kMethod}, reflected_constructor{kConstructor}, reflected_field{kField};

constinit KnownClass delegating_method{"jdk/internal/reflect/DelegatingMethodAccessorImpl"};
constinit KnownClass delegating_constructor{"jdk/internal/reflect/DelegatingConstructorAccessorImpl"};

template <class Member>
Member* named(std::span<Member> members, std::string_view name) {
  for (Member& member : members) {
    if (member.name() == name) return &member;
  }
  fatal("this JDK's reflection differs from the one that the VM knows");
}

bool is_invoke(const Method& operation) { return operation.argument_slots == 3; }

}  // namespace

ReflectiveOperation reflective_operation(const Method& method) {
  const Class& holder = *method.holder;
  if (!method.has_hint(hint::kCallerSensitive) || !holder.loader->is_boot()) return ReflectiveOperation::None;
  std::string_view name = method.name();
  if (holder.name == kMethod && name == "invoke") return ReflectiveOperation::Invoke;
  if (holder.name == kConstructor && name == "newInstance") return ReflectiveOperation::Construct;
  if (holder.name != kField || !method.descriptor().starts_with("(Ljava/lang/Object;"))
    return ReflectiveOperation::None;
  return name.starts_with("get") ? ReflectiveOperation::Get : ReflectiveOperation::Set;
}

bool is_generated_accessor(const Class& type) { return type.is_magic_accessor && !type.loader->is_boot(); }

bool is_accessor_call(const Method& resolved) {
  std::string_view holder = resolved.holder->name;
  return resolved.is_abstract() && resolved.holder->loader->is_boot() &&
         (holder.starts_with("jdk/internal/reflect/MethodAccessor") ||
          holder.starts_with("jdk/internal/reflect/ConstructorAccessor"));
}

const AccessorPath* accessor_path(Method& operation) {
  Class* delegating = (is_invoke(operation) ? delegating_method : delegating_constructor).if_loaded();
  if (delegating == nullptr) return nullptr;
  Class& holder = *operation.holder;
  if (is_invoke(operation)) {
    static const AccessorPath path{named(holder.fields, "methodAccessor"),
                                   named(delegating->fields, "delegate"),
                                   {&operation, named(delegating->methods, "invoke")},
                                   2};
    return &path;
  }
  static const AccessorPath path{
      named(holder.fields, "constructorAccessor"),
      named(delegating->fields, "delegate"),
      {&operation, named(holder.methods, "newInstanceWithCaller"), named(delegating->methods, "newInstance")},
      3};
  return &path;
}

void record_reflected_member(StackFrame* callee, Method& operation, Ref reflected) {
  auto [caller, bci] = position_of(caller_of(callee));
  FeedbackVector* feedback = caller->feedback.acquire();
  if (feedback == nullptr) return;
  ReceiverSlot& slot = feedback->receivers(bci);
  auto record = [&](Class& type, uint32_t value) {
    if (slot.count > 0) --slot.count;  // The caller took this for a call without dispatch, and has counted it.
    slot.add(type, value);
  };
  if (operation.holder->name == kField) {
    return record(class_of_mirror(reflected_field.holder.get(reflected)), reflected_field.slot.get<int32_t>(reflected));
  }
  const AccessorPath* path = accessor_path(operation);
  Ref accessor = path != nullptr ? reflected.get<Ref>(path->accessor->offset) : Ref();
  if (!accessor || &class_of(accessor) != path->delegate->holder) return;
  Ref delegate = accessor.get<Ref>(path->delegate->offset);
  if (!delegate || !is_generated_accessor(class_of(delegate))) return;
  Reflected& member = is_invoke(operation) ? reflected_method : reflected_constructor;
  record(class_of(delegate),
         low_address(&class_of_mirror(member.holder.get(reflected)).methods[member.slot.get<int32_t>(reflected)]));
}

}  // namespace ijen

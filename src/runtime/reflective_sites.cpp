#include "runtime/reflective_sites.h"

#include "base/check.h"
#include "base/jdk_version.h"
#include "runtime/class_loader.h"
#include "runtime/direct_accessors.h"
#include "runtime/feedback.h"
#include "runtime/known.h"
#include "runtime/member_shape.h"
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
constinit KnownClass direct_method{direct_accessors::kForMethod}, direct_constructor{direct_accessors::kForConstructor};

template <class Member>
Member* named(std::span<Member> members, std::string_view name) {
  for (Member& member : members) {
    if (member.name() == name) return &member;
  }
  fatal("this JDK's reflection differs from the one that the VM knows");
}

bool is_invoke(const Method& operation) { return operation.argument_slots == 3; }

// Members and shapes each get half of a slot.
bool has_room_for(const ReceiverSlot& slot, const Class& type, uint32_t value) {
  constexpr int kEntries = 1 + PolymorphicCache::kSize;
  int alike = 0;
  for (int i = 0; i < (slot.more != nullptr ? kEntries : 1); ++i) {
    uint64_t entry = i == 0 ? slot.first : slot.more->entries[i - 1];
    if (entry == (low_address(&type) | uint64_t{value} << 32)) return true;
    if (entry != 0 && MemberShape::is_shape(entry >> 32) == MemberShape::is_shape(value)) ++alike;
  }
  return alike < kEntries / 2;
}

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

bool is_generated_accessor(const Class& type) {
  return type.is_magic_accessor && (type.is_hidden || !type.loader->is_boot());
}

bool is_accessor_array(const Method& resolved, int slot) {
  if (!resolved.holder->loader->is_boot() || !resolved.is_abstract()) return false;
  std::string_view holder = resolved.holder->name;
  return holder.starts_with("jdk/internal/reflect/MethodAccessor")
             ? slot == 2
             : holder.starts_with("jdk/internal/reflect/ConstructorAccessor") && slot == 1;
}

const AccessorPath* accessor_path(Method& operation) {
  Class* delegating = jdk_version.reflects_through_handles()
                          ? (is_invoke(operation) ? direct_method : direct_constructor).if_loaded()
                          : (is_invoke(operation) ? delegating_method : delegating_constructor).if_loaded();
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
    if (!has_room_for(slot, type, value)) return false;
    if (slot.count > 0) --slot.count;  // The caller took this for a call without dispatch, and has counted it.
    slot.add(type, value);
    return true;
  };
  if (operation.holder->name == kField) {
    Class& holder = class_of_mirror(reflected_field.holder.get(reflected));
    auto index = reflected_field.slot.get<int32_t>(reflected);
    if (!record(holder, index)) record(*operation.holder, MemberShape::of(holder.fields[index]).bits());
    return;
  }
  const AccessorPath* path = accessor_path(operation);
  Ref accessor = path != nullptr ? reflected.get<Ref>(path->accessor->offset) : Ref();
  if (!accessor || &class_of(accessor) != path->delegate->holder) return;
  Reflected& fields = is_invoke(operation) ? reflected_method : reflected_constructor;
  Method& member = class_of_mirror(fields.holder.get(reflected)).methods[fields.slot.get<int32_t>(reflected)];
  Ref delegate = accessor.get<Ref>(path->delegate->offset);
  if (delegate && is_generated_accessor(class_of(delegate)) && record(class_of(delegate), low_address(&member))) return;
  std::optional<MemberShape> shape = MemberShape::of(member);
  if (shape && !member.holder->is_hidden) record(*operation.holder, shape->bits());
}

}  // namespace ijen

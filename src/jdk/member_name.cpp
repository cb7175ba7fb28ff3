// The natives of java.lang.invoke.MethodHandleNatives.
#include "jdk/member_name.h"

#include "base/jdk_version.h"
#include "base/text.h"
#include "jdk/builtins.h"
#include "jdk/foreign_linker.h"
#include "jdk/reflection.h"
#include "runtime/allocation.h"
#include "runtime/assumptions.h"
#include "runtime/boxes.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/member_lookup.h"
#include "runtime/method_handles.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

// MemberName.flags holds a member's modifiers and these.
constexpr int32_t kIsMethod = 0x1'0000, kIsConstructor = 0x2'0000, kIsField = 0x4'0000;
constexpr int32_t kCallerSensitive = 0x10'0000, kTrustedFinal = 0x20'0000, kHiddenMember = 0x40'0000;
constexpr int kKindShift = 24;
constexpr int32_t kTrustedLookup = -1, kUnconditionalLookup = 0x20;
constexpr int64_t kNoDispatch = -2;  // The library checks only the sign of a method's index.

constexpr std::string_view kMemberName = "java/lang/invoke/MemberName";
constinit KnownField member_class{kMemberName, "clazz"};
constinit KnownField member_text{kMemberName, "name"};
constinit KnownField member_type{kMemberName, "type"};
constinit KnownField member_flags{kMemberName, "flags"};
constinit KnownField member_method{kMemberName, "method"};
constinit KnownField member_index{kMemberName, "vmindex"};
constinit KnownClass resolved_class{"java/lang/invoke/ResolvedMethodName"};
constinit KnownField resolved_target{"java/lang/invoke/ResolvedMethodName", "vmtarget"};
constinit KnownField resolved_holder{"java/lang/invoke/ResolvedMethodName", "vmholder"};
constinit KnownField type_result{"java/lang/invoke/MethodType", "rtype"};
constinit KnownField type_parameters{"java/lang/invoke/MethodType", "ptypes"};

constexpr int32_t kind_flags(ReferenceKind kind) { return static_cast<int32_t>(kind) << kKindShift; }
ReferenceKind kind_of_member(Ref member) {
  return static_cast<ReferenceKind>(member_flags.get<int32_t>(member) >> kKindShift & 0xF);
}
bool is_field(Ref member) { return (member_flags.get<int32_t>(member) & kIsField) != 0; }

// How a call of `method` through the class `named` finds its target.
ReferenceKind call_kind(const Method& method, const Class& named) {
  if (method.is_static()) return ReferenceKind::InvokeStatic;
  if (!method.needs_dispatch() || method.is_final() || method.holder->is_final()) return ReferenceKind::InvokeSpecial;
  return named.is_interface() && method.holder->is_interface() ? ReferenceKind::InvokeInterface
                                                               : ReferenceKind::InvokeVirtual;
}

Result<void> set_method(Thread& thread, Handle member, Method& method, Class& named, ReferenceKind kind) {
  Ref resolved = TRY(new_resolved_name(thread, method));
  int32_t flags = member_flags_of(method) | kind_flags(kind) | (method.name() == "<init>" ? kIsConstructor : kIsMethod);
  bool dispatched = kind == ReferenceKind::InvokeVirtual || kind == ReferenceKind::InvokeInterface;
  // The library takes a virtual method to be a class's, so one inherited from an interface stays with that class.
  bool inherited = kind == ReferenceKind::InvokeVirtual && method.holder->is_interface();
  member_class.set(member.get(), inherited ? named.mirror : method.holder->mirror);
  member_flags.set(member.get(), flags);
  member_method.set(member.get(), resolved);
  member_index.set<int64_t>(member.get(), dispatched ? method.vtable_index : kNoDispatch);
  return {};
}

void set_field(Ref member, const Field& field, bool is_setter) {
  ReferenceKind getter = field.is_static() ? ReferenceKind::GetStatic : ReferenceKind::GetField;
  ReferenceKind setter = field.is_static() ? ReferenceKind::PutStatic : ReferenceKind::PutField;
  int32_t flags = (field.flags & kFieldModifiers) | kIsField | kind_flags(is_setter ? setter : getter);
  member_class.set(member, field.holder->mirror);
  member_flags.set(member, flags | (is_trusted_final(field) ? kTrustedFinal : 0));
  member_index.set<int64_t>(member, field.offset);
}

Result<void> init(Thread& thread, Handle member, Ref reflected) {
  if (!member || !reflected) return throw_new(thread, "java/lang/InternalError", "mname or target is null");
  if (class_of(reflected).name == "java/lang/reflect/Field") {
    set_field(member.get(), field_of_reflected(reflected), false);
    return {};
  }
  Method& method = method_of_reflected(reflected);
  if (is_signature_polymorphic(method)) return {};  // The library sees that nothing was set and makes an invoker.
  return init_member_name(thread, member, method);
}

// A field's name and type are always set by the library, so only methods need this.
Result<void> expand(Thread& thread, Handle member) {
  if (!member || !member_method.get(member.get())) {
    return throw_new(thread, "java/lang/InternalError", "nothing to expand");
  }
  Method& method = method_of_member_name(member.get());
  if (!member_class.get(member.get())) member_class.set(member.get(), method.holder->mirror);
  for (auto [field, text] : {std::pair(&member_text, method.name()), std::pair(&member_type, method.descriptor())}) {
    if (field->get(member.get())) continue;
    Ref string = TRY(intern_string(thread, text));
    field->set(member.get(), string);
  }
  return {};
}

void append_descriptor(std::string& descriptor, Ref mirror) {
  const Class& type = class_of_mirror(mirror);
  if (type.is_primitive()) {
    descriptor += descriptor_letter(type.kind);
  } else if (type.is_array()) {
    descriptor += type.name;
  } else {
    descriptor.append(1, 'L').append(type.name).append(1, ';');
  }
}

// `type` is a String, a Class or a MethodType.
std::string descriptor_of(Ref type) {
  if (&class_of(type) == core.string) return to_utf8(type);
  std::string descriptor;
  if (&class_of(type) != core.class_class) {
    Ref parameters = type_parameters.get(type);
    descriptor += '(';
    for (int32_t i = 0; i < parameters.length(); ++i) append_descriptor(descriptor, parameters.element(i));
    descriptor += ')';
    type = type_result.get(type);
  }
  append_descriptor(descriptor, type);
  return descriptor;
}

Bytecode instruction_for(ReferenceKind kind) {
  switch (kind) {
    case ReferenceKind::InvokeVirtual: return Bytecode::invokevirtual;
    case ReferenceKind::InvokeStatic: return Bytecode::invokestatic;
    case ReferenceKind::InvokeInterface: return Bytecode::invokeinterface;
    default: return Bytecode::invokespecial;
  }
}

struct MemberRequest {
  Class* caller;
  Class& named;
  std::string name, descriptor;
  bool speculative;  // Failure is expected and common, so it should cost no exception.
};

// The library checks access to fields itself.
Result<bool> resolve_field_name(Thread& thread, Handle member, const MemberRequest& request) {
  TRY(link_class(thread, request.named));
  Field* field = find_field(request.named, request.name, request.descriptor);
  if (field == nullptr) {
    if (request.speculative) return false;
    return throw_new(thread, "java/lang/NoSuchFieldError", request.name);
  }
  set_field(member.get(), *field, kind_of_member(member.get()) >= ReferenceKind::PutField);
  return true;
}

Result<bool> resolve_method_name(Thread& thread, Handle member, const MemberRequest& request) {
  bool is_constructor = (member_flags.get<int32_t>(member.get()) & kIsConstructor) != 0;
  if (request.name.starts_with('<') && !(is_constructor && request.name == "<init>")) return false;
  if (request.speculative && find_method(request.named, request.name, request.descriptor) == nullptr) {
    return false;
  }
  Bytecode use = instruction_for(kind_of_member(member.get()));
  Method* method = TRY(resolve_method(thread, request.caller, request.named, request.name, request.descriptor, use));
  if (is_signature_polymorphic(*method)) {
    method = intrinsic_linker(*method, request.descriptor);
    if (method == nullptr) return false;
    // The library resolves this here before it writes a lambda form that calls it.
    if (is_link_to_native(*method)) TRY(prepare_link_to_native(thread, *method));
  }
  ReferenceKind kind =
      use == Bytecode::invokespecial ? ReferenceKind::InvokeSpecial : call_kind(*method, request.named);
  TRY(set_method(thread, member, *method, request.named, kind));
  return true;
}

Result<bool> resolve_member(Thread& thread, Handle member, Class* caller, bool speculative) {
  Ref mirror = member_class.get(member.get()), name = member_text.get(member.get()),
      type = member_type.get(member.get());
  if (!mirror || !name || !type) return throw_new(thread, "java/lang/IllegalArgumentException", "nothing to resolve");
  Class& named = class_of_mirror(mirror);
  if (named.is_primitive()) return false;
  MemberRequest request{caller, named.is_array() ? *core.object : named, to_utf8(name), descriptor_of(type),
                        speculative};
  return is_field(member.get()) ? resolve_field_name(thread, member, request)
                                : resolve_method_name(thread, member, request);
}

Result<Ref> resolve(Thread& thread, Handle member, Ref caller, int32_t lookup_mode, bool speculative) {
  if (!member) return throw_new(thread, "java/lang/InternalError", "mname is null");
  if (member_method.get(member.get())) return member.get();
  // The public lookup has no class of its own, so no loader constraints may be tied to the one that stands in.
  bool is_public_lookup = lookup_mode != kTrustedLookup && (lookup_mode & kUnconditionalLookup) != 0;
  Result<bool> found =
      resolve_member(thread, member, caller && !is_public_lookup ? &class_of_mirror(caller) : nullptr, speculative);
  if (found.ok() && found.value()) return member.get();
  if (speculative && (found.ok() || exception_is(thread, "java/lang/LinkageError"))) {
    take_exception(thread);
    return Ref();
  }
  if (!found.ok()) return Thrown{};
  if (is_field(member.get())) return throw_new(thread, "java/lang/NoSuchFieldError", "field resolution failed");
  return throw_new(thread, "java/lang/NoSuchMethodError", "method resolution failed");
}

int64_t field_offset(Thread& /*thread*/, Ref member) { return member_index.get<int64_t>(member); }
Ref static_field_base(Thread& /*thread*/, Ref member) { return member_class.get(member); }

// For the library's assertions.
Result<Ref> member_vm_info(Thread& thread, Handle member) {
  Root info(thread, TRY(new_object_array(thread, *core.object, 2)));
  Ref index = TRY(box(thread, Kind::Long, Value::of(member_index.get<int64_t>(member.get()))));
  info->set_element(0, index);
  info->set_element(1, is_field(member.get()) ? member_class.get(member.get()) : member.get());
  return info.get();
}

// The VM has no constants for the library to compare with its own, and keeps nothing in a call site's context.
Result<Value> nothing_to_do(Thread& /*thread*/, Method& /*method*/, Arguments /*arguments*/) { return Value{}; }

// Reached only through JNI or reflection: a call from bytecode links to a frameless method instead.
Result<Value> refuse_reflective_call(Thread& thread, Method& method, Arguments /*arguments*/) {
  return throw_new(thread, "java/lang/UnsupportedOperationException",
                   concat(method.holder->name.substr(method.holder->name.rfind('/') + 1), '.', method.name(),
                          " cannot be invoked reflectively"));
}

constexpr std::string_view kNatives = "java/lang/invoke/MethodHandleNatives";
constexpr Builtin kBuiltins[] = {
    {kNatives, "registerNatives", {}, nothing_to_do},
    {kNatives, "init", {}, builtin<init>},
    {kNatives, "expand", {}, builtin<expand>},
    {kNatives, "resolve", {}, builtin<resolve>},
    {kNatives, "objectFieldOffset", {}, builtin<field_offset>},
    {kNatives, "staticFieldOffset", {}, builtin<field_offset>},
    {kNatives, "staticFieldBase", {}, builtin<static_field_base>},
    {kNatives, "getMemberVMInfo", {}, builtin<member_vm_info>},
    {kNatives, "setCallSiteTargetNormal", {}, builtin<set_call_site_target>},
    {kNatives, "setCallSiteTargetVolatile", {}, builtin<set_call_site_target>},
    {kNatives, "clearCallSiteContext", {}, nothing_to_do},
    {kNatives, "getNamedCon", {}, nothing_to_do},
    {"java/lang/invoke/MethodHandle", "invoke", {}, refuse_reflective_call},
    {"java/lang/invoke/MethodHandle", "invokeExact", {}, refuse_reflective_call},
    {"java/lang/invoke/VarHandle", {}, {}, refuse_reflective_call},
};

}  // namespace

int32_t member_flags_of(const Method& method) {
  return (method.flags & kMethodModifiers) | (method.has_hint(hint::kCallerSensitive) ? kCallerSensitive : 0) |
         (method.has_hint(hint::kHidden) && jdk_version.has_class_frame_info() ? kHiddenMember : 0);
}

Result<Ref> new_resolved_name(Thread& thread, Method& method) {
  Class* type = TRY(resolved_class.initialized(thread));
  Ref resolved = TRY(new_instance(thread, *type));
  resolved_target.set(resolved, Low<Method>(&method));
  resolved_holder.set(resolved, method.holder->mirror);
  return resolved;
}

Result<void> init_member_name(Thread& thread, Handle member_name, Method& method) {
  return set_method(thread, member_name, method, *method.holder, call_kind(method, *method.holder));
}

std::span<const Builtin> method_handle_builtins() { return kBuiltins; }

}  // namespace ijen

#include "runtime/method_handles.h"

#include <cstring>
#include <mutex>
#include <unordered_map>

#include "base/jdk_version.h"
#include "base/text.h"
#include "runtime/access.h"
#include "runtime/allocation.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"
#include "runtime/concat_linker.h"
#include "runtime/constant_pool.h"
#include "runtime/dispatch.h"
#include "runtime/engine.h"
#include "runtime/exceptions.h"
#include "runtime/lambda_linker.h"
#include "runtime/module.h"
#include "runtime/observer.h"
#include "runtime/record_linker.h"
#include "runtime/reflective_sites.h"
#include "runtime/strings.h"
#include "runtime/switch_linker.h"

// [DESIGN] Method handles
// The library turns every method handle into bytecode (lambda forms), so the VM supplies only the joints between
// them: methods without a frame that pick a target and jump to it with the arguments in place. A linked call site is
// one more such method, so that to every tier an invokedynamic or an invokeExact is an ordinary direct call.
namespace ijen {
namespace {

constexpr std::string_view kNatives = "java/lang/invoke/MethodHandleNatives";
// The bootstrap method, the name, the type and the static arguments.
#define IJEN_BOOTSTRAP "Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;"
constinit KnownMethod link_call_site{
    kNatives, "linkCallSite", "(Ljava/lang/Object;" IJEN_BOOTSTRAP "[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;"};
constinit KnownMethod link_indexed_call_site{kNatives, "linkCallSite",
                                             "(Ljava/lang/Object;I" IJEN_BOOTSTRAP
                                             "[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;"};
constinit KnownMethod link_constant{kNatives, "linkDynamicConstant",
                                    "(Ljava/lang/Object;" IJEN_BOOTSTRAP ")Ljava/lang/Object;"};
constinit KnownMethod link_indexed_constant{kNatives, "linkDynamicConstant",
                                            "(Ljava/lang/Object;I" IJEN_BOOTSTRAP ")Ljava/lang/Object;"};
constinit KnownMethod link_method{kNatives, "linkMethod",
                                  "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;"
                                  "[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;"};
constinit KnownMethod link_handle{kNatives, "linkMethodHandleConstant",
                                  "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)"
                                  "Ljava/lang/invoke/MethodHandle;"};
constinit KnownMethod find_type{kNatives, "findMethodHandleType",
                                "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;"};

constinit KnownField handle_form{"java/lang/invoke/MethodHandle", "form"};
constinit KnownField form_entry{"java/lang/invoke/LambdaForm", "vmentry"};
constinit KnownField member_method{"java/lang/invoke/MemberName", "method"};
constinit KnownField resolved_target{"java/lang/invoke/ResolvedMethodName", "vmtarget"};

constexpr struct {
  std::string_view name;
  MethodKind kind;
} kIntrinsics[] = {{"invokeBasic", MethodKind::InvokeBasic},         {"linkToStatic", MethodKind::LinkToStatic},
                   {"linkToSpecial", MethodKind::LinkToSpecial},     {"linkToVirtual", MethodKind::LinkToVirtual},
                   {"linkToInterface", MethodKind::LinkToInterface}, {"linkToNative", MethodKind::Native}};

const char* keep_text(MetaArena& arena, std::string_view text) {
  return static_cast<const char*>(std::memcpy(arena.allocate(text.size() + 1, 1), text.data(), text.size()));
}

struct FramelessMethod {
  MethodKind kind;
  Class& holder;
  std::string_view name, descriptor;
  bool is_static;
  LinkedSite site{};

  Method* make_in(MetaArena& arena) const {
    auto* method = arena.make<Method>();
    method->kind = kind;
    method->holder = &holder;
    method->made_name = keep_text(arena, name);
    method->made_descriptor = keep_text(arena, descriptor);
    method->flags = acc::kFinal | acc::kNative | acc::kSynthetic | (is_static ? acc::kStatic : 0);
    method->hints = hint::kHidden;
    method->argument_slots = parameter_slots(descriptor) + (is_static ? 0 : 1);
    method->result = kind_of(return_type(descriptor));
    prepare_method(*method);
    if (site.target != nullptr) method->site = arena.make<LinkedSite>(site);
    return method;
  }
};

// For a method that every caller can use.
Method& shared(const FramelessMethod& wanted) {
  static std::mutex mutex;
  static auto& made = *new std::unordered_map<std::string, Method*>();
  std::lock_guard lock(mutex);
  Method*& method = made[concat(wanted.name, wanted.descriptor)];
  if (method == nullptr) method = wanted.make_in(ClassLoader::boot().arena);
  return *method;
}

// From what an upcall gave: the MemberName to call, and an array that holds the extra argument, if any.
Result<LinkedSite> new_site(Thread& thread, Class& caller, Ref member_name, Handle appendix_box) {
  Method& target = method_of_member_name(member_name);
  keep_loaded(caller, *target.holder);
  TRY(initialize_class(thread, *target.holder));
  Ref appendix = appendix_box->element(0);
  return LinkedSite{&target, appendix ? caller.arena().new_root(appendix) : nullptr};
}

Result<Ref> resolve_type(Thread& thread, Class& caller, std::string_view descriptor) {
  Class* type = TRY(load_type(thread, *caller.loader, descriptor));
  TRY(check_class_access(thread, caller, *type));
  return type->mirror;
}

// The library wants null for no arguments, and a lone argument as it is unless that would be ambiguous.
Result<Ref> resolve_static_arguments(Thread& thread, Class& caller, const uint8_t* bootstrap) {
  int count = read_u16(bootstrap + 2);
  if (count == 0) return Ref();
  Root arguments(thread, TRY(new_object_array(thread, *core.object, count)));
  for (int i = 0; i < count; ++i) {
    Ref argument = TRY(resolve_boxed_constant(thread, caller, read_u16(bootstrap + 4 + 2 * i)));
    if (count == 1 && argument && !class_of(argument).is_array()) return argument;
    arguments->set_element(i, argument);
  }
  return arguments.get();
}

// JVMS 5.4.3.6: what a Dynamic or InvokeDynamic constant passes to its bootstrap method, resolved in the order given.
struct BootstrapCall {
  Root handle, name, type, arguments;

  explicit BootstrapCall(Thread& thread) : handle(thread), name(thread), type(thread), arguments(thread) {}

  Result<void> resolve(Thread& thread, Class& caller, PoolIndex index) {
    if (thread.stack_exhausted()) return throw_stack_overflow(thread);  // A constant may be its own argument.
    MemberRef member = caller.file->member(index);
    const uint8_t* bootstrap = caller.file->bootstrap_method(member.holder);
    handle = TRY(resolve_boxed_constant(thread, caller, read_u16(bootstrap)));
    name = TRY(intern_string(thread, member.name));
    type = TRY(caller.file->tag(index) == Tag::Dynamic ? resolve_type(thread, caller, member.descriptor)
                                                       : make_method_type(thread, caller, member.descriptor));
    arguments = TRY(resolve_static_arguments(thread, caller, bootstrap));
    return {};
  }

  template <class... Types>
  Result<Value> run(Thread& thread, KnownMethod& plain, KnownMethod& indexed, Class& caller, PoolIndex index,
                    const Types&... more) const {
    Handle mirror(&caller.mirror);
    if (jdk_version.bootstraps_without_pool_index()) {
      return call_method(thread, plain, mirror, handle, name, type, arguments, more...);
    }
    return call_method(thread, indexed, mirror, int32_t{index}, handle, name, type, arguments, more...);
  }
};

Result<void> check_reference_tag(Thread& thread, Class& caller, PoolIndex index, const Class& holder) {
  Tag tag = caller.file->tag(index);
  if (tag == Tag::Fieldref || (tag == Tag::InterfaceMethodref) == holder.is_interface()) return {};
  MemberRef member = caller.file->member(index);
  auto tag_name = [](bool of_interface) { return of_interface ? "CONSTANT_InterfaceMethodRef" : "CONSTANT_MethodRef"; };
  return throw_new(thread, "java/lang/IncompatibleClassChangeError",
                   concat("Inconsistent constant pool data in classfile for class ", holder.name, ". Method '",
                          member.name, member.descriptor, "' at index ", index, " is ",
                          tag_name(!holder.is_interface()), " and should be ", tag_name(holder.is_interface())));
}

void quicken(Method& linker) {
  const uint8_t* entry = quick_linkers.link_to_dispatched;
  if (linker.kind == MethodKind::LinkToStatic) entry = quick_linkers.link_to_static;
  if (linker.kind == MethodKind::LinkToSpecial) entry = quick_linkers.link_to_special;
  if (linker.kind == MethodKind::LinkedSite) entry = quick_linkers.linked_site;
  if (linker.kind == MethodKind::InvokeBasic) {
    entry = quick_linkers.invoke_basic;
    quick_linkers.form_offset = handle_form.offset();
    quick_linkers.entry_offset = form_entry.offset();
  }
  quick_linkers.method_offset = member_method.offset();
  quick_linkers.target_offset = resolved_target.offset();
  linker.entry.store(entry, std::memory_order_release);
}

}  // namespace

QuickLinkers quick_linkers;

Result<Method*> link_dynamic_site(Thread& thread, Class& caller, PoolIndex index) {
  WorkScope work(Work::LinkingCalls);
  for (auto link_in_vm : {link_lambda, link_concatenation, link_record_method, link_type_switch}) {
    if (Method* method = TRY(link_in_vm(thread, caller, index))) return method;
  }

  BootstrapCall call(thread);
  TRY(call.resolve(thread, caller, index));
  Root appendix(thread, TRY(new_object_array(thread, *core.object, 1)));
  Value target = TRY(call.run(thread, link_call_site, link_indexed_call_site, caller, index, appendix));
  LinkedSite site = TRY(new_site(thread, caller, target.as<Ref>(), appendix));
  MemberRef member = caller.file->member(index);
  return FramelessMethod{MethodKind::LinkedSite, caller, member.name, member.descriptor, true, site}.make_in(
      caller.arena());
}

Result<Method*> link_polymorphic_call(Thread& thread, Class& caller, Method& declaration, std::string_view descriptor) {
  if (Method* intrinsic = intrinsic_linker(declaration, descriptor)) return intrinsic;
  Class& holder = *declaration.holder;
  Root name(thread, TRY(intern_string(thread, declaration.name())));
  Root type(thread, TRY(make_method_type(thread, caller, descriptor)));
  Root appendix(thread, TRY(new_object_array(thread, *core.object, 1)));
  auto kind =
      static_cast<int32_t>(declaration.is_static() ? ReferenceKind::InvokeStatic : ReferenceKind::InvokeVirtual);
  Value target =
      TRY(call_method(thread, link_method, Handle(&caller.mirror), kind, Handle(&holder.mirror), name, type, appendix));
  LinkedSite site = TRY(new_site(thread, caller, target.as<Ref>(), appendix));
  return FramelessMethod{MethodKind::LinkedSite, holder, declaration.name(), descriptor, false, site}.make_in(
      caller.arena());
}

Method* intrinsic_linker(const Method& declaration, std::string_view descriptor) {
  for (const auto& [name, kind] : kIntrinsics) {
    if (name == declaration.name())
      return &shared({kind, *declaration.holder, name, descriptor, declaration.is_static()});
  }
  return nullptr;
}

Method& reflective_linker(Method& operation) {
  return shared(
      {MethodKind::Reflective, *operation.holder, operation.name(), operation.descriptor(), false, {&operation}});
}

Result<Ref> make_method_type(Thread& thread, Class& caller, std::string_view descriptor) {
  int32_t count = 0;
  for ([[maybe_unused]] std::string_view type : Parameters(descriptor)) ++count;
  Root parameters(thread, TRY(new_object_array(thread, *core.class_class, count)));
  size_t next = 0;
  for (std::string_view type : Parameters(descriptor)) {
    Ref mirror = TRY(resolve_type(thread, caller, type));
    parameters->set_element(next++, mirror);
  }
  Root result(thread, TRY(resolve_type(thread, caller, return_type(descriptor))));
  return TRY(call_method(thread, find_type, result, parameters)).as<Ref>();
}

Result<Ref> make_method_handle(Thread& thread, Class& caller, PoolIndex index) {
  PoolIndex reference = caller.file->handle_member(index);
  ReferenceKind kind = caller.file->handle_kind(index);
  MemberRef member = caller.file->member(reference);
  Class* holder = TRY(resolve_class(thread, caller, member.holder));
  TRY(check_reference_tag(thread, caller, reference, *holder));
  Root name(thread, TRY(intern_string(thread, member.name)));
  Root type(thread, TRY(kind <= ReferenceKind::PutStatic ? resolve_type(thread, caller, member.descriptor)
                                                         : make_method_type(thread, caller, member.descriptor)));
  return TRY(call_method(thread, link_handle, Handle(&caller.mirror), static_cast<int32_t>(kind),
                         Handle(&holder->mirror), name, type))
      .as<Ref>();
}

Result<Ref> make_dynamic_constant(Thread& thread, Class& caller, PoolIndex index) {
  BootstrapCall call(thread);
  TRY(call.resolve(thread, caller, index));
  return TRY(call.run(thread, link_constant, link_indexed_constant, caller, index)).as<Ref>();
}

Method& method_of_resolved_name(Ref resolved_name) { return *resolved_target.get<Low<Method>>(resolved_name); }

Method& method_of_member_name(Ref member_name) { return method_of_resolved_name(member_method.get(member_name)); }

Method& method_of_handle(Ref method_handle) {
  return method_of_member_name(form_entry.get(handle_form.get(method_handle)));
}

Method* select_linked_target(Thread& thread, Method& linker, StackFrame* frame) {
  if (linker.kind != MethodKind::Reflective && linker.entry == engine.linker_entry) quicken(linker);
  Value* arguments = thread.arguments;
  if (linker.kind == MethodKind::LinkedSite) {
    const LinkedSite& site = *linker.site;
    if (site.appendix != nullptr) arguments[linker.argument_slots] = Value::of(*site.appendix);
    return site.target;
  }
  auto receiver = arguments[0].as<Ref>();
  if (linker.kind == MethodKind::Reflective) {
    record_reflected_member(frame, *linker.site->target, receiver);
    return linker.site->target;
  }
  if (linker.kind == MethodKind::InvokeBasic) {
    return receiver ? &method_of_handle(receiver) : dispatch(thread, nullptr, linker);
  }
  Method& target = method_of_member_name(arguments[linker.argument_slots - 1].as<Ref>());
  if (linker.kind == MethodKind::LinkToStatic) return &target;
  if (!receiver) return dispatch(thread, nullptr, target);
  if (linker.kind == MethodKind::LinkToSpecial || !target.needs_dispatch()) return &target;
  return dispatch(thread, &class_of(receiver), target);
}

}  // namespace ijen

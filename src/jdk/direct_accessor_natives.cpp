// The native methods of the classes in runtime/direct_accessors.cpp.
#include <algorithm>
#include <vector>

#include "jdk/builtins.h"
#include "jdk/reflection.h"
#include "jdk/reflection_builtins.h"
#include "runtime/allocation.h"
#include "runtime/boxes.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"
#include "runtime/direct_accessors.h"
#include "runtime/exceptions.h"
#include "runtime/member_lookup.h"

namespace ijen {
namespace {

using namespace direct_accessors;

constexpr int32_t kCallsInVm = 15;

struct Forwarder {
  KnownClass type;
  KnownField delegate, library, member, instantiated, calls, parameter_types;
  KnownMethod call;

  constexpr Forwarder(std::string_view name, std::string_view reflected, std::string_view base, std::string_view method,
                      std::string_view descriptor)
      : type(name),
        delegate(name, "delegate"),
        library(name, "library"),
        member(name, "member"),
        instantiated(name, "instantiated"),
        calls(name, "calls"),
        parameter_types(reflected, "parameterTypes"),
        call(base, method, descriptor) {}
};

constinit Forwarder for_method{kForMethod, "java/lang/reflect/Method", kMethodBase, "invoke", kInvokeType};
constinit Forwarder for_constructor{kForConstructor, "java/lang/reflect/Constructor", kConstructorBase, "newInstance",
                                    kNewInstanceType};
constinit KnownClass library_factory{kLibraryFactory};
constinit KnownField accessor_field{"jdk/internal/reflect/FieldAccessorImpl", "field"};
constinit KnownField field_type{"java/lang/reflect/Field", "type"};

// No method of the library's factory is overloaded.
template <class... Types>
Result<Ref> ask_library(Thread& thread, std::string_view name, const Types&... arguments) {
  std::span<Method> methods = TRY(library_factory.initialized(thread))->methods;
  Method& method = *std::find_if(methods.begin(), methods.end(), [&](Method& each) { return each.name() == name; });
  return TRY(call_method(thread, method, arguments...)).template as<Ref>();
}

Result<Ref> new_forwarder(Thread& thread, Forwarder& kind, Handle reflected, Class& initialized) {
  TRY(initialize_class(thread, initialized));
  Class* type = TRY(kind.type.initialized(thread));
  Ref accessor = TRY(new_instance(thread, *type));
  kind.member.set(accessor, reflected.get());
  kind.instantiated.set(accessor, initialized.mirror);
  return accessor;
}

Result<Ref> new_method_accessor(Thread& thread, Handle reflected, bool is_caller_sensitive) {
  Method& method = method_of_reflected(reflected.get());
  if (is_caller_sensitive || is_signature_polymorphic(method)) {
    return ask_library(thread, "newMethodAccessor", reflected, is_caller_sensitive);
  }
  return new_forwarder(thread, for_method, reflected, *method.holder);
}

Result<Ref> new_constructor_accessor(Thread& thread, Handle reflected) {
  return new_forwarder(thread, for_constructor, reflected, *method_of_reflected(reflected.get()).holder);
}

Result<Ref> new_serialization_accessor(Thread& thread, Handle mirror, Handle reflected) {
  Class& type = class_of_mirror(mirror.get());
  if (type.is_abstract() || &type == core.class_class ||
      !type.is_subtype_of(*method_of_reflected(reflected.get()).holder)) {
    return ask_library(thread, "newSerializableConstructorAccessor", mirror, reflected);
  }
  return new_forwarder(thread, for_constructor, reflected, type);
}

// Gives the member's own accessor once it is due. A call in the VM would pin a virtual thread, so one gets it at once.
template <Forwarder& kKind>
Result<Ref> count_call(Thread& thread, Handle accessor) {
  auto calls = kKind.calls.get<int32_t>(accessor.get());
  if (calls <= kCallsInVm) kKind.calls.set(accessor.get(), calls + 1);
  if (calls != kCallsInVm && thread.continuation == nullptr) return Ref();
  Ref reflected = kKind.member.get(accessor.get()), types = kKind.parameter_types.get(reflected);
  std::vector<Class*> parameters;
  parameters.reserve(types.length());
  for (int32_t i = 0; i < types.length(); ++i) parameters.push_back(&class_of_mirror(types.element(i)));
  Class& instantiated = class_of_mirror(kKind.instantiated.get(accessor.get()));
  Result<Ref> generated = generate(thread, accessor, method_of_reflected(reflected), instantiated, parameters);
  // Without room for a class, or stack to make it on, the calls go on in the VM.
  if (!generated.ok() && exception_is(thread, "java/lang/VirtualMachineError")) {
    take_exception(thread);
    return Ref();
  }
  TRY(set_result(accessor, kKind.delegate, generated));
  return generated;
}

// The library's accessors take a primitive result through valueOf.
Result<Ref> value_of(Thread& thread, Kind kind, Value value) {
  if (kind >= Kind::Reference) return kind == Kind::Void ? Ref() : value.as<Ref>();
  Class* box = initialized_box_class(kind);
  if (box == nullptr) box = TRY(KnownClass(box_class_name(kind)).initialized(thread));
  Value slots[2] = {value};
  return TRY(call_with_slots(thread, value_of_method(*box), slots)).as<Ref>();
}

Result<Ref> invoke(Thread& thread, Handle accessor, Handle receiver, Handle arguments) {
  Root reflected(thread, for_method.member.get(accessor.get()));
  Method& method = method_of_reflected(reflected.get());
  if ((method.is_static() || is_instance(receiver.get(), *method.holder)) &&
      arguments_fit(for_method.parameter_types.get(reflected.get()), arguments.get())) {
    return value_of(thread, method.result, TRY(reflective_call(thread, reflected.get(), receiver, arguments)));
  }
  if (!for_method.library.get(accessor.get())) {
    TRY(set_result(accessor, for_method.library, ask_library(thread, "newMethodAccessor", reflected, false)));
  }
  Root library(thread, for_method.library.get(accessor.get()));
  return TRY(call_virtual(thread, for_method.call, library, receiver, arguments)).as<Ref>();
}

Result<Ref> construct(Thread& thread, Handle accessor, Handle arguments) {
  Root reflected(thread, for_constructor.member.get(accessor.get()));
  Class& type = class_of_mirror(for_constructor.instantiated.get(accessor.get()));
  if (arguments_fit(for_constructor.parameter_types.get(reflected.get()), arguments.get())) {
    return reflective_construct_as(thread, type, reflected.get(), arguments);
  }
  if (!for_constructor.library.get(accessor.get())) {
    bool is_plain = &type == method_of_reflected(reflected.get()).holder;
    TRY(set_result(accessor, for_constructor.library,
                   is_plain
                       ? ask_library(thread, "newConstructorAccessor", reflected)
                       : ask_library(thread, "newSerializableConstructorAccessor", Handle(&type.mirror), reflected)));
  }
  Root library(thread, for_constructor.library.get(accessor.get()));
  return TRY(call_virtual(thread, for_constructor.call, library, arguments)).as<Ref>();
}

uint32_t offset_in(const Class& accessor, std::string_view name) {
  return std::find_if(accessor.fields.begin(), accessor.fields.end(), [&](Field& each) { return each.name() == name; })
      ->offset;
}

Result<Ref> new_field_accessor(Thread& thread, Handle reflected, bool is_read_only) {
  constexpr std::string_view kConstructor =
      "(Ljava/lang/reflect/Field;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodHandle;ZZ)V";
  Field& field = field_of_reflected(reflected.get());
  TRY(initialize_class(thread, *field.holder));
  std::string name = for_field(field.kind);
  Class& type = *TRY(KnownClass(name).initialized(thread));
  Root accessor(thread, TRY(new_instance(thread, type)));
  TRY(call_method(thread, *type.super->declared_method("<init>", kConstructor), accessor, reflected, Handle(), Handle(),
                  is_read_only, field.is_static()));
  accessor->set<int64_t>(offset_in(type, "offset"), field.offset);
  accessor->set(offset_in(type, field.is_static() ? "staticBase" : "holder"), field.holder->mirror);
  accessor->set(offset_in(type, "type"), field_type.get(reflected.get()));
  accessor->set(offset_in(type, "isVolatile"), field.is_volatile());
  accessor->set(offset_in(type, "refusesWrites"), is_read_only);
  return accessor.get();
}

Result<Ref> library_field_accessor(Thread& thread, Handle accessor) {
  const Class& type = class_of(accessor.get());
  if (auto known = accessor->get<Ref>(offset_in(type, "library"))) return known;
  Root reflected(thread, accessor_field.get(accessor.get()));
  Ref library =
      TRY(ask_library(thread, "newFieldAccessor", reflected, accessor->get<bool>(offset_in(type, "refusesWrites"))));
  accessor->set(offset_in(type, "library"), library);
  return library;
}

#define IJEN_FIELD(Type) \
  { "jdk/internal/reflect/Direct" #Type "FieldAccessor", "library", {}, builtin<library_field_accessor> }
constexpr Builtin kBuiltins[] = {
    {kFactory, "newMethodAccessor", {}, builtin<new_method_accessor>},
    {kFactory, "newConstructorAccessor", {}, builtin<new_constructor_accessor>},
    {kFactory, "newSerializableConstructorAccessor", {}, builtin<new_serialization_accessor>},
    {kFactory, "newFieldAccessor", {}, builtin<new_field_accessor>},
    {kForMethod, "countCall", {}, builtin<count_call<for_method>>},
    {kForConstructor, "countCall", {}, builtin<count_call<for_constructor>>},
    {kForMethod, "callInVm", {}, builtin<invoke>},
    {kForConstructor, "callInVm", {}, builtin<construct>},
    IJEN_FIELD(Boolean),
    IJEN_FIELD(Byte),
    IJEN_FIELD(Character),
    IJEN_FIELD(Short),
    IJEN_FIELD(Integer),
    IJEN_FIELD(Long),
    IJEN_FIELD(Float),
    IJEN_FIELD(Double),
    IJEN_FIELD(Object),
};

}  // namespace

std::span<const Builtin> direct_accessor_builtins() { return kBuiltins; }

}  // namespace ijen

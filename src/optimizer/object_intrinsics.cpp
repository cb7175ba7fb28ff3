// Object, Class, Reference, and the hints that java.lang.invoke asks of a compiler.

#include "heap/identity_hash.h"
#include "optimizer/intrinsics.h"
#include "optimizer/types.h"
#include "runtime/inner_classes.h"
#include "runtime/known.h"

namespace ijen::ir {
namespace {

constexpr float kRarely = 0.001F;

constinit KnownClass reference_class{"java/lang/ref/Reference"};
const LeafFunction kIdentityHash{"identity_hash", reinterpret_cast<const void*>(&identity_hash)};

Class* constant_mirror(const Node* node) {
  Ref mirror = constant_object(node);
  return mirror && &class_of(mirror) == core.class_class ? &class_of_mirror(mirror) : nullptr;
}

// Its only work is to register an object that has a finalizer.
bool construct_object(const IntrinsicCall& call) {
  GraphBuilder& builder = call.builder;
  Node* flag =
      builder.load_fixed(builder.class_of(call[0]), offsetof(Class, has_finalizer), Kind::Boolean, range(0, 1));
  Test has_none{Condition::Equal, flag, call.graph.int_constant(0)};
  if (!flag->is_immediate() && !call.parser.saw(Surprise::WrongClass))
    call.parser.guard(has_none, Surprise::WrongClass);
  Block* finalizable = builder.fork(has_none, 1 - kRarely);
  call.give();
  builder.resume(finalizable);
  return call.call_instead();
}

bool get_class(const IntrinsicCall& call) {
  return call.give(mirror_of_class(call.builder, call.builder.class_of(call[0])));
}

bool hash_code(const IntrinsicCall& call) {
  Block* if_null = call.builder.fork({Condition::NotEqual, call[0], call.graph.null()}, 1 - kRarely);
  call.give(call.builder.call_leaf(Op::CallLeaf, kIdentityHash, Rep::Int, {call[0]}));
  call.builder.resume(if_null);
  return call.give_int(0);
}

bool is_instance(const IntrinsicCall& call) {
  call.parser.test_instance(call[1], class_of_mirror(call.builder, call[0]), call.invocation.outcomes);
  return true;
}

// Class.cast has a message of its own, so a cast that fails runs the real method.
bool cast(const IntrinsicCall& call) {
  if (call.parser.saw(Surprise::OtherThrow)) return false;
  call.parser.check_cast(call[1], class_of_mirror(call.builder, call[0]));
  return call.give(call[1]);
}

bool is_assignable_from(const IntrinsicCall& call) {
  if (call.parser.saw(Surprise::NullPointer)) return false;
  GraphBuilder& builder = call.builder;
  call.parser.guard({Condition::NotEqual, call[1], call.graph.null()}, Surprise::NullPointer);
  Block* otherwise =
      builder.fork({Condition::Subtype, class_of_mirror(builder, call[1]), class_of_mirror(builder, call[0])}, 0.5F);
  call.give_int(1);
  builder.resume(otherwise);
  return call.give_int(0);
}

Node* load_from_class(const IntrinsicCall& call, size_t offset, Kind kind) {
  return call.builder.load_fixed(class_of_mirror(call.builder, call[0]), offset, kind, type_of_kind(kind));
}

Test is_interface_test(const IntrinsicCall& call) {
  Node* flags = load_from_class(call, offsetof(Class, flags), Kind::Char);
  return {Condition::NotEqual, call.builder.binary(Op::And, flags, acc::kInterface), call.graph.int_constant(0)};
}

bool is_interface(const IntrinsicCall& call) { return call.give(call.builder.boolean(is_interface_test(call))); }

bool is_array(const IntrinsicCall& call) {
  Node* component = load_from_class(call, offsetof(Class, component), Kind::Int);
  return call.give(call.builder.boolean({Condition::NotEqual, component, call.graph.int_constant(0)}));
}

bool is_primitive(const IntrinsicCall& call) {
  Node* kind = load_from_class(call, offsetof(Class, kind), Kind::Byte);
  return call.give(
      call.builder.boolean({Condition::NotEqual, kind, call.graph.int_constant(static_cast<int>(Kind::Reference))}));
}

bool is_hidden(const IntrinsicCall& call) {
  return call.give(load_from_class(call, offsetof(Class, is_hidden), Kind::Boolean));
}

bool get_superclass(const IntrinsicCall& call) {
  GraphBuilder& builder = call.builder;
  Node* super = load_from_class(call, offsetof(Class, super), Kind::Int);
  Block* if_interface = builder.fork(is_interface_test(call).negated(), 0.9F);
  Block* if_top = builder.fork({Condition::NotEqual, super, call.graph.int_constant(0)}, 0.8F);
  call.give(mirror_of_class(builder, super));
  for (Block* block : {if_interface, if_top}) {
    builder.resume(block);
    call.give(call.graph.null());
  }
  return true;
}

bool get_modifiers(const IntrinsicCall& call) {
  if (Class* type = constant_mirror(call[0])) return call.give_int(class_modifiers(*type));
  GraphBuilder& builder = call.builder;
  Node* address = builder.add(Op::ZeroExtend, Rep::Long, {class_of_mirror(builder, call[0])});
  Access access{.offset = offsetof(Class, modifiers), .alias = alias::kThread, .kind = Kind::Char, .is_unsafe = true};
  Node* known = builder.load(address, call.graph.int_constant(0), access, type_of_kind(Kind::Char));
  Block* first_time = builder.fork({Condition::NotEqual, known, call.graph.int_constant(0)}, 1 - kRarely);
  if (builder.is_live()) call.give(builder.binary(Op::And, known, kModifiersKnown - 1));
  builder.resume(first_time);
  return call.call_instead();
}

// The frames that the real method skips are all hidden ones or those of reflection, in the JDK.
bool get_caller_class(const IntrinsicCall& call) {
  const Parser* caller = call.parser.caller;
  if (caller == nullptr || !call.parser.method.has_hint(hint::kCallerSensitive)) return false;
  const Class& holder = *caller->method.holder;
  if (holder.is_hidden || caller->method.has_hint(hint::kHidden | hint::kLambdaForm)) return false;
  if (holder.name.starts_with("jdk/internal/reflect/") || holder.name.starts_with("java/lang/reflect/")) return false;
  return call.give(call.graph.object_constant(holder.mirror));
}

bool keep_alive(const IntrinsicCall& call) {
  call.builder.add(Op::KeepAlive, Rep::None, {call[0]});
  return call.give();
}

bool refers_to(const IntrinsicCall& call) {
  Field& referent = *reference_class.if_loaded()->declared_field("referent", "Ljava/lang/Object;");
  return call.give(call.builder.boolean({Condition::Equal, call.builder.load_field(call[0], referent), call[1]}));
}

bool is_compile_constant(const IntrinsicCall& call) { return call.give_int(call[0]->is(Op::Constant) ? 1 : 0); }
bool first_argument(const IntrinsicCall& call) { return call.give(call[0]); }

constexpr std::string_view kObject = "java/lang/Object", kClass = "java/lang/Class";

constexpr Intrinsic kIntrinsics[] = {
    {kObject, "<init>", "", construct_object},
    {kObject, "getClass", "", get_class},
    {kObject, "hashCode", "", hash_code},
    {"java/lang/System", "identityHashCode", "", hash_code},
    {kClass, "isInstance", "", is_instance},
    {kClass, "cast", "", cast},
    {kClass, "isAssignableFrom", "", is_assignable_from},
    {kClass, "isInterface", "", is_interface},
    {kClass, "isArray", "", is_array},
    {kClass, "isPrimitive", "", is_primitive},
    {kClass, "isHidden", "", is_hidden},
    {kClass, "getSuperclass", "", get_superclass},
    {kClass, "getModifiers", "", get_modifiers},
    {"jdk/internal/reflect/Reflection", "getCallerClass", "", get_caller_class},
    {"java/lang/Thread", "ensureMaterializedForStackWalk", "", keep_alive},
    {"java/lang/ref/Reference", "reachabilityFence", "", keep_alive},
    {"java/lang/ref/Reference", "refersTo0", "", refers_to},
    {"java/lang/ref/PhantomReference", "refersTo0", "", refers_to},
    {"java/lang/invoke/MethodHandleImpl", "isCompileConstant", "", is_compile_constant},
    {"java/lang/invoke/MethodHandleImpl", "profileBoolean", "", first_argument},
};

}  // namespace

std::span<const Intrinsic> object_intrinsics() { return kIntrinsics; }

}  // namespace ijen::ir

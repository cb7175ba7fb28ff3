// The accesses, atomics and fences of jdk.internal.misc.Unsafe. Where the object's class and the offset are known,
// an access is the field's own, and is optimized like any other.

#include "optimizer/intrinsics.h"
#include "optimizer/types.h"
#include "runtime/known.h"

namespace ijen::ir {
namespace {

struct Address {
  Node* base;
  Node* index;
  Access access;
  Field* field;
};

Field* field_at(const GraphBuilder& builder, const Node* base, int64_t offset) {
  Type type = builder.type_of(base);
  if (type.klass == nullptr || !type.non_null || offset != static_cast<uint32_t>(offset)) return nullptr;
  if (Field* field = type.klass->instance_field_at(offset)) return field;
  Ref mirror = constant_object(base);
  if (!mirror || type.klass != core.class_class) return nullptr;
  for (Field& field : class_of_mirror(mirror).fields) {
    if (field.is_static() && field.offset == offset) return &field;
  }
  return nullptr;
}

Address address_of(const IntrinsicCall& call, Kind kind) {
  Node* base = call[1];
  Node* offset = call[2];
  Field* field = offset->is_immediate() ? field_at(call.builder, base, offset->integer()) : nullptr;
  if (field != nullptr && field->kind == kind) {
    Access access = call.builder.compilation.access_to(*field);
    access.is_ordered = false;
    return {base, call.graph.int_constant(0), access, field};
  }
  Address address{base, offset, {.kind = kind, .is_unsafe = true}};
  // With a null base the memory is outside the heap, and nothing about it is ever remembered.
  if (Type type = call.builder.type_of(base); is_null(type)) {
    address.access.alias = alias::kThread;
  } else if (type.klass != nullptr && type.klass->is_array()) {
    address.access.alias = alias::of_array(type.klass->component->kind);
  }
  if (offset->is(Op::Add) && offset->input(1)->is_immediate() && offset->input(1)->bits <= INT16_MAX) {
    address.index = offset->input(0);
    address.access.offset = static_cast<int32_t>(offset->input(1)->bits);
  }
  return address;
}

enum class Order : uint8_t { Plain, OneWay, Volatile };

Order order_of(const IntrinsicCall& call) {
  std::string_view name = call.invocation.target->name();
  if (name.ends_with("Volatile")) return Order::Volatile;
  return name.ends_with("Acquire") || name.ends_with("Release") || name.ends_with("Opaque") ? Order::OneWay
                                                                                            : Order::Plain;
}

// The kind of the parameter after the object and the offset.
Kind operand_kind(const IntrinsicCall& call) {
  auto parameter = Parameters(call.invocation.target->descriptor()).begin();
  ++parameter;
  ++parameter;
  return kind_of(*parameter);
}

// getAddress and putAddress are written in Java, and have no kind of their own.
bool is_plain_access(const IntrinsicCall& call, size_t arguments) {
  return call.invocation.arguments.size() == arguments && !call.invocation.target->name().ends_with("Address");
}

bool get(const IntrinsicCall& call) {
  if (!is_plain_access(call, 3)) return false;
  GraphBuilder& builder = call.builder;
  Kind kind = call.invocation.target->result;
  Address at = address_of(call, kind);
  at.access.is_ordered = order_of(call) != Order::Plain;
  if (at.field != nullptr)
    return call.give(builder.load(at.base, at.index, at.access, builder.compilation.type_of(*at.field), at.field));
  if (kind != Kind::Boolean) return call.give(builder.load(at.base, at.index, at.access, type_of_kind(kind)));
  at.access.kind = Kind::Byte;
  Node* byte = builder.load(at.base, at.index, at.access, type_of_kind(Kind::Byte));
  return call.give(builder.boolean({Condition::NotEqual, byte, call.graph.int_constant(0)}));
}

bool put(const IntrinsicCall& call) {
  if (!is_plain_access(call, 4)) return false;
  Kind kind = operand_kind(call);
  Address at = address_of(call, kind);
  Order order = order_of(call);
  at.access.is_ordered = order != Order::Plain;
  call.builder.store(at.base, at.index, at.access, kind == Kind::Boolean ? call.builder.narrow(kind, call[3]) : call[3],
                     at.field);
  if (order == Order::Volatile) call.builder.add(Op::Fence, Rep::None, {})->is_full = true;
  return call.give();
}

// The library builds the narrower and the floating-point forms from these.
Node* update(const IntrinsicCall& call, Op op) {
  Kind kind = operand_kind(call);
  if (kind != Kind::Int && kind != Kind::Long && kind != Kind::Reference) return nullptr;
  Address at = address_of(call, kind);
  Node* inputs[] = {at.base, at.index, call[3], call.invocation.arguments.back()};
  Node* node = call.graph.new_node(op, rep_of(kind), std::span(inputs, call.invocation.arguments.size() - 1));
  node->access = at.access;
  node->access.is_ordered = true;
  node->access.needs_barrier = kind == Kind::Reference && !call.invocation.arguments.back()->is_immediate();
  return call.builder.add(node);
}

template <Op kOp>
bool give_old_value(const IntrinsicCall& call) {
  Node* old = update(call, kOp);
  return old != nullptr && call.give(old);
}

bool compare_and_set(const IntrinsicCall& call) {
  Node* old = update(call, Op::CompareExchange);
  return old != nullptr && call.give(call.builder.boolean({Condition::Equal, old, call[3]}));
}

template <bool kIsFull>
bool fence(const IntrinsicCall& call) {
  call.builder.add(Op::Fence, Rep::None, {})->is_full = kIsFull;
  return call.give();
}

bool allocate_instance(const IntrinsicCall& call) {
  Ref mirror = constant_object(call[1]);
  if (!mirror || &class_of(mirror) != core.class_class) return false;
  Class& type = class_of_mirror(mirror);
  bool is_plain = type.file != nullptr && !type.is_abstract() && !type.is_interface() && &type != core.class_class;
  // Portable code would need a gate.
  return is_plain && type.is_initialized() && call.graph.portability == nullptr &&
         call.give(call.parser.allocate(type));
}

constexpr std::string_view kUnsafe = "jdk/internal/misc/Unsafe", kAddressed = "(Ljava/lang/Object;J";

constexpr Intrinsic kIntrinsics[] = {
    {kUnsafe, "getAndAdd*", kAddressed, give_old_value<Op::FetchAdd>},
    {kUnsafe, "getAndSet*", kAddressed, give_old_value<Op::Exchange>},
    {kUnsafe, "compareAndExchange*", kAddressed, give_old_value<Op::CompareExchange>},
    {kUnsafe, "compareAndSet*", kAddressed, compare_and_set},
    {kUnsafe, "weakCompareAndSet*", kAddressed, compare_and_set},
    {kUnsafe, "get*", kAddressed, get},
    {kUnsafe, "put*", kAddressed, put},
    {kUnsafe, "loadFence", "", fence<false>},
    {kUnsafe, "storeFence", "", fence<false>},
    {kUnsafe, "fullFence", "", fence<true>},
    {kUnsafe, "allocateInstance", "", allocate_instance},
};

}  // namespace

std::span<const Intrinsic> unsafe_intrinsics() { return kIntrinsics; }

}  // namespace ijen::ir

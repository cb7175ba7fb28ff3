// Copying, cloning and reflective creation of arrays; and index checks that the library writes as calls.

#include "optimizer/intrinsics.h"
#include "optimizer/types.h"
#include "runtime/allocation.h"
#include "runtime/known.h"

namespace ijen::ir {
namespace {

constexpr float kUsually = 0.99F;
constexpr uint32_t kLargestInlineClone = 128;  // In bytes.
constexpr uint32_t kLongestInlineCopy = 8;     // In elements.

const LeafFunction kCopyIfSimple{"copy_array_if_simple", reinterpret_cast<const void*>(&copy_array_if_simple)};
const LeafFunction kCloneIfSimple{"clone_if_simple", reinterpret_cast<const void*>(&clone_if_simple)};

// Void if the node is not known to be an array.
Kind element_kind(const GraphBuilder& builder, const Node* array) {
  const Class* type = builder.type_of(array).klass;
  return type != nullptr && type->is_array() ? type->component->kind : Kind::Void;
}

// The usual source is a string constant, whose elements then fold. All are read first, since the ranges may overlap.
void copy_one_by_one(GraphBuilder& builder, Kind kind, std::span<Node* const> operands) {
  const auto count = static_cast<int>(operands[4]->bits);
  Node* values[kLongestInlineCopy];
  for (int i = 0; i < count && builder.is_live(); ++i) {
    values[i] =
        builder.load(operands[0], builder.binary(Op::Add, operands[1], i), element_access(kind), type_of_kind(kind));
  }
  for (int i = 0; i < count && builder.is_live(); ++i) {
    builder.store(operands[2], builder.binary(Op::Add, operands[3], i), element_access(kind), values[i]);
  }
}

void copy_elements(GraphBuilder& builder, Kind kind, std::span<Node* const> operands) {
  if (Node* count = operands[4];
      kind != Kind::Reference && count->is_immediate() && count->bits <= kLongestInlineCopy) {
    return copy_one_by_one(builder, kind, operands);
  }
  Node* copy = builder.graph.new_node(Op::ArrayCopy, Rep::None, operands);
  copy->access = element_access(kind);
  copy->access.needs_barrier = kind == Kind::Reference;
  builder.add(copy);
}

bool copy_through_leaf(const IntrinsicCall& call) {
  Node* copied = call.graph.new_node(Op::CallLeaf, Rep::Int, call.invocation.arguments);
  copied->leaf = &kCopyIfSimple;
  Block* refused =
      call.builder.fork({Condition::NotEqual, call.builder.add(copied), call.graph.int_constant(0)}, kUsually);
  call.give();
  call.builder.resume(refused);
  return call.call_instead();
}

bool array_copy(const IntrinsicCall& call) {
  GraphBuilder& builder = call.builder;
  Node* from = call[0];
  Node* to = call[2];
  Node* count = call[4];
  Kind kind = element_kind(builder, from) != Kind::Void ? element_kind(builder, from) : element_kind(builder, to);
  if (kind == Kind::Void || call.parser.saw(Surprise::OtherThrow)) return copy_through_leaf(call);

  auto require = [&](Condition condition, Node* a, Node* b) {
    call.parser.guard({condition, a, b}, Surprise::OtherThrow);
  };
  Node* zero = call.graph.int_constant(0);
  Node* wanted = call.graph.class_constant(kind == Kind::Reference ? *core.object_array : primitive_array_class(kind));
  require(Condition::GreaterEqual, count, zero);
  for (size_t i : {0, 2}) {
    require(Condition::NotEqual, call[i], call.graph.null());
    require(Condition::Subtype, builder.class_of(call[i]), wanted);
    require(Condition::GreaterEqual, call[i + 1], zero);
    require(Condition::BelowEqual, builder.binary(Op::Add, call[i + 1], count), builder.length_of(call[i]));
  }
  Block* different = nullptr;
  if (kind == Kind::Reference) {
    Node* target = builder.class_of(to);
    different = builder.fork(
        {target->is_immediate() ? Condition::Subtype : Condition::Equal, builder.class_of(from), target}, kUsually);
  }
  copy_elements(builder, kind, call.invocation.arguments);
  call.give();
  builder.resume(different);
  return copy_through_leaf(call);
}

bool clone_instance(const IntrinsicCall& call) {
  GraphBuilder& builder = call.builder;
  Class* type = only_class_of(builder.compilation, builder.type_of(call[0]));
  if (type == nullptr || type->shape_kind != ShapeKind::Instance || type->has_finalizer) return false;
  if (!type->is_subtype_of(*core.cloneable) || type->instance_bytes > kLargestInlineClone) return false;
  Node* copy = call.parser.allocate(*type);
  for (const Class* holder = type; holder != nullptr; holder = holder->super) {
    for (Field& field : holder->fields) {
      if (field.is_static()) continue;
      Access access = builder.compilation.access_to(field);
      builder.store(copy, call.graph.int_constant(0), access, builder.load_field(call[0], field), &field);
    }
  }
  return call.give(copy);
}

bool clone_through_leaf(const IntrinsicCall& call) {
  GraphBuilder& builder = call.builder;
  Outcomes refusals(call.graph.arena);
  auto expect = [&](const Test& test) {
    if (Block* otherwise = builder.fork(test, kUsually)) refusals.push_back({otherwise, nullptr});
  };
  expect({Condition::Subtype, builder.class_of(call[0]), call.graph.class_constant(*core.cloneable)});
  Node* thread = builder.add(Op::ThreadPointer, Rep::Long, {});
  Node* copy = call.graph.new_node(Op::CallLeaf, Rep::Ref, {thread, call[0]});
  copy->leaf = &kCloneIfSimple;
  expect({Condition::NotEqual, builder.add(copy), call.graph.null()});
  call.give(copy);
  builder.merge(refusals.span());
  return call.call_instead();
}

bool clone(const IntrinsicCall& call) {
  GraphBuilder& builder = call.builder;
  Node* original = call[0];
  Kind kind = element_kind(builder, original);
  if (kind == Kind::Void) return clone_instance(call) || clone_through_leaf(call);
  Node* length = builder.length_of(original);
  Node* copy = call.parser.allocate_array(builder.class_of(original), kind, length);
  copy->type = meet(copy->type, instance_or_null(builder.type_of(original).klass));
  Node* operands[] = {original, call.graph.int_constant(0), copy, call.graph.int_constant(0), length};
  copy_elements(builder, kind, operands);
  return call.give(copy);
}

bool new_array(const IntrinsicCall& call) {
  if (call.parser.saw(Surprise::OtherThrow)) return false;
  GraphBuilder& builder = call.builder;
  auto require = [&](Condition condition, Node* a, Node* b) {
    call.parser.guard({condition, a, b}, Surprise::OtherThrow);
  };
  require(Condition::NotEqual, call[0], call.graph.null());
  require(Condition::GreaterEqual, call[1], call.graph.int_constant(0));
  Node* component = class_of_mirror(builder, call[0]);
  Class* known = constant_class(component);
  if (known != nullptr && known->array_class == nullptr) return false;
  Kind kind = known != nullptr ? known->kind : Kind::Reference;

  Node* actual_kind = builder.load_fixed(component, offsetof(Class, kind), Kind::Byte, type_of_kind(Kind::Byte));
  Outcomes others(call.graph.arena);
  auto expect = [&](const Test& test) {
    if (Block* otherwise = builder.fork(test, kUsually)) others.push_back({otherwise, nullptr});
  };
  expect({Condition::Equal, actual_kind, call.graph.int_constant(static_cast<int>(kind))});
  // It changes once, from null, and a stale null only takes the slow way.
  Node* type = builder.load_fixed(component, offsetof(Class, array_class), Kind::Int, any_value(Rep::Int));
  expect({Condition::NotEqual, type, call.graph.int_constant(0)});
  call.give(call.parser.allocate_array(type, kind, call[1]));
  builder.merge(others.span());
  return call.call_instead();
}

bool get_length(const IntrinsicCall& call) {
  if (call.parser.saw(Surprise::OtherThrow)) return false;
  GraphBuilder& builder = call.builder;
  call.parser.guard({Condition::NotEqual, call[0], call.graph.null()}, Surprise::OtherThrow);
  Node* component =
      builder.load_fixed(builder.class_of(call[0]), offsetof(Class, component), Kind::Int, any_value(Rep::Int));
  call.parser.guard({Condition::NotEqual, component, call.graph.int_constant(0)}, Surprise::OtherThrow);
  return call.give(builder.length_of(call[0]));
}

bool check_index(const IntrinsicCall& call) {
  if (call.parser.saw(Surprise::OutOfBounds)) return false;
  call.parser.guard({Condition::GreaterEqual, call[1], call.graph.integer(call[1]->rep, 0)}, Surprise::OutOfBounds);
  call.parser.guard({Condition::Below, call[0], call[1]}, Surprise::OutOfBounds);
  return call.give(call.invocation.result == Kind::Void ? nullptr : call[0]);
}

// Its callers have checked the index.
constexpr Access kCharInBytes{
    .offset = kElementsOffset, .alias = alias::of_array(Kind::Byte), .kind = Kind::Char, .shift = 1, .is_unsafe = true};

bool get_char(const IntrinsicCall& call) {
  call.parser.check_not_null(call[0]);
  return call.give(call.builder.load(call[0], call[1], kCharInBytes, type_of_kind(Kind::Char)));
}

bool put_char(const IntrinsicCall& call) {
  call.parser.check_not_null(call[0]);
  call.builder.store(call[0], call[1], kCharInBytes, call[2]);
  return call.give();
}

constexpr Intrinsic kIntrinsics[] = {
    {"java/lang/System", "arraycopy", "", array_copy},
    {"java/lang/Object", "clone", "", clone},
    {"java/lang/reflect/Array", "newArray", "", new_array},
    {"java/lang/reflect/Array", "getLength", "", get_length},
    {"jdk/internal/util/Preconditions", "checkIndex", "", check_index},
    {"java/lang/String", "checkIndex", "", check_index},
    {"java/lang/StringUTF16", "getChar", "", get_char},
    {"java/lang/StringUTF16", "putChar", "", put_char},
};

}  // namespace

std::span<const Intrinsic> array_intrinsics() { return kIntrinsics; }

}  // namespace ijen::ir

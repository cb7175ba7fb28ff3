// Fields, arrays, allocation and type tests.

#include <algorithm>

#include "optimizer/parser.h"
#include "optimizer/types.h"
#include "runtime/known.h"

namespace ijen::ir {
namespace {

using enum Bytecode;

constexpr float kEvenOdds = 0.5F;
constexpr float kRarely = 0.001F;
constexpr uint64_t kFewestTypeSamples = 8;
// Below this share of the remaining objects, a test for one class is harder to predict than the table is to probe.
constexpr float kCommonClassShare = 0.9F;
constexpr int kFirstLengthArgument = 8;

// The counts of a type test, without the classes that the object cannot have here.
struct TypeCounts {
  TypeCounts(Compilation& compilation, const ReceiverSlot* slot, const Type& known) {
    if (slot == nullptr) return;
    classes = compilation.receivers_of(*slot);
    total = slot->megamorphic_count();
    is_monomorphic = classes.size() == 1;
    std::erase_if(
        classes, [&](ReceiverCount seen) { return known.klass != nullptr && !seen.type->is_subtype_of(*known.klass); });
    for (ReceiverCount seen : classes) total += seen.count;
  }

  float share_of_subtypes(const Class* wanted) const {
    float matching = kEvenOdds;
    float listed = 1;
    for (ReceiverCount seen : classes) {
      listed += static_cast<float>(seen.count);
      if (wanted != nullptr && seen.type->is_subtype_of(*wanted)) matching += static_cast<float>(seen.count);
    }
    return std::min(matching / listed, 1 - kRarely);
  }

  std::vector<ReceiverCount> classes;
  uint64_t total = 0;
  bool is_monomorphic = false;
};

}  // namespace

std::optional<PoolEntry> Parser::resolve(Instruction instruction) {
  if (graph_.portability != nullptr) return resolve_portably(instruction);
  const PoolSlot& slot = pool_slot(method.origin(), instruction);
  PoolEntry entry = slot.load();
  Bytecode use = instruction.raw_bytecode();
  if ((entry.ready & ready_bit(use)) != 0) return entry;
  if (Class* awaited = awaited_class(method, instruction)) {
    // Any other thread must wait. Once the class is initialized this fails too, and better code follows.
    Access initializer{.offset = offsetof(Class, initializing_thread), .alias = alias::kThread, .kind = Kind::Long};
    Node* thread = builder.load(graph_.integer(Rep::Long, low_address(awaited)), graph_.int_constant(0), initializer,
                                type_of_kind(Kind::Long));
    guard({Condition::Equal, thread, builder.add(Op::ThreadPointer, Rep::Long, {})}, Surprise::Unreached);
    return slot.load();
  }
  if (saw(Surprise::Unreached)) {
    // It has run and is still not ready: it fails every time, or its class is being initialized.
    Access ready{.offset = offsetof(PoolEntry, ready),
                 .alias = alias::kAny,
                 .kind = Kind::Byte,
                 .is_ordered = true,
                 .is_unsafe = true};
    Node* bits = builder.load(graph_.integer(Rep::Long, low_address(&slot)), graph_.int_constant(0), ready,
                              type_of_kind(Kind::Byte));
    Block* is_ready = builder.fork(
        {Condition::Equal, builder.binary(Op::And, bits, ready_bit(use)), graph_.int_constant(0)}, kEvenOdds);
    call_runtime(RuntimeCall::Resolve, Rep::None, {});
    Outcomes resolved(graph_.arena);
    builder.yield(resolved);
    builder.resume(is_ready);
    builder.yield(resolved);
    builder.merge(resolved.span());
    // The constant may have been resolved for another kind of instruction, and then this one throws.
    bool is_static_use = use == getstatic || use == putstatic || use == invokestatic;
    if (entry.value != 0 && (use == new_ || (is_static_use && entry.ready == 0))) return entry;
  }
  builder.deoptimize(Surprise::Unreached, state());
  return std::nullopt;
}

void Parser::parse_field(Instruction instruction) {
  if (!resolve(instruction)) return;
  Field& field = *field_if_resolved(method.origin(), instruction.pool_index());
  Bytecode bytecode = instruction.raw_bytecode();
  Node* value = bytecode == putstatic || bytecode == putfield ? pop() : nullptr;
  Node* object = field.is_static() ? graph_.object_constant(field.holder->mirror) : pop();
  check_not_null(object);
  if (!builder.is_live()) return;
  if (!field.is_static()) builder.facts.refine(object, verified_type(field.holder));
  if (value == nullptr) return push(builder.load_field(object, field));
  store_field(object, field, value);
}

void Parser::store_field(Node* object, Field& field, Node* value) {
  may_escape({&value, 1});
  Access access = builder.compilation.access_to(field);
  builder.store(object, graph_.int_constant(0), access,
                field.kind == Kind::Boolean ? builder.narrow(field.kind, value) : value, &field);
  if (field.is_volatile()) builder.append(graph_.new_node(Op::Fence, Rep::None))->is_full = true;
}

void Parser::check_index(Node* array, Node* index, Kind element) {
  check_not_null(array);
  if (builder.is_live() && element != Kind::Byte) {
    builder.facts.refine(
        array, instance_or_null(element == Kind::Reference ? core.object_array : &primitive_array_class(element)));
  }
  Node* length = builder.length_of(array);
  Test in_bounds{Condition::Below, index, length};
  if (builder.is_live() && builder.decide(in_bounds) == true) {
    builder.compilation.decide({Verdict::CheckRemoved, &method, bci_, "the index is known to be in bounds"});
  }
  check(in_bounds, Surprise::OutOfBounds, RuntimeCall::ThrowOutOfBounds, {index, length});
}

void Parser::parse_array_load(Kind kind) {
  Node* index = pop();
  Node* array = pop();
  check_index(array, index, kind);
  bool holds_booleans = builder.type_of(array).klass == &primitive_array_class(Kind::Boolean);
  push(builder.load(array, index, element_access(kind), type_of_kind(holds_booleans ? Kind::Boolean : kind)));
}

void Parser::parse_array_store(Kind kind) {
  Node* value = pop();
  Node* index = pop();
  Node* array = pop();
  check_index(array, index, kind);
  if (kind == Kind::Reference) check_array_store(array, value);
  if (kind == Kind::Byte && !is_within(builder.type_of(value), range(0, 1))) {
    Test holds_booleans{Condition::Equal, builder.class_of(array),
                        graph_.class_constant(primitive_array_class(Kind::Boolean))};
    value = builder.select(holds_booleans, builder.narrow(Kind::Boolean, value), value);
  }
  may_escape({&value, 1});
  builder.store(array, index, element_access(kind), value);
}

void Parser::check_array_store(Node* array, Node* value) {
  Type stored = builder.type_of(value);
  if (!builder.is_live() || is_null(stored)) return;
  if (value->is(Op::Load) && value->input(0) == array && value->access == element_access(Kind::Reference)) return;
  // An array is nearly always of the very class that it is declared to be.
  Class* declared = builder.type_of(array).klass;
  if (declared != nullptr && declared->is_array() && !saw(Surprise::WrongClass)) {
    guard({Condition::Equal, builder.class_of(array), graph_.class_constant(*declared)}, Surprise::WrongClass);
  }
  Node* component =
      builder.load_fixed(builder.class_of(array), offsetof(Class, component), Kind::Int, any_value(Rep::Int));
  Class* wanted = constant_class(component);
  if (wanted == core.object || (wanted != nullptr && stored.klass != nullptr && stored.klass->is_subtype_of(*wanted)))
    return;

  Outcomes allowed(graph_.arena);
  auto allow_if = [&](const Test& test, float probability) {
    Block* otherwise = builder.fork(test, probability);
    builder.yield(allowed);
    builder.resume(otherwise);
  };
  allow_if({Condition::Equal, value, graph_.null()}, 0.1F);
  if (wanted == nullptr) allow_if({Condition::Equal, component, graph_.class_constant(*core.object)}, kEvenOdds);
  check({Condition::Subtype, builder.class_of(value), component}, Surprise::OtherThrow, RuntimeCall::ThrowArrayStore,
        {value});
  builder.yield(allowed);
  builder.merge(allowed.span());
}

void Parser::may_escape(std::span<Node* const> values) {
  auto may_be_new = [](const Node* value) {
    return value->rep == Rep::Ref && !value->is(Op::Constant) && !value->is(Op::Parameter);
  };
  if (!builder.has_allocated || !builder.is_live() || std::none_of(values.begin(), values.end(), may_be_new)) return;
  builder.append(graph_.new_node(Op::Checkpoint, Rep::None))->state = state();
}

Node* Parser::allocate(Class& type) {
  builder.has_allocated = true;
  Node* node = graph_.new_node(Op::New, Rep::Ref);
  node->klass = &type;
  node->type = exact_instance(type);
  node->state = state();
  return builder.add(node);
}

Node* Parser::allocate_array(Node* type, Kind element, Node* length) {
  builder.has_allocated = true;
  Node* node = graph_.new_node(Op::NewArray, Rep::Ref, {type, length});
  node->access.kind = element;
  node->type = meet(instance_or_null(element == Kind::Reference ? core.object_array : nullptr), kNonNull);
  node->state = state();
  return builder.add(node);
}

void Parser::parse_allocation(Instruction instruction) {
  Bytecode bytecode = instruction.raw_bytecode();
  Class* type = nullptr;
  if (bytecode == newarray) {
    type = &primitive_array_class(newarray_kind(instruction.bytes()[1]));
  } else if (std::optional<PoolEntry> entry = resolve(instruction)) {
    type = bytecode == anewarray ? entry->as<Class>()->array_class.acquire() : entry->as<Class>();
  }
  if (type == nullptr) return builder.deoptimize(Surprise::Unreached, state());
  if (bytecode == new_) return push(allocate(*type));
  if (bytecode == multianewarray) return parse_multi_array(instruction, *type);

  Node* length = pop();
  Node* array_class = graph_.class_constant(*type);
  if (saw(Surprise::OtherThrow)) {
    // It has failed, for a bad length or for want of memory, and only a call can throw to a compiled handler.
    Node* array = call_runtime(RuntimeCall::NewArray, Rep::Ref, {array_class, length});
    array->type = exact_instance(*type);
    return push(array);
  }
  guard({Condition::GreaterEqual, length, graph_.int_constant(0)}, Surprise::OtherThrow);
  push(allocate_array(array_class, type->component->kind, length));
}

void Parser::parse_multi_array(Instruction instruction, Class& type) {
  int dimensions = instruction.bytes()[3];
  Node* thread = builder.add(Op::ThreadPointer, Rep::Long, {});
  for (int i = dimensions; i-- > 0;) {
    auto offset = static_cast<int32_t>(offsetof(Thread, arguments) + sizeof(Value) * (kFirstLengthArgument + i));
    builder.store(thread, graph_.int_constant(0), {offset, alias::kThread, Kind::Int}, pop());
  }
  Node* array = call_runtime(RuntimeCall::NewMultiArray, Rep::Ref,
                             {graph_.class_constant(type), graph_.int_constant(dimensions)});
  array->type = exact_instance(type);
  push(array);
}

// Class.cast and Class.isInstance have none. Portable code has to suit other inputs, and gains little by it.
const ReceiverSlot* Parser::type_profile() const {
  bool is_type_test = !is_invoke(Instruction(code_.bytes(), bci_).raw_bytecode());
  return is_type_test && graph_.portability == nullptr ? receiver_profile() : nullptr;
}

// Goes on where the object is not null, and returns the block where it is.
Block* Parser::split_off_null(Node* object) {
  const ReceiverSlot* profile = type_profile();
  Test not_null{Condition::NotEqual, object, graph_.null()};
  if (builder.decide(not_null) || profile == nullptr) return builder.fork(not_null, 1 - kRarely);
  uint64_t objects = TypeCounts(builder.compilation, profile, {}).total;
  if (profile->null_count == 0 && objects >= kFewestTypeSamples && !saw(Surprise::WrongValue)) {
    guard(not_null, Surprise::WrongValue);
    return nullptr;
  }
  float probability = (static_cast<float>(objects) + kEvenOdds) / static_cast<float>(objects + profile->null_count + 1);
  return builder.fork(not_null, std::min(probability, 1 - kRarely));
}

// Answers for the classes that the test usually sees, where that is cheaper than the test or tells more.
void Parser::test_common_classes(Node* object, Node* wanted, Outcomes& outcomes, bool successes_only) {
  Class* type = constant_class(wanted);
  Node* actual = builder.class_of(object);
  Test subtype{Condition::Subtype, actual, wanted};
  if (type == nullptr || builder.decide(subtype) || subtype.condition == Condition::Equal) return;
  TypeCounts counts(builder.compilation, type_profile(), builder.type_of(object));
  bool is_slow = type->depth == Class::kNotInDisplay;
  auto remaining = static_cast<float>(counts.total);
  for (ReceiverCount seen : counts.classes) {
    bool matches = seen.type->is_subtype_of(*type);
    if (!matches && (successes_only || !is_slow)) continue;
    Test is_this_class{Condition::Equal, actual, graph_.class_constant(*seen.type)};
    float share = static_cast<float>(seen.count) / (remaining + 1);
    Block* others = nullptr;
    if (counts.is_monomorphic && counts.total >= kFewestTypeSamples && !saw(Surprise::WrongClass)) {
      guard(is_this_class, Surprise::WrongClass);
    } else if (is_slow && share >= kCommonClassShare) {
      others = builder.fork(is_this_class, std::min(share, 1 - kRarely));
    } else {
      return;
    }
    builder.yield(outcomes, successes_only ? nullptr : graph_.int_constant(matches ? 1 : 0));
    builder.resume(others);
    remaining -= static_cast<float>(seen.count);
  }
}

void Parser::check_cast(Node* object, Node* wanted) {
  Class* type = constant_class(wanted);
  Class* known = builder.type_of(object).klass;
  if (type == core.object || (type != nullptr && known != nullptr && known->is_subtype_of(*type))) return;
  Outcomes passed(graph_.arena);
  Block* if_null = split_off_null(object);
  test_common_classes(object, wanted, passed, true);
  check({Condition::Subtype, builder.class_of(object), wanted}, Surprise::OtherThrow, RuntimeCall::ThrowClassCast,
        {object, wanted});
  builder.yield(passed);
  builder.resume(if_null);
  builder.yield(passed);
  builder.merge(passed.span());
  if (builder.is_live()) builder.facts.refine(object, instance_or_null(type));
}

void Parser::test_instance(Node* object, Node* wanted, Outcomes& outcomes) {
  Block* if_null = split_off_null(object);
  Outcomes answers(graph_.arena);
  test_common_classes(object, wanted, answers, false);
  float probability = TypeCounts(builder.compilation, type_profile(), builder.type_of(object))
                          .share_of_subtypes(constant_class(wanted));
  Block* if_other = builder.fork({Condition::Subtype, builder.class_of(object), wanted}, probability);
  builder.yield(answers, graph_.int_constant(1));
  for (Block* block : {if_other, if_null}) {
    builder.resume(block);
    builder.yield(answers, graph_.int_constant(0));
  }
  for (int32_t answer : {1, 0}) {
    Outcomes alike(graph_.arena);
    for (const Outcome& outcome : answers) {
      if (outcome.value->integer() == answer) alike.push_back(outcome);
    }
    builder.merge(alike.span());
    if (answer == 1 && builder.is_live())
      builder.facts.refine(object, meet(instance_or_null(constant_class(wanted)), kNonNull));
    builder.yield(outcomes, graph_.int_constant(answer));
  }
}

void Parser::parse_type_test(Instruction instruction) {
  bool is_cast = instruction.raw_bytecode() == checkcast;
  Node* object = is_cast ? peek() : pop();
  Outcomes outcomes(graph_.arena);
  if (Class* type = class_if_resolved(method.origin(), instruction.pool_index())) {
    if (graph_.portability != nullptr && !resolve(instruction)) return;
    if (is_cast) return check_cast(object, graph_.class_constant(*type));
    test_instance(object, graph_.class_constant(*type), outcomes);
  } else {
    // A null passes without resolving the class.
    Block* if_null = builder.fork({Condition::NotEqual, object, graph_.null()}, kRarely);
    if (resolve(instruction)) builder.deoptimize(Surprise::Unreached, state());
    builder.resume(if_null);
    builder.yield(outcomes, is_cast ? nullptr : graph_.int_constant(0));
  }
  continue_with(outcomes);
}

}  // namespace ijen::ir

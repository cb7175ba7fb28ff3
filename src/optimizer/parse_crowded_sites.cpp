// A reflective site with more members than it can test for has a test for each of their shapes:
//   method.invoke(o, args)  =>  if (the accessor's entry is (Object, int) -> long) valueOf(entry(o, unbox args[0]))
//   field.get(o)            =>  if (the field is an int) valueOf(the int at its offset in o)
// Nothing here deoptimizes. Whatever is unusual goes to the library, and only there are the array and the boxes made.

#include <algorithm>

#include "optimizer/reflection_builder.h"
#include "optimizer/types.h"
#include "runtime/boxes.h"
#include "runtime/known.h"

namespace ijen::ir {
namespace {

// Few members take a box as it is or widen it, so at a site that has others, those are probably meant for other calls.
constexpr float kInexactFit = 0.02F;

constinit KnownClass weak_reference_class{"java/lang/ref/WeakReference"};

// Reference unless the value is known to be a box.
Kind known_box(const GraphBuilder& builder, const Node* value) {
  Type type = builder.type_of(value);
  return type.klass != nullptr && type.non_null ? boxed_kind(*type.klass) : Kind::Reference;
}

bool widens(Kind from, Kind to) {
  Value any;
  return widen(any, from, to);
}

}  // namespace

void Parser::ReflectionBuilder::find_known_arguments() {
  Node* last = call_.arguments.back();
  if (is_field()) {
    knows_arguments_ = operation_ == ReflectiveOperation::Set && last->rep == Rep::Ref;
    if (knows_arguments_) known_arguments_.push_back(last);
    return;
  }
  knows_arguments_ =
      last->is(Op::NewArray) && last->input(1)->is_immediate() && last->input(1)->bits <= MemberShape::kMostParameters;
  for (int i = 0; knows_arguments_ && i < last->input(1)->integer(); ++i) {
    known_arguments_.push_back(builder_.load(last, graph_.int_constant(i), element_access(Kind::Reference), {}));
  }
}

// A site may be built once for each kind of argument, and its counts are those of all kinds together.
float Parser::ReflectionBuilder::fitness(MemberShape shape) const {
  if (knows_arguments_ && !is_field() && shape.parameter_count() != std::ssize(known_arguments_)) return 0;
  float fit = 1;
  for (int i = 0; i < std::ssize(known_arguments_); ++i) {
    Kind given = known_box(builder_, known_arguments_[i]), taken = is_field() ? shape.result() : shape.parameter(i);
    if (given == Kind::Reference || given == taken) continue;
    if (taken != Kind::Reference && !widens(given, taken)) return 0;
    fit = kInexactFit;
  }
  return fit;
}

void Parser::ReflectionBuilder::add_to_crowd(MemberShape shape, float count) {
  auto is_boxable = [](Kind kind) { return kind >= Kind::Reference || initialized_box_class(kind) != nullptr; };
  bool is_usable = is_field() ? shape.has_receiver() && suits(shape.result()) : is_boxable(shape.result());
  for (int i = 0; i < shape.parameter_count(); ++i) is_usable &= is_boxable(shape.parameter(i));
  count = std::max(count, 1.0F) * fitness(shape);
  if (!is_usable || count == 0) return;
  auto crowd = std::find_if(crowds_.begin(), crowds_.end(), [&](const Crowd& other) { return other.shape == shape; });
  if (crowd == crowds_.end()) return crowds_.push_back({shape, count});
  crowd->count += count;
}

// `selector` is a field's kind, or the bits of a shape.
void Parser::ReflectionBuilder::for_each_crowd(Node* selector, FunctionRef<void(const Crowd&)> build) {
  builder_.compilation.decide(
      {Verdict::Intrinsic, &parser_.method, parser_.bci_, "the site has seen the shapes of its members", call_.target});
  for (const Crowd& crowd : crowds_) {
    uint32_t key = is_field() ? static_cast<uint32_t>(crowd.shape.result()) : crowd.shape.bits();
    Block* other = match(is_equal(selector, key), crowd.count / std::max(remaining_, crowd.count), false);
    if (builder_.is_live()) build(crowd);
    builder_.resume(other);
    remaining_ -= crowd.count;
  }
}

// The library's own quick answers: setAccessible, the member's own class, and the caller that it has checked last.
void Parser::ReflectionBuilder::expect_access() {
  constexpr float kEvenOdds = 0.5F, kSeldom = 0.1F;
  Node* caller = graph_.object_constant(parser_.method.holder->mirror);
  Outcomes allowed(graph_.arena);
  auto allow_if = [&](const Test& test, float probability) {
    Block* otherwise = match(test, probability, false);
    builder_.yield(allowed);
    builder_.resume(otherwise);
  };
  allow_if(is_equal(load_reflected("override", "Z"), 0).negated(), kEvenOdds);
  allow_if({Condition::Equal, load_reflected("clazz", "Ljava/lang/Class;"), caller}, kSeldom);
  if (Class* weak = weak_reference_class.if_loaded()) {
    expect(is_equal(builder_.binary(Op::And, load_reflected("modifiers", "I"), acc::kProtected), 0));
    Node* checked = load_reflected("accessCheckCache", "Ljava/lang/Object;");
    expect(is_present(checked));
    expect({Condition::Equal, builder_.class_of(checked), graph_.class_constant(*weak)});
    Field& referent = *weak->super->declared_field("referent", "Ljava/lang/Object;");
    allow_if({Condition::Equal, builder_.load_field(checked, referent), caller}, 1);
  }
  builder_.yield(misses_);
  builder_.merge(allowed.span());
}

void Parser::ReflectionBuilder::expect_subtype(Node* object, Node* type) {
  constexpr float kMostlyExact = 0.8F;
  Outcomes fits(graph_.arena);
  Block* other = match({Condition::Equal, builder_.class_of(object), type}, kMostlyExact, false);
  builder_.yield(fits);
  builder_.resume(other);
  expect({Condition::Subtype, builder_.class_of(object), type});
  builder_.yield(fits);
  builder_.merge(fits.span());
}

// Only a box whose class is known is widened.
Node* Parser::ReflectionBuilder::unbox(Node* object, Kind kind) {
  if (kind == Kind::Reference || !builder_.is_live()) return object;
  Kind given = known_box(builder_, object);
  Class& box = *initialized_box_class(widens(given, kind) ? given : kind);
  expect(is_present(object));
  expect({Condition::Equal, builder_.class_of(object), graph_.class_constant(box)});
  return builder_.convert(rep_of(kind), builder_.load_field(object, value_field(box)));
}

void Parser::ReflectionBuilder::call_any_accessor(const AccessorPath& path, Node* delegate) {
  Node* entry =
      builder_.load_fixed(builder_.class_of(delegate), offsetof(Class, unboxed_entry), Kind::Int, any_value(Rep::Int));
  expect(is_equal(entry, 0).negated());
  expect_access();
  if (!builder_.is_live()) return;
  Node* array = call_.arguments.back();
  Outcomes lengths(graph_.arena);
  Block* if_null = builder_.fork(is_present(array), kAlmostAlways);
  builder_.yield(lengths, builder_.length_of(array));
  builder_.resume(if_null);
  builder_.yield(lengths, graph_.int_constant(0));
  Node* length = builder_.merge(lengths.span());
  for_each_crowd(builder_.load_fixed(entry, offsetof(Method, hash), Kind::Int, any_value(Rep::Int)),
                 [&](const Crowd& crowd) { call_unboxed(path, delegate, entry, length, crowd); });
}

void Parser::ReflectionBuilder::call_unboxed(const AccessorPath& path, Node* delegate, Node* entry, Node* length,
                                             const Crowd& crowd) {
  const MemberShape shape = crowd.shape;
  ArenaVector<Node*> inputs(graph_.arena);
  if (shape.has_receiver()) {
    expect(is_present(call_.arguments[1]));
    inputs.push_back(call_.arguments[1]);
  }
  expect(is_equal(length, shape.parameter_count()));
  for (int i = 0; i < shape.parameter_count(); ++i) {
    Node* argument = builder_.load(call_.arguments.back(), graph_.int_constant(i), element_access(Kind::Reference), {});
    inputs.push_back(unbox(argument, shape.parameter(i)));
  }
  if (!builder_.is_live()) return;
  parser_.may_escape(inputs.span());
  inputs.push_back(entry);

  std::span<Node*> arguments = graph_.arena.copy(call_.arguments);
  arguments[0] = delegate;
  Invocation call = redirect(*call_.target, arguments, crowd.count);
  under_frames(parser_, std::span(path.frames, path.frame_count), call, [&](Parser& frame) {
    Node* result = builder_.append(graph_.new_node(Op::CallUnboxed, rep_of(shape.result()), inputs.span()));
    result->access.kind = shape.result();
    result->state = frame.make_state(frame.bci_, frame.top_);
    if (shape.result() < Kind::Int) result->type = type_of_kind(shape.result());
    frame.catch_from_call(result);
    give_box(frame, result, shape.result(), crowd.count);
  });
}

void Parser::ReflectionBuilder::access_any_field() {
  Node* holder_mirror = load_reflected("clazz", "Ljava/lang/Class;");
  expect(is_present(holder_mirror));
  Node* holder = class_of_mirror(builder_, holder_mirror);
  // A span begins with its pointer.
  Node* fields = builder_.load_fixed(holder, offsetof(Class, fields), Kind::Int, any_value(Rep::Int));
  Node* field = builder_.binary(Op::Add, fields, builder_.binary(Op::Mul, load_reflected("slot", "I"), sizeof(Field)));
  auto describe = [&](size_t offset, Kind kind) {
    return builder_.load_fixed(field, offset, kind, type_of_kind(kind));
  };
  uint16_t unusual = acc::kStatic | acc::kVolatile | (operation_ == ReflectiveOperation::Set ? acc::kFinal : 0);
  expect(is_equal(builder_.binary(Op::And, describe(offsetof(Field, flags), Kind::Char), unusual), 0));
  Access state{.offset = offsetof(Class, state), .alias = alias::kThread, .kind = Kind::Byte, .is_unsafe = true};
  expect(is_equal(builder_.load(builder_.add(Op::ZeroExtend, Rep::Long, {holder}), graph_.int_constant(0), state,
                                type_of_kind(Kind::Byte)),
                  static_cast<uint32_t>(ClassState::Initialized)));
  expect_access();
  Node* object = call_.arguments[1];
  expect(is_present(object));
  expect_subtype(object, holder);
  if (!builder_.is_live()) return;
  parser_.may_escape({&object, 1});
  Node* offset = builder_.add(Op::ZeroExtend, Rep::Long, {describe(offsetof(Field, offset), Kind::Int)});
  for_each_crowd(describe(offsetof(Field, kind), Kind::Byte), [&](const Crowd& crowd) {
    Kind kind = crowd.shape.result();
    if (operation_ == ReflectiveOperation::Set) return set_any_field(object, offset, kind);
    Node* value = builder_.load(object, offset, {.kind = kind, .is_unsafe = true}, type_of_kind(kind));
    if (passed_kind() == kind) return builder_.yield(call_.outcomes, value);
    give_box(parser_, value, kind, crowd.count);
  });
}

void Parser::ReflectionBuilder::set_any_field(Node* object, Node* offset, Kind kind) {
  Node* value = passed_kind() == kind ? call_.arguments[2] : unbox(call_.arguments[2], kind);
  if (kind == Kind::Reference) {
    Outcomes fits(graph_.arena);
    Block* if_null = builder_.fork(is_present(value), kAlmostAlways);
    Node* type = load_reflected("type", "Ljava/lang/Class;");
    expect(is_present(type));
    expect_subtype(value, class_of_mirror(builder_, type));
    builder_.yield(fits);
    builder_.resume(if_null);
    builder_.yield(fits);
    builder_.merge(fits.span());
    parser_.may_escape({&value, 1});
  }
  builder_.store(object, offset, {.kind = kind, .is_unsafe = true}, builder_.narrow(kind, value));
  builder_.yield(call_.outcomes);
}

}  // namespace ijen::ir

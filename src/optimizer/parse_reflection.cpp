// Turns a reflective call into a test for each member that its site has seen, followed by the operation itself:
//   method.invoke(o, args)  =>  if (accessor is Generated1) { Generated1.invoke inlined } else ...
//   field.get(o)            =>  if (field is C.f) { guard o is a C; valueOf(o.f) } else ...
// Access is settled while compiling. Whatever would throw in the library's own code deoptimizes instead, and the site
// is then compiled as the ordinary call.

#include <algorithm>
#include <functional>

#include "optimizer/reflection_builder.h"
#include "optimizer/types.h"
#include "runtime/access.h"
#include "runtime/boxes.h"

namespace ijen::ir {
namespace {

// Among more calls than this for each of its own, a test for a member only delays the others.
constexpr float kCrowd = 8;
// The library generates an accessor after this many calls, and until then a member counts as its shape.
constexpr float kColdCalls = 16;

// A part of what the library allows without setAccessible. An export is never taken back, so this stays true.
bool is_accessible(const Class& caller, const Class& holder, uint16_t flags) {
  if (&caller == &holder) return true;
  if (caller.package != holder.package) {
    return (flags & acc::kPublic) != 0 && class_access(caller, holder) == ClassAccess::Allowed;
  }
  const Class* host = caller.resolved_nest_host;
  return (flags & acc::kPrivate) == 0 || (host != nullptr && host == holder.resolved_nest_host);
}

int last_invoke(const Method& method) {
  Bytes code = method.code().bytes();
  int last = 0;
  for (int bci = 0; bci < static_cast<int>(code.size()); bci = Instruction(code, bci).next_bci()) {
    if (is_invoke(Instruction(code, bci).raw_bytecode())) last = bci;
  }
  return last;
}

}  // namespace

Parser::ReflectionBuilder::ReflectionBuilder(Parser& parser, const Invocation& call)
    : parser_(parser),
      builder_(parser.builder),
      graph_(parser.graph_),
      call_(call),
      operation_(reflective_operation(*call.target)),
      reflected_(call.arguments[0]),
      misses_(graph_.arena) {}

void Parser::ReflectionBuilder::build(const ReceiverSlot& profile) {
  find_known_arguments();
  read_profile(profile);
  if (members_.empty() && crowds_.empty()) return;
  is_field() ? choose_field() : choose_accessor();
  builder_.yield(misses_);
  builder_.merge(misses_.span());
}

void Parser::ReflectionBuilder::read_profile(const ReceiverSlot& profile) {
  std::vector<ReceiverCount> entries = builder_.compilation.receivers_of(profile);
  auto first_shape = std::stable_partition(entries.begin(), entries.end(),
                                           [](ReceiverCount seen) { return !MemberShape::is_shape(seen.value); });
  std::span<ReceiverCount> members(entries.begin(), first_shape), shapes(first_shape, entries.end());
  float others = 0;
  for (ReceiverCount seen : shapes) others += static_cast<float>(seen.count);
  is_complete_ = others <= kColdCalls * static_cast<float>(members.size()) && !parser_.saw(Surprise::WrongClass);
  for (ReceiverCount seen : members) {
    Member member{seen.type, seen.value, static_cast<float>(std::max(seen.count, 1U))};
    std::optional<MemberShape> shape = is_field() ? MemberShape::of(member.field()) : MemberShape::of(member.method());
    if (is_field() && !suits(member.field())) {
      is_complete_ = false;
    } else if (shape && member.count < others / kCrowd) {
      is_complete_ = false;
      add_to_crowd(*shape, member.count);
    } else if (member.count *= shape ? fitness(*shape) : 1; member.count > 0) {
      members_.push_back(member);
    }
  }
  for (ReceiverCount seen : shapes) {
    if (!is_complete_) add_to_crowd(MemberShape(seen.value), static_cast<float>(seen.count));
  }
  auto is_commoner = [](const auto& a, const auto& b) { return a.count > b.count; };
  std::stable_sort(members_.begin(), members_.end(), is_commoner);
  std::stable_sort(crowds_.begin(), crowds_.end(), is_commoner);
  for (const Member& member : members_) total_ += member.count;
  for (const Crowd& crowd : crowds_) total_ += crowd.count;
  remaining_ = total_;
}

// Any value that such a field has ever had will do, so a volatile one counts as plain.
Node* Parser::ReflectionBuilder::load_reflected(std::string_view name, std::string_view descriptor) {
  Field* field = nullptr;
  for (Class* type = call_.target->holder; field == nullptr; type = type->super)
    field = type->declared_field(name, descriptor);
  Access access = builder_.compilation.access_to(*field);
  access.is_ordered = false;
  return builder_.load(reflected_, graph_.int_constant(0), access, builder_.compilation.type_of(*field), field);
}

// Returns the block where the test fails; if the site has shown all its members and this is the last, a guard.
Block* Parser::ReflectionBuilder::match(const Test& test, float probability, bool is_last) {
  if (!builder_.is_live()) return nullptr;
  if (!is_last || !is_complete_) return builder_.fork(test, std::min(probability, kAlmostAlways));
  parser_.guard(test, Surprise::WrongClass);
  return nullptr;
}

void Parser::ReflectionBuilder::expect(const Test& test) {
  if (Block* other = match(test, 1, true)) misses_.push_back({other, nullptr});
}

void Parser::ReflectionBuilder::require_instance(Node* object, Class& type) {
  if (builder_.is_live()) require(is_present(object));
  if (builder_.is_live()) require({Condition::Subtype, builder_.class_of(object), graph_.class_constant(type)});
}

void Parser::ReflectionBuilder::check_access(Class& holder, uint16_t flags) {
  if (is_accessible(*parser_.method.holder, holder, flags) || !builder_.is_live()) return;
  require(is_equal(load_reflected("override", "Z"), 0).negated());
}

Invocation Parser::ReflectionBuilder::redirect(Method& target, std::span<Node*> arguments, float count) const {
  return {&target, arguments, call_.result, call_.frequency * count / total_, call_.outcomes};
}

// Builds as if each of `frames` had run up to its last invoke, so that traces and deoptimization see them. The
// innermost is about to make `call`.
void Parser::ReflectionBuilder::under_frames(Parser& outer, std::span<Method* const> frames, const Invocation& call,
                                             FunctionRef<void(Parser& innermost)> build) {
  Parser frame(outer.builder, outer.builder.bytecode_graph(*frames.front()), &outer, call.frequency);
  frame.caller_state_ = outer.make_state(outer.bci_, outer.top_);
  frame.bci_ = last_invoke(frame.method);
  frame.graph_.origin = frame.origin();
  if (frames.size() > 1) return under_frames(frame, frames.subspan(1), call, build);
  std::copy(call.arguments.begin(), call.arguments.end(), frame.slots_.subspan(frame.top_).begin());
  frame.top_before_ = frame.top_ + call.arguments.size();
  build(frame);
}

// Ends the call that `frame` is making.
void Parser::ReflectionBuilder::give_box(Parser& frame, Node* value, Kind kind, float count) {
  if (kind >= Kind::Reference) return builder_.yield(call_.outcomes, kind == Kind::Void ? graph_.null() : value);
  Method& value_of = value_of_method(*initialized_box_class(kind));
  frame.call_direct(redirect(value_of, graph_.arena.make_array<Node*>(1, value), count));
}

void Parser::ReflectionBuilder::choose_accessor() {
  const AccessorPath& path = *accessor_path(*call_.target);
  if (std::any_of(path.frames, path.frames + path.frame_count, std::mem_fn(&Method::is_replaced))) return;
  Node* accessor = load_reflected(path.accessor->name(), path.accessor->descriptor());
  expect(is_present(accessor));
  if (!builder_.is_live()) return;
  expect({Condition::Equal, builder_.class_of(accessor), graph_.class_constant(*path.delegate->holder)});
  if (!builder_.is_live()) return;
  Node* delegate = builder_.load_field(accessor, *path.delegate);
  expect(is_present(delegate));
  for (const Member& member : members_) {
    if (!builder_.is_live()) return;
    Block* other = match({Condition::Equal, builder_.class_of(delegate), graph_.class_constant(*member.type)},
                         member.count / remaining_, &member == &members_.back());
    if (builder_.is_live()) call_accessor(path, delegate, member);
    builder_.resume(other);
    remaining_ -= member.count;
  }
  if (!crowds_.empty() && builder_.is_live()) call_any_accessor(path, delegate);
}

void Parser::ReflectionBuilder::call_accessor(const AccessorPath& path, Node* delegate, const Member& member) {
  const Method& target = member.method();
  check_access(*target.holder, target.flags);
  if (operation_ == ReflectiveOperation::Invoke && !target.is_static() && builder_.is_live()) {
    require(is_present(call_.arguments[1]));
  }
  if (!builder_.is_live()) return;
  std::span<Node*> arguments = graph_.arena.copy(call_.arguments);
  arguments[0] = delegate;
  const Method& delegating = *path.frames[path.frame_count - 1];
  Method& generated = *member.type->declared_method(delegating.name(), delegating.descriptor());
  builder_.compilation.decide({Verdict::Inlined, &parser_.method, parser_.bci_, "reflection calls it", &target});
  Invocation call = redirect(generated, arguments, member.count);
  under_frames(parser_, std::span(path.frames, path.frame_count), call,
               [&](Parser& frame) { frame.call_direct(call); });
}

// The kind that the getter returns or the setter takes.
Kind Parser::ReflectionBuilder::passed_kind() const {
  std::string_view descriptor = call_.target->descriptor();
  return operation_ == ReflectiveOperation::Get ? call_.result : kind_of(descriptor.substr(descriptor.find(';') + 1));
}

bool Parser::ReflectionBuilder::suits(Kind kind) const {
  if (passed_kind() != Kind::Reference) return passed_kind() == kind;
  return kind == Kind::Reference || initialized_box_class(kind) != nullptr;
}

bool Parser::ReflectionBuilder::suits(const Field& field) const {
  if (!field.holder->is_initialized() || (operation_ == ReflectiveOperation::Set && field.is_final())) return false;
  return suits(field.kind) &&
         (field.kind != Kind::Reference || find_declared_class(*field.holder, field.descriptor()) != nullptr);
}

void Parser::ReflectionBuilder::choose_field() {
  Node* holder = load_reflected("clazz", "Ljava/lang/Class;");
  Node* slot = load_reflected("slot", "I");
  Outcomes others(graph_.arena);
  for (auto first = members_.begin(); first != members_.end() && builder_.is_live();) {
    Class* type = first->type;
    auto end = std::stable_partition(first, members_.end(), [&](const Member& member) { return member.type == type; });
    float count = 0;
    for (auto member = first; member != end; ++member) count += member->count;
    // The class's other fields may be anywhere in the crowd.
    float in_class = count + (crowds_.empty() ? 0 : (remaining_ - count) / 2);
    Block* other_class = match({Condition::Equal, holder, graph_.object_constant(type->mirror)}, in_class / remaining_,
                               end == members_.end());
    remaining_ -= count;
    for (; first != end; ++first) {
      Block* other = match(is_equal(slot, first->value), first->count / in_class, first + 1 == end);
      if (builder_.is_live()) access_field(*first);
      builder_.resume(other);
      in_class -= first->count;
    }
    builder_.yield(others);
    builder_.resume(other_class);
  }
  builder_.yield(others);
  builder_.merge(others.span());
  if (!crowds_.empty() && builder_.is_live()) access_any_field();
}

void Parser::ReflectionBuilder::access_field(const Member& member) {
  Field& field = member.field();
  check_access(*field.holder, field.flags);
  Node* object = field.is_static() ? graph_.object_constant(field.holder->mirror) : call_.arguments[1];
  if (!field.is_static()) require_instance(object, *field.holder);
  if (!builder_.is_live()) return;
  builder_.compilation.decide(
      {Verdict::Intrinsic, &parser_.method, parser_.bci_, "the site has seen the field", call_.target});
  if (operation_ == ReflectiveOperation::Set) return set(object, field);
  Access access = builder_.compilation.access_to(field);
  access.is_final &= field.is_static();  // Reflection sees what reflection has written.
  Node* value = builder_.load(object, graph_.int_constant(0), access, builder_.compilation.type_of(field), &field);
  if (passed_kind() == field.kind) return builder_.yield(call_.outcomes, value);
  give_box(parser_, value, field.kind, member.count);
}

void Parser::ReflectionBuilder::set(Node* object, Field& field) {
  Node* value = call_.arguments[2];
  if (field.kind == Kind::Reference) {
    Outcomes fits(graph_.arena);
    Block* if_null = builder_.fork(is_present(value), kAlmostAlways);
    require_instance(value, *find_declared_class(*field.holder, field.descriptor()));
    builder_.yield(fits);
    builder_.resume(if_null);
    builder_.yield(fits);
    builder_.merge(fits.span());
  } else if (passed_kind() == Kind::Reference) {
    Class& box = *initialized_box_class(field.kind);
    require_instance(value, box);
    if (builder_.is_live()) value = builder_.load_field(value, value_field(box));
  }
  if (builder_.is_live()) parser_.store_field(object, field, value);
  builder_.yield(call_.outcomes);
}

void Parser::call_reflective(Invocation call) {
  call.target = call.target->site->target;
  // The library looks past these callers for the class whose access counts.
  bool is_go_between = method.holder->is_magic_accessor || method.has_hint(hint::kLambdaForm);
  if (feedback_ != nullptr && !is_go_between && !saw(Surprise::WrongValue) && is_enabled("reflection") &&
      !call.target->is_replaced()) {
    builder.compilation.assume(Assumption::not_replaced(*call.target));
    ReflectionBuilder(*this, call).build(feedback_->receivers(bci_));
  }
  call_direct(call);
}

}  // namespace ijen::ir

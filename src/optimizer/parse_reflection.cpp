// Turns a reflective call into a test for each member that its site has seen, followed by the operation itself:
//   method.invoke(o, args)  =>  if (accessor is Generated1) { Generated1.invoke inlined } else ...
//   field.get(o)            =>  if (field is C.f) { guard o is a C; valueOf(o.f) } else ...
// Access is settled while compiling. Whatever would throw in the library's own code deoptimizes instead, and the site
// is then compiled as the ordinary call.

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "optimizer/parser.h"
#include "optimizer/types.h"
#include "runtime/access.h"
#include "runtime/boxes.h"
#include "runtime/reflective_sites.h"

namespace ijen::ir {
namespace {

constexpr float kAlmostAlways = 0.9999F;

// A part of what the library allows without setAccessible. An export is never taken back, so this stays true.
bool is_accessible(const Class& caller, const Class& holder, uint16_t flags) {
  if (&caller == &holder) return true;
  if (caller.package != holder.package) {
    return (flags & acc::kPublic) != 0 && class_access(caller, holder) == ClassAccess::Allowed;
  }
  const Class* host = caller.resolved_nest_host;
  return (flags & acc::kPrivate) == 0 || (host != nullptr && host == holder.resolved_nest_host);
}

bool is_linked_to(const Method* linked, ReflectiveOperation operation) {
  return linked != nullptr && linked->kind == MethodKind::Reflective &&
         reflective_operation(*linked->site->target) == operation;
}

// At a site with more members than its slot holds, a test for a rare one only delays the others.
bool is_lost_in_crowd(ReceiverCount member, const ReceiverSlot& profile) {
  constexpr uint32_t kCrowd = 8;
  return member.count < profile.megamorphic_count() / kCrowd;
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

class Parser::ReflectionBuilder {
 public:
  ReflectionBuilder(Parser& parser, const Invocation& call)
      : parser_(parser),
        builder_(parser.builder),
        graph_(parser.graph_),
        call_(call),
        operation_(reflective_operation(*call.target)),
        reflected_(call.arguments[0]),
        misses_(graph_.arena) {}

  // Leaves the builder where the member is another, if that is still possible.
  void build(const ReceiverSlot& profile) {
    members_ = builder_.compilation.receivers_of(profile);
    total_ = static_cast<float>(profile.megamorphic_count());
    for (ReceiverCount& member : members_) total_ += static_cast<float>(member.count = std::max(member.count, 1U));
    remaining_ = total_;
    bool is_field = operation_ == ReflectiveOperation::Get || operation_ == ReflectiveOperation::Set;
    size_t left_out = std::erase_if(members_, [&](ReceiverCount member) {
      return (is_field && !suits(field_of(member))) || is_lost_in_crowd(member, profile);
    });
    if (members_.empty()) return;
    is_complete_ = left_out == 0 && profile.megamorphic_count() == 0 && !parser_.saw(Surprise::WrongClass);
    is_field ? choose_field() : choose_accessor();
    builder_.yield(misses_);
    builder_.merge(misses_.span());
  }

 private:
  static Field& field_of(ReceiverCount member) { return member.type->fields[member.value]; }
  Test is_present(Node* object) const { return {Condition::NotEqual, object, graph_.null()}; }
  void require(const Test& test) { parser_.guard(test, Surprise::WrongValue); }

  // Returns the block where the test fails; if the site has shown all its members and this is the last, a guard.
  Block* match(const Test& test, float probability, bool is_last) {
    if (!builder_.is_live()) return nullptr;
    if (!is_last || !is_complete_) return builder_.fork(test, std::min(probability, kAlmostAlways));
    parser_.guard(test, Surprise::WrongClass);
    return nullptr;
  }

  void expect(const Test& test) {
    if (Block* other = match(test, 1, true)) misses_.push_back({other, nullptr});
  }

  void check_access(Class& holder, uint16_t flags) {
    if (is_accessible(*parser_.method.holder, holder, flags) || !builder_.is_live()) return;
    Class* accessible_object = call_.target->holder;
    while (accessible_object->super->super != nullptr) accessible_object = accessible_object->super;
    Node* overridden = builder_.load_field(reflected_, *accessible_object->declared_field("override", "Z"));
    require({Condition::NotEqual, overridden, graph_.int_constant(0)});
  }

  Invocation redirect(Method& target, std::span<Node*> arguments, ReceiverCount member) const {
    return {&target, arguments, call_.result, call_.frequency * static_cast<float>(member.count) / total_,
            call_.outcomes};
  }

  void choose_accessor() {
    const AccessorPath& path = *accessor_path(*call_.target);
    if (std::any_of(path.frames, path.frames + path.frame_count, std::mem_fn(&Method::is_replaced))) return;
    Access access = builder_.compilation.access_to(*path.accessor);
    access.is_ordered = false;  // Any accessor that the object has ever had will do.
    Node* accessor = builder_.load(reflected_, graph_.int_constant(0), access, {}, path.accessor);
    expect(is_present(accessor));
    if (!builder_.is_live()) return;
    expect({Condition::Equal, builder_.class_of(accessor), graph_.class_constant(*path.delegate->holder)});
    if (!builder_.is_live()) return;
    Node* delegate = builder_.load_field(accessor, *path.delegate);
    expect(is_present(delegate));
    for (const ReceiverCount& member : members_) {
      if (!builder_.is_live()) return;
      auto count = static_cast<float>(member.count);
      Block* other = match({Condition::Equal, builder_.class_of(delegate), graph_.class_constant(*member.type)},
                           count / remaining_, &member == &members_.back());
      if (builder_.is_live()) call_accessor(path, delegate, member);
      builder_.resume(other);
      remaining_ -= count;
    }
  }

  void call_accessor(const AccessorPath& path, Node* delegate, ReceiverCount member) {
    const Method& target = *from_low_address<Method>(member.value);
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
    call_under(parser_, std::span(path.frames, path.frame_count), redirect(generated, arguments, member));
  }

  // Builds `call` as if each of `frames` had run up to its last invoke, so that traces and deoptimization see them.
  static void call_under(Parser& outer, std::span<Method* const> frames, const Invocation& call) {
    Parser frame(outer.builder, outer.builder.bytecode_graph(*frames.front()), &outer, call.frequency);
    frame.caller_state_ = outer.make_state(outer.bci_, outer.top_);
    frame.bci_ = last_invoke(frame.method);
    frame.graph_.origin = frame.origin();
    if (frames.size() > 1) return call_under(frame, frames.subspan(1), call);
    std::copy(call.arguments.begin(), call.arguments.end(), frame.slots_.subspan(frame.top_).begin());
    frame.top_before_ = frame.top_ + call.arguments.size();
    frame.call_direct(call);
  }

  // The kind that the getter returns or the setter takes.
  Kind passed_kind() const {
    std::string_view descriptor = call_.target->descriptor();
    return operation_ == ReflectiveOperation::Get ? call_.result : kind_of(descriptor.substr(descriptor.find(';') + 1));
  }

  bool suits(const Field& field) const {
    if (!field.holder->is_initialized() || (operation_ == ReflectiveOperation::Set && field.is_final())) return false;
    if (passed_kind() != Kind::Reference) return passed_kind() == field.kind;
    if (field.kind != Kind::Reference) return initialized_box_class(field.kind) != nullptr;
    return find_declared_class(*field.holder, field.descriptor()) != nullptr;
  }

  void choose_field() {
    Class& field_class = *call_.target->holder;
    Node* holder = builder_.load_field(reflected_, *field_class.declared_field("clazz", "Ljava/lang/Class;"));
    Node* slot = builder_.load_field(reflected_, *field_class.declared_field("slot", "I"));
    for (auto first = members_.begin(); first != members_.end() && builder_.is_live();) {
      Class* type = first->type;
      auto end = std::stable_partition(first, members_.end(), [&](ReceiverCount m) { return m.type == type; });
      float count = 0;
      for (auto member = first; member != end; ++member) count += static_cast<float>(member->count);
      Block* other_class = match({Condition::Equal, holder, graph_.object_constant(type->mirror)}, count / remaining_,
                                 end == members_.end());
      remaining_ -= count;
      for (; first != end; ++first) {
        auto own = static_cast<float>(first->count);
        Block* other = match({Condition::Equal, slot, graph_.int_constant(static_cast<int32_t>(first->value))},
                             own / count, first + 1 == end);
        if (builder_.is_live()) access_field(*first);
        builder_.resume(other);
        count -= own;
      }
      builder_.yield(misses_);
      builder_.resume(other_class);
    }
  }

  void require_instance(Node* object, Class& type) {
    if (builder_.is_live()) require(is_present(object));
    if (builder_.is_live()) require({Condition::Subtype, builder_.class_of(object), graph_.class_constant(type)});
  }

  void access_field(ReceiverCount member) {
    Field& field = field_of(member);
    check_access(*field.holder, field.flags);
    Node* object = field.is_static() ? graph_.object_constant(field.holder->mirror) : call_.arguments[1];
    if (!field.is_static()) require_instance(object, *field.holder);
    if (!builder_.is_live()) return;
    builder_.compilation.decide(
        {Verdict::Intrinsic, &parser_.method, parser_.bci_, "the site has seen the field", call_.target});
    operation_ == ReflectiveOperation::Get ? get(object, field, member) : set(object, field);
  }

  void get(Node* object, Field& field, ReceiverCount member) {
    Access access = builder_.compilation.access_to(field);
    access.is_final &= field.is_static();  // Reflection sees what reflection has written.
    Node* value = builder_.load(object, graph_.int_constant(0), access, builder_.compilation.type_of(field), &field);
    if (passed_kind() == field.kind) return builder_.yield(call_.outcomes, value);
    Class& box = *initialized_box_class(field.kind);
    Method& value_of = *box.declared_method("valueOf", concat('(', field.descriptor(), ")L", box.name, ';'));
    parser_.call_direct(redirect(value_of, graph_.arena.make_array<Node*>(1, value), member));
  }

  void set(Node* object, Field& field) {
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
      if (builder_.is_live()) value = builder_.load_field(value, *box.declared_field("value", field.descriptor()));
    }
    if (builder_.is_live()) parser_.store_field(object, field, value);
    builder_.yield(call_.outcomes);
  }

  Parser& parser_;
  GraphBuilder& builder_;
  Graph& graph_;
  const Invocation& call_;
  const ReflectiveOperation operation_;
  Node* const reflected_;
  std::vector<ReceiverCount> members_;
  float total_ = 0, remaining_ = 0;
  bool is_complete_ = false;
  Outcomes misses_;
};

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

// In `field.set(to, field.get(from))` the setter is built once for each way that the getter ends. It then knows its
// field already, and the boxes of different classes are never joined, so they need not exist.
bool Parser::continue_with_setter(const Invocation& call) {
  if (call.outcomes.size() < 2 || !is_linked_to(call.target, ReflectiveOperation::Get) ||
      next_bci_ == code_block_->end) {
    return false;
  }
  Instruction next(code_.bytes(), next_bci_);
  if (next.raw_bytecode() != Bytecode::invokevirtual) return false;
  PoolEntry setter = pool_slot(method.origin(), next).load();
  if (!is_linked_to(setter.as<Method>(), ReflectiveOperation::Set) || slots_[top_ - 2] != call.arguments[0])
    return false;

  // A path may be parsed beyond the setter and change the frame, so each starts from a copy.
  const Edge before = current_edge();
  Outcomes done(graph_.arena);
  for (const Outcome& outcome : call.outcomes) {
    restore({outcome.block, before.slots, before.locks});
    next_bci_ = next.bci();
    push(outcome.value);
    parse_next();
    builder.yield(done);
  }
  builder.merge(done.span());
  restore({builder.block(), before.slots.first(before.slots.size() - 2), before.locks});
  next_bci_ = next.next_bci();
  return true;
}

}  // namespace ijen::ir

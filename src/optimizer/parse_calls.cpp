// From an invoke instruction to the methods that it runs: by exact type, by the class hierarchy, by the receivers that
// it has seen, and through constant method handles.

#include <algorithm>

#include "optimizer/parser.h"
#include "optimizer/types.h"
#include "runtime/member_lookup.h"
#include "runtime/method_handles.h"

namespace ijen::ir {
namespace {

using enum Bytecode;

constexpr float kAlmostAlways = 0.9999F;
constexpr size_t kMostCases = 6;
constexpr size_t kMostComparedClasses = 2;
// A test must catch this share of the calls that reach it, or it only delays the dispatch.
constexpr float kWorthwhileShare = 0.25F;
// Where a call is rare, a table look-up is smaller than a chain of tests and hardly slower.
constexpr float kRareCall = 0.02F;

Method* select_for(Class& receiver, Method& resolved) {
  if (receiver.state == ClassState::Loaded || !receiver.is_subtype_of(*resolved.holder)) return nullptr;
  Method* target = select_method(receiver, resolved);
  return target != nullptr && !target->is_abstract() ? target : nullptr;
}

}  // namespace

// The receivers that run one method.
struct Parser::ReceiverCase {
  Method* target;
  float count;
  size_t class_count;
  ReceiverCount classes[PolymorphicCache::kSize + 1];
};

void Parser::parse_invoke(Instruction instruction) {
  std::optional<PoolEntry> entry = resolve(instruction);
  if (!entry) return;
  Bytecode bytecode = instruction.raw_bytecode();
  top_ -= entry->argument_slots;
  ArenaVector<Node*> arguments(graph_.arena);
  arguments.reserve(entry->argument_slots);
  for (Node* value : slots_.subspan(top_, entry->argument_slots)) {
    if (value != nullptr) arguments.push_back(value);
  }

  bool may_dispatch = bytecode == invokevirtual || bytecode == invokeinterface;
  const ReceiverSlot* profile = may_dispatch && feedback_ != nullptr ? &feedback_->receivers(bci_) : nullptr;
  float frequency = frequency_;
  if (feedback_ != nullptr) {
    auto count = static_cast<float>(profile != nullptr ? profile->total() : feedback_->call_count(bci_));
    frequency *= count / static_cast<float>(std::max(feedback_->calls, 1U));
  }
  Outcomes outcomes(graph_.arena);
  Invocation call{entry->as<Method>(), arguments.span(), entry->kind, frequency, outcomes};

  if (bytecode != invokestatic && bytecode != invokedynamic) check_not_null(arguments[0]);
  if (bytecode == invokevirtual && builder.is_live()) {
    PoolIndex named = method.holder->file->member(instruction.pool_index()).holder;
    builder.facts.refine(arguments[0], verified_type(class_if_resolved(*method.holder, named)));
  }
  if (may_dispatch && (entry->flags & PoolEntry::kNeedsDispatch) != 0) {
    call_virtual(call, receiver_profile());
  } else {
    call_direct(call);
  }
  continue_with(outcomes);
}

Method* Parser::devirtualize(Method& resolved, Node* receiver) {
  Type type = builder.type_of(receiver);
  if (type.exact) return select_for(*type.klass, resolved);
  if (resolved.vtable_index != Method::kNoVtableIndex || (type.klass != nullptr && !type.klass->is_interface())) {
    bool is_narrower =
        type.klass != nullptr && !type.klass->is_interface() && type.klass->is_subtype_of(*resolved.holder);
    Class& bound = is_narrower ? *type.klass : *resolved.holder;
    Method* target = bound.is_interface() || bound.is_array() ? nullptr : select_for(bound, resolved);
    if (target != nullptr && !target->holder->is_interface() && is_enabled("hierarchy")) {
      if (target->is_final()) return target;
      if (!target->is_overridden) {
        builder.compilation.assume(Assumption::not_overridden(*target));
        return target;
      }
    }
  }
  Class* only = only_class_of(builder.compilation, type);
  if (only == nullptr) return nullptr;
  builder.facts.refine(receiver, exact_instance(*only));
  return select_for(*only, resolved);
}

// The most frequent first. `others` is the count of receivers that are in no group.
ArenaVector<Parser::ReceiverCase> Parser::group_receivers(const Invocation& call, const ReceiverSlot& profile,
                                                          float& others) {
  Class* known = builder.type_of(call.arguments[0]).klass;
  ArenaVector<ReceiverCase> cases(graph_.arena);
  others = static_cast<float>(profile.megamorphic_count());
  for (ReceiverCount seen : builder.compilation.receivers_of(profile)) {
    if (seen.type == nullptr || (known != nullptr && !seen.type->is_subtype_of(*known))) continue;
    seen.count = std::max(seen.count, 1U);
    Method* target = select_for(*seen.type, *call.target);
    if (target == nullptr) {
      others += static_cast<float>(seen.count);
      continue;
    }
    ReceiverCase* group =
        std::find_if(cases.begin(), cases.end(), [&](const ReceiverCase& c) { return c.target == target; });
    if (group == cases.end()) {
      cases.push_back({target});
      group = &cases.back();
    }
    group->count += static_cast<float>(seen.count);
    group->classes[group->class_count++] = seen;
  }
  std::sort(cases.begin(), cases.end(), [](const ReceiverCase& a, const ReceiverCase& b) { return a.count > b.count; });
  return cases;
}

// Leaves the builder where the receiver is of another class. If `is_last`, that deoptimizes.
bool Parser::call_case(Invocation call, const ReceiverCase& group, float remaining, bool is_last) {
  Node* receiver = call.arguments[0];
  Node* actual = builder.class_of(receiver);
  Outcomes matched(graph_.arena);
  auto match = [&](const Test& test, float count, bool must_hold) {
    Block* others = nullptr;
    if (must_hold) {
      guard(test, Surprise::WrongClass);
    } else {
      others = builder.fork(test, std::min(count / std::max(remaining, count), kAlmostAlways));
    }
    builder.yield(matched);
    builder.resume(others);
    remaining -= count;
  };
  uint16_t index = call.target->vtable_index;
  if (group.class_count > kMostComparedClasses && index != Method::kNoVtableIndex) {
    Node* selected =
        builder.load_fixed(actual, sizeof(Class) + index * sizeof(Low<Method>), Kind::Int, any_value(Rep::Int));
    match({Condition::Equal, selected, graph_.constant(Rep::Int, low_address(group.target))}, group.count, is_last);
  } else {
    for (size_t i = 0; i < group.class_count; ++i) {
      match({Condition::Equal, actual, graph_.class_constant(*group.classes[i].type)},
            static_cast<float>(group.classes[i].count), is_last && i + 1 == group.class_count);
    }
  }
  Block* others = builder.block();
  builder.merge(matched.span());
  call.target = group.target;
  call_direct(call);
  builder.resume(others);
  return others != nullptr;
}

void Parser::call_virtual(Invocation call, const ReceiverSlot* profile) {
  if (!builder.is_live()) return;
  if (Method* target = devirtualize(*call.target, call.arguments[0])) {
    call.target = target;
    return call_direct(call);
  }
  if (profile != nullptr && is_enabled("receivers")) {
    float others = 0;
    ArenaVector<ReceiverCase> cases = group_receivers(call, *profile, others);
    float total = others;
    for (const ReceiverCase& group : cases) total += group.count;
    bool is_complete = others == 0 && !saw(Surprise::WrongClass);
    float remaining = total;
    for (size_t i = 0; i < std::min(cases.size(), kMostCases); ++i) {
      Invocation part = call;
      part.frequency *= cases[i].count / total;
      bool is_last = is_complete && i + 1 == cases.size();
      if (!is_last && (cases[i].count < kWorthwhileShare * remaining || part.frequency < kRareCall)) break;
      if (!call_case(part, cases[i], remaining, is_last)) return;
      remaining -= cases[i].count;
    }
  }
  builder.compilation.decide({Verdict::NotInlined, &method, bci_, "its receivers vary", call.target});
  emit_call(Op::CallVirtual, call);
}

void Parser::call_direct(Invocation call) {
  if (!builder.is_live()) return;
  Method& target = *call.target;
  if (target.kind >= MethodKind::InvokeBasic) return call_linker(call);
  if (build_intrinsic(*this, call)) {
    return builder.compilation.decide({Verdict::Intrinsic, &method, bci_, "the compiler knows it", &target});
  }
  InliningChoice choice = choose_inlining(*this, call);
  builder.compilation.decide(
      {choice.inlines ? Verdict::Inlined : Verdict::NotInlined, &method, bci_, choice.reason, &target});
  if (!choice.inlines) return emit_call(Op::Call, call);
  Parser(builder, builder.bytecode_graph(target), this, call.frequency).parse_inlined(call);
}

void Parser::call_linker(Invocation call) {
  MethodKind kind = call.target->kind;
  if (kind == MethodKind::LinkedSite) {
    const LinkedSite& site = *call.target->site;
    if (site.appendix != nullptr) {
      std::span<Node*> longer =
          graph_.arena.make_array<Node*>(call.arguments.size() + 1, graph_.object_constant(*site.appendix));
      std::copy(call.arguments.begin(), call.arguments.end(), longer.begin());
      call.arguments = longer;
    }
    call.target = site.target;
    return call_direct(call);
  }
  Ref selector = constant_object(kind == MethodKind::InvokeBasic ? call.arguments.front() : call.arguments.back());
  if (!selector) return emit_call(Op::Call, call);
  Method& target = kind == MethodKind::InvokeBasic ? method_of_handle(selector) : method_of_member_name(selector);
  // Code that cannot run may pass a handle of the wrong type.
  size_t selector_slots = kind == MethodKind::InvokeBasic ? 0 : 1;
  if (target.argument_slots + selector_slots != call.target->argument_slots ||
      rep_of(target.result) != rep_of(call.result)) {
    return emit_call(Op::Call, call);
  }
  call.target = &target;
  call.arguments = call.arguments.first(call.arguments.size() - selector_slots);
  if (!target.is_static()) check_not_null(call.arguments[0]);
  bool dispatches =
      (kind == MethodKind::LinkToVirtual || kind == MethodKind::LinkToInterface) && target.needs_dispatch();
  return dispatches ? call_virtual(call, nullptr) : call_direct(call);
}

void Parser::emit_call(Op op, const Invocation& call) {
  if (!builder.is_live()) return;
  Method& target = *call.target;
  may_escape(call.arguments);
  Node* node = builder.append(graph_.new_node(op, rep_of(call.result), call.arguments));
  node->method = &target;
  node->state = make_state(bci_, top_);
  if (node->rep != Rep::None && target.kind < MethodKind::InvokeBasic) {
    node->type = declared_type(*target.holder, return_type(target.descriptor()));
  }
  catch_from_call();
  builder.yield(call.outcomes, node->rep == Rep::None ? nullptr : node);
}

}  // namespace ijen::ir

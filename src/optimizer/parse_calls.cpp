// From an invoke instruction to the method that it runs, through constant method handles too.

#include <algorithm>

#include "optimizer/parser.h"
#include "optimizer/types.h"
#include "runtime/method_handles.h"

namespace ijen::ir {
namespace {

using enum Bytecode;

}  // namespace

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
    PoolIndex named = method.origin().file->member(instruction.pool_index()).holder;
    builder.facts.refine(arguments[0], verified_type(if_lasting(class_if_resolved(method.origin(), named))));
  }
  // The arguments may have taken long enough for the allocation to be worth putting off until here.
  if (bytecode == invokespecial && arguments[0]->is(Op::New) && method.name() != "<init>")
    may_escape(arguments.span().first(1));
  if (calls_through_pool_) {
    emit_call(Op::Call, call);
  } else if (may_dispatch && (entry->flags & PoolEntry::kNeedsDispatch) != 0) {
    call_virtual(call, receiver_profile());
  } else {
    call_direct(call);
  }
  if (!continue_by_class(call)) continue_with(outcomes, decides_next_call(call));
}

void Parser::call_direct(Invocation call) {
  if (!builder.is_live()) return;
  call.target = &call.target->current();
  Method& target = *call.target;
  if (target.kind >= MethodKind::InvokeBasic) return call_linker(call);
  if (&target.origin() == target.holder && build_intrinsic(*this, call)) {
    builder.compilation.assume(Assumption::not_replaced(target));
    return builder.compilation.decide({Verdict::Intrinsic, &method, bci_, "the compiler knows it", &target});
  }
  InliningChoice choice = choose_inlining(*this, call);
  builder.compilation.decide(
      {choice.inlines ? Verdict::Inlined : Verdict::NotInlined, &method, bci_, choice.reason, &target});
  if (!choice.inlines) {
    if (std::optional<QuickExit> exit = choose_quick_exit(*this, call)) inline_quick_exit(call, *exit);
    return emit_call(Op::Call, call);
  }
  Parser(builder, builder.bytecode_graph(target), this, call.frequency).parse_inlined(call);
}

// Goes on where the exit is not taken. Nothing has happened yet there, so the real call can start from the beginning.
void Parser::inline_quick_exit(const Invocation& call, QuickExit exit) {
  builder.compilation.decide({Verdict::Inlined, &method, bci_, "only its quick way out is", call.target});
  Outcomes others(graph_.arena);
  {
    Parser callee(builder, builder.bytecode_graph(*call.target), this, call.frequency);
    callee.quick_exit_ = exit;
    callee.past_quick_exit_ = &others;
    callee.parse_inlined(call);
  }
  graph_.origin = origin();
  builder.merge(others.span());
}

void Parser::call_linker(Invocation call) {
  MethodKind kind = call.target->kind;
  if (kind == MethodKind::Reflective) return call_reflective(call);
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
  builder.compilation.depend_on(*target.holder);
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
  if (std::exchange(calls_through_pool_, false))
    node->access.offset = static_cast<int32_t>(low_address(&pool_slot(*method.holder, {code_.bytes(), bci_})));
  node->state = make_state(bci_, top_);
  if (node->rep != Rep::None && target.kind < MethodKind::InvokeBasic && node->access.offset == 0) {
    node->type = declared_type(*target.holder, return_type(target.descriptor()));
  }
  catch_from_call(node);
  builder.yield(call.outcomes, node->rep == Rep::None ? nullptr : node);
}

}  // namespace ijen::ir

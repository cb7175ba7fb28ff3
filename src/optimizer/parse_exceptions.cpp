// Checks that throw, and the way from a throw to its handler. Only handlers that have run are compiled; any other
// exception goes to the runtime, which deoptimizes the frame if it has a handler for it after all.

#include "optimizer/parser.h"
#include "optimizer/types.h"
#include "runtime/known.h"
#include "runtime/stack_trace.h"

namespace ijen::ir {
namespace {

constexpr float kFailedCheck = 0.002F;
constexpr float kSeenThrow = 0.002F;
constexpr float kUnseenThrow = 0.00001F;
constexpr float kHandlerMatches = 0.9F;

bool covers(Handler handler, int bci) { return handler.from <= bci && bci < handler.to; }

bool always_throws(const Node* call) {
  return call->is(Op::CallRuntime) && call->runtime_call >= RuntimeCall::Throw &&
         call->runtime_call <= RuntimeCall::ThrowArrayStore;
}

}  // namespace

void Parser::check(Test test, Surprise surprise, RuntimeCall thrower, std::initializer_list<Node*> arguments) {
  if (builder.decide(test) == true) return;
  if (!saw(surprise)) return builder.guard(test, surprise, state());
  Block* passed = builder.fork(test.negated(), kFailedCheck);
  call_runtime(thrower, Rep::None, arguments);
  builder.terminate(Op::Unreachable);
  builder.resume(passed);
}

void Parser::check_not_null(Node* object) {
  check({Condition::NotEqual, object, graph_.null()}, Surprise::NullPointer, RuntimeCall::ThrowNullPointer);
}

Node* Parser::call_runtime(RuntimeCall call, Rep rep, std::initializer_list<Node*> arguments) {
  Node* node = builder.append(graph_.new_node(Op::CallRuntime, rep, arguments));
  node->runtime_call = call;
  node->state = state();
  catch_from_call(node);
  return node;
}

bool Parser::has_compiled_handler() const {
  for (int i = 0; i < code_.handler_count(); ++i) {
    if (code_graph_.is_compiled(i) && covers(code_.handler(i), bci_)) return true;
  }
  return caller != nullptr && caller->has_compiled_handler();
}

void Parser::catch_from_call(const Node* call) {
  if (!builder.is_live() || !has_compiled_handler()) return;
  Block* from = builder.block();
  float likelihood = saw(Surprise::OtherThrow) ? kSeenThrow : kUnseenThrow;
  if (always_throws(call)) likelihood = 1 - kUnseenThrow;
  builder.terminate(Op::Try);
  Block* returned = builder.add_successor(from, 1 - likelihood);
  builder.add_successor(from, likelihood);
  Node* exception = builder.append(graph_.new_node(Op::Catch, Rep::Ref));
  exception->type = meet(instance_or_null(core.throwable), kNonNull);
  dispatch_exception(exception);
  builder.resume(returned);
}

// What the runtime does for the handlers of the lower tiers.
void Parser::count_catch(const Parser& catcher, int target_bci) {
  Node* zero = graph_.int_constant(0);
  auto word = [](size_t offset) { return Access{static_cast<int32_t>(offset), alias::kThread, Kind::Long}; };
  auto load = [&](Node* base, size_t offset) { return builder.load(base, zero, word(offset), any_value(Rep::Long)); };
  HandlerCounts& counts = observer->counts_of_handler(catcher.method, target_bci);
  Node* address = graph_.constant(Rep::Long, reinterpret_cast<uintptr_t>(&counts));
  auto add = [&](size_t offset, Node* amount) {
    builder.store(address, zero, word(offset), builder.binary(Op::Add, load(address, offset), amount));
  };
  int inlined = 0;
  for (const Parser* left = this; left != &catcher; left = left->caller) inlined += is_visible_frame(left->method);
  Node* thread = builder.add(Op::ThreadPointer, Rep::Long, {});
  add(offsetof(HandlerCounts, caught), graph_.integer(Rep::Long, 1));
  add(offsetof(HandlerCounts, frames_unwound),
      builder.binary(Op::Add, load(thread, offsetof(Thread, frames_unwound)), inlined));
  builder.store(thread, zero, word(offsetof(Thread, frames_unwound)), graph_.integer(Rep::Long, 0));
}

void Parser::enter_handler(Parser& catcher, int target_bci, Node* exception) {
  if (!builder.is_live()) return;
  if (observer != nullptr) count_catch(catcher, target_bci);
  for (const Parser* left = this; left != &catcher; left = left->caller) {
    if (!left->locks_.empty()) builder.append(graph_.new_node(Op::MonitorExit, Rep::None, {left->locks_[0]}));
  }
  size_t stack = catcher.code_.max_locals();
  size_t top = std::exchange(catcher.top_, stack + 1);
  Node* bottom = std::exchange(catcher.slots_[stack], exception);
  catcher.go_to(target_bci);
  catcher.slots_[stack] = bottom;
  catcher.top_ = top;
}

void Parser::dispatch_exception(Node* exception) {
  Outcomes uncaught(graph_.arena);
  for (Parser* frame = this; builder.is_live(); frame = frame->caller) {
    if (frame == nullptr || !frame->has_compiled_handler()) break;
    for (int i = 0; i < frame->code_.handler_count() && builder.is_live(); ++i) {
      Handler handler = frame->code_.handler(i);
      if (!covers(handler, frame->bci_)) continue;
      Class* caught =
          handler.type == 0 ? core.throwable : if_lasting(class_if_resolved(frame->method.origin(), handler.type));
      Block* unmatched = nullptr;
      bool is_compiled = caught != nullptr && frame->code_graph_.is_compiled(i);
      if (caught != nullptr && caught != core.throwable) {
        Test matches{Condition::Subtype, builder.class_of(exception), graph_.class_constant(*caught)};
        unmatched = builder.fork(matches, is_compiled ? kHandlerMatches : kUnseenThrow);
      }
      if (is_compiled) enter_handler(*frame, handler.target, exception);
      builder.yield(uncaught);
      builder.resume(unmatched);
    }
    // Leaving with more locks than its own is for the runtime to deal with.
    if (frame->locks_.size() != (frame->method.is_synchronized() ? 1 : 0)) break;
  }
  builder.yield(uncaught);
  builder.merge(uncaught.span());
  if (!builder.is_live()) return;
  Node* rethrow = builder.append(graph_.new_node(Op::CallRuntime, Rep::None, {exception}));
  rethrow->runtime_call = RuntimeCall::Throw;
  rethrow->state = make_state(bci_, code_.max_locals());
  builder.terminate(Op::Unreachable);
}

}  // namespace ijen::ir

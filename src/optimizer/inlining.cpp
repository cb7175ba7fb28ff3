// The cost model of inlining. A callee may be larger the more often it is called, and the more its arguments promise to
// fold; as the graph grows, the same call must be hotter to earn its place.

#include <algorithm>
#include <cmath>

#include "optimizer/parser.h"
#include "optimizer/portable.h"
#include "optimizer/types.h"
#include "runtime/optimized_code.h"
#include "runtime/reflective_sites.h"
#include "runtime/stack_trace.h"

namespace ijen::ir {
namespace {

// In bytes of bytecode.
constexpr float kTrivialSize = 14;  // No larger than the call would be.
constexpr float kWarmSize = 70;
constexpr float kHotSize = 450;
// In calls for each entry to the compiled code.
constexpr float kColdFrequency = 0.004F;
constexpr float kHotFrequency = 0.28F;
// In nodes.
constexpr float kRoomySize = 1800;
constexpr uint32_t kFullSize = 9000;
constexpr uint32_t kForcedSize = 40000;
// In bytes of machine code: such a callee has inlined enough to make its call cheap by comparison.
constexpr uint32_t kLargeCode = 3200;

constexpr int kDeepestChoice = 14;
constexpr int kDeepestForced = 60;
constexpr int kMostRecursions = 1, kMostSmallRecursions = 2;

bool is_forced(const Method& method) {
  return method.has_hint(hint::kForceInline | hint::kLambdaForm) || is_generated_accessor(*method.holder);
}

// Constants fold, and a fresh object may need no allocation once all its uses are in view.
bool has_promising_argument(const Invocation& call) {
  return std::any_of(call.arguments.begin(), call.arguments.end(), [](const Node* argument) {
    return argument->is(Op::New) || (argument->is(Op::Constant) && argument->rep == Rep::Ref && !argument->is_zero());
  });
}

// Saved code costs every run its memory, however little it runs.
bool repays_saving(float calls, const Method& target) {
  constexpr float kCallsForByte = 40;
  auto size = static_cast<float>(target.code().bytes().size());
  Bytes code = target.code().bytes();
  bool is_accessor = size <= kTrivialSize;
  for (Instruction at(code, 0); is_accessor && at.bci() < std::ssize(code); at = {code, at.next_bci()})
    is_accessor = !is_invoke(at.raw_bytecode());
  return is_accessor || calls >= kCallsForByte * size;
}

std::string_view obstacle_to(const Method& target) {
  if (target.kind != MethodKind::Bytecode) return "it has no bytecode";
  if (target.has_hint(hint::kDontInline) || is_privileged_boundary(target)) return "it needs its own frame";
  if (target.holder->state == ClassState::Loaded) return "its class is not linked";
  const FeedbackVector* feedback = target.feedback.acquire();
  if (feedback != nullptr && feedback->not_optimizable) return "it cannot be optimized";
  return is_enabled("inlining") ? "" : "inlining is off";
}

constexpr int kMostQuickInstructions = 10;  // Before the branch, and again after it.
constexpr float kQuickExitShare = 0.25F, kQuickExitFrequency = 0.03F;

bool only_reads(Bytecode bytecode) {
  using enum Bytecode;
  return bytecode <= sipush || in_range(bytecode, iload, astore_3) || bytecode == Bytecode::dup ||
         in_range(bytecode, iadd, dcmpg) || bytecode == getstatic || bytecode == getfield || bytecode == arraylength ||
         bytecode == Bytecode::
      instanceof ;
}

bool returns_soon(Bytes code, int bci) {
  for (int count = 0; count < kMostQuickInstructions; ++count) {
    Instruction next(code, bci);
    Bytecode bytecode = next.bytecode();
    if (in_range(bytecode, Bytecode::ireturn, Bytecode::return_)) return true;
    bool is_forward_jump = bytecode == Bytecode::goto_ && next.target() > bci;
    bool is_plain = traits(bytecode).jumps == BytecodeTraits::kNever && next.falls_through() &&
                    (!is_invoke(bytecode) || bytecode == Bytecode::invokespecial);
    if (!is_forward_jump && !is_plain) break;
    bci = is_forward_jump ? next.target() : next.next_bci();
  }
  return false;
}

}  // namespace

std::optional<QuickExit> choose_quick_exit(const Parser& parser, const Invocation& call) {
  const Method& target = *call.target;
  if (!obstacle_to(target).empty() || target.is_synchronized() || target.code().handler_count() != 0 ||
      target.feedback.acquire() == nullptr || parser.depth >= kDeepestForced ||
      parser.builder.graph.node_count > kFullSize || !is_enabled("quick-exits")) {
    return std::nullopt;
  }
  Bytes code = target.code().bytes();
  Instruction branch(code, 0);
  for (int count = 0; count < kMostQuickInstructions && only_reads(branch.bytecode()); ++count)
    branch = Instruction(code, branch.next_bci());
  if (!is_conditional_branch(branch.bytecode())) return std::nullopt;
  BranchSlot counts = target.feedback->branch(branch.bci());
  for (bool is_taken : {false, true}) {
    float share = static_cast<float>(is_taken ? counts.taken : counts.not_taken) /
                  (static_cast<float>(counts.taken) + static_cast<float>(counts.not_taken) + 1);
    if (share >= kQuickExitShare && share * call.frequency >= kQuickExitFrequency &&
        returns_soon(code, is_taken ? branch.target() : branch.next_bci()))
      return QuickExit{branch.bci(), is_taken ? branch.next_bci() : branch.target()};
  }
  return std::nullopt;
}

InliningChoice choose_inlining(const Parser& parser, const Invocation& call) {
  const Method& target = *call.target;
  parser.builder.compilation.recall(*call.target);
  if (std::string_view obstacle = obstacle_to(target); !obstacle.empty()) return {false, obstacle};
  uint32_t nodes = parser.builder.graph.node_count;
  if (parser.depth >= kDeepestForced || nodes > kForcedSize) return {false, "the caller is full"};
  if (const Portability* portability = parser.builder.graph.portability) {
    if (!repays_saving(portability->count_of(call.frequency), target)) return {false, "it has run too little"};
  }
  if (is_forced(target)) return {true, "it asks to be"};

  int recursions = 0;
  int depth = 0;
  for (const Parser* frame = &parser; frame != nullptr; frame = frame->caller) {
    recursions += &frame->method == &target ? 1 : 0;
    depth += is_forced(frame->method) ? 0 : 1;
  }
  auto size = static_cast<float>(target.code().bytes().size());
  if (recursions > (size <= kWarmSize ? kMostSmallRecursions : kMostRecursions)) return {false, "it is recursive"};
  if (size <= kTrivialSize && (call.frequency > 0 || target.feedback != nullptr)) return {true, "it is trivial"};
  if (depth > kDeepestChoice) return {false, "the call is too deep"};
  if (nodes > kFullSize) return {false, "the caller is full"};

  bool is_promising = has_promising_argument(call);
  float crowding = std::max(1.0F, static_cast<float>(nodes) / kRoomySize);
  float frequency = call.frequency * (is_promising ? 3 : 1) / (crowding * crowding * crowding);
  if (frequency < kColdFrequency) return {false, "the call is cold"};
  const FeedbackVector* feedback = target.feedback.acquire();
  if (feedback == nullptr && size > kWarmSize) return {false, "it has hardly run"};
  if (size > std::min(kHotSize, kHotSize * std::sqrt(frequency / kHotFrequency))) return {false, "it is too large"};
  const OptimizedCode* code = feedback != nullptr ? feedback->optimized.acquire() : nullptr;
  if (code != nullptr && code->size > kLargeCode * (is_promising ? 2 : 1)) return {false, "its own code is large"};
  return {true, "the call is hot"};
}

}  // namespace ijen::ir

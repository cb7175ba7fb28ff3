#include "optimizer/induction.h"

namespace ijen::ir {
namespace {

// So that sums of a few steps and offsets cannot overflow.
constexpr int64_t kLargestStep = 1 << 24;

std::pair<Node*, int64_t> split_constant(Node* node) {
  bool has_constant = node->is(Op::Add) && node->input(1)->is_immediate() &&
                      node->input(1)->integer() >= -kLargestStep && node->input(1)->integer() <= kLargestStep;
  return has_constant ? std::pair(node->input(0), node->input(1)->integer()) : std::pair(node, int64_t{0});
}

void add_bound(ArenaVector<LoopBound>& bounds, const Loop& loop, const Test& test, Block* block) {
  auto [variable, offset] = split_constant(test.a);
  if (!variable->is(Op::Phi) || variable->block != loop.header) return;
  std::optional<Induction> induction = as_induction(variable);
  if (!induction) return;
  Condition ahead = induction->step > 0 ? test.condition : mirror(test.condition);
  if (ahead == Condition::Less || ahead == Condition::LessEqual) {
    bounds.push_back({*induction, offset, test.b, ahead == Condition::LessEqual, block});
  }
}

}  // namespace

std::optional<Induction> as_induction(Node* phi) {
  if (!is_integral(phi->rep)) return std::nullopt;
  auto [variable, step] = split_constant(phi->input(1));
  return variable == phi && step != 0 ? std::optional(Induction{phi, step}) : std::nullopt;
}

ArenaVector<LoopBound> find_bounds(Arena& arena, const Loop& loop) {
  ArenaVector<LoopBound> bounds(arena);
  auto consider = [&](const Test& test, Block* block) {
    if (!is_integral(test.a->rep) || test.condition > Condition::LessEqual) return;
    add_bound(bounds, loop, test, block);
    add_bound(bounds, loop, test.mirrored(), block);
  };
  for (Block* block = loop.back_edge(); block != loop.header; block = block->dominator) {
    Block* source = block->predecessors[0];
    if (block->predecessors.size() > 1 || !source->terminator()->is(Op::Branch)) continue;
    Test test = Test::of(source->terminator());
    consider(source->successors[0] == block ? test : test.negated(), block);
  }
  // A loop that was never seen to end has a guard for its test.
  for (Block* block = loop.back_edge(); block != loop.preheader(); block = block->dominator) {
    for (const Node* node : block->nodes) {
      if (node->is(Op::Guard)) consider(Test::of(node), nullptr);
    }
  }
  return bounds;
}

}  // namespace ijen::ir

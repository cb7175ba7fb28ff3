#pragma once

#include "optimizer/facts.h"

namespace ijen::ir {

// The place just before a loop, where a pass may compute and check once what the loop would do every time.
//
// A guard there is a bet, since the loop might not have reached the original. A pass bets first on every hot block; if
// that is lost, only on blocks that run in every iteration; and if that is lost too, not at all. The two surprises
// that remember this are recorded at the loop's first instruction.
class Preheader {
 public:
  Preheader(Graph& graph, const Loop& loop, Surprise bold, Surprise careful);

  bool is_invariant(const Node* node) const { return !loop_.contains(node->block); }
  // Whether the block runs more often than the loop is entered.
  bool is_hot(const Block* block) const;
  bool may_bet_on(const Block* block) const;

  Node* add(Op op, Rep rep, std::initializer_list<Node*> inputs);
  void add_guard(const Test& test);

 private:
  Graph& graph_;
  const Loop& loop_;
  FrameState* state_ = nullptr;
  Surprise surprise_;
  bool may_bet_ = false;
  bool is_bold_ = false;
};

// The state of the poll that starts a loop's header, as it is at the end of one of the header's predecessors.
FrameState* state_on_edge(Arena& arena, const Loop& loop, size_t edge);

}  // namespace ijen::ir

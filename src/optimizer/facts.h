#pragma once

#include <optional>

#include "optimizer/ir.h"

namespace ijen::ir {

struct Test {
  Condition condition;
  Node* a;
  Node* b;
  bool if_unordered = false;

  static Test of(const Node* node) { return {node->condition, node->input(0), node->input(1), node->if_unordered}; }
  Test negated() const { return {negate(condition), a, b, is_floating(a->rep) && !if_unordered}; }
  Test mirrored() const { return {mirror(condition), b, a, if_unordered}; }
  void store_in(Node* node) const {
    node->condition = condition;
    node->inputs[0] = a;
    node->inputs[1] = b;
    node->if_unordered = if_unordered;
  }
};

// What the guards and branches that dominate a place say about values there. Blocks must be visited after their
// dominators, and each block's nodes in order. Facts hang off the values, so leaving a block undoes nothing.
class Facts {
 public:
  explicit Facts(Arena& arena) : arena_(arena), path_(arena), lists_(arena) {}

  void move_to(Block* block);
  // Whether what happened in `block` so far has happened on every path to the current place.
  bool is_dominator(const Block* block) const {
    return block->dominator_depth < path_.size() && path_[block->dominator_depth] == block;
  }

  Type type_of(const Node* node) const;
  void refine(Node* node, const Type& type);
  void learn(const Test& test);
  std::optional<bool> decide(const Test& test) const;

 private:
  // A set of the ways in which two values can compare.
  using Outcomes = uint8_t;

  struct Fact {
    Fact* next;
    Block* block;
    Node* other;  // If set, this is a relation; otherwise a type, which includes all that dominate it.
    Condition condition;
    Type type;
  };

  template <class Visit>
  void for_each_fact(const Node* node, Visit visit) const;
  void add(Node* node, Node* other, Condition condition, const Type& type);
  void learn_range(const Test& test);
  void learn_class(const Test& test);
  Outcomes recorded_outcomes(const Node* a, const Node* b) const;
  Outcomes compare_integers(const Node* a, const Node* b) const;
  Outcomes compare_references(const Node* a, const Node* b) const;
  bool is_less(const Node* a, const Node* b) const;
  std::optional<bool> decide_class(const Test& test) const;

  Arena& arena_;
  ArenaVector<Block*> path_;  // The current block and its dominators, by depth.
  ArenaVector<Fact*> lists_;  // By node id, the newest first.
};

}  // namespace ijen::ir

#pragma once

#include <memory>
#include <vector>

#include "optimizer/bytecode_graph.h"
#include "optimizer/simplifier.h"

namespace ijen::ir {

// One of the ways in which a piece of code ends: an open block, and a value if the code has one.
struct Outcome {
  Block* block;
  Node* value;
};
using Outcomes = ArenaVector<Outcome>;

// Builds control flow on top of the simplifier. A block is open until it gets its terminator, and any open block can
// be resumed. After a terminator there is no current block, and building does nothing until the next is resumed.
class GraphBuilder : public Simplifier {
 public:
  using Simplifier::Simplifier;

  bool has_allocated = false;

  bool is_live() const { return block() != nullptr; }
  Block* new_block();
  void terminate(Node* terminator);
  void terminate(Op op) { terminate(graph.new_node(op, Rep::None)); }
  void jump(Block* target);
  // A new successor of a block that has its terminator. It has been entered, and is current.
  Block* add_successor(Block* from, float likelihood);

  // Goes on where the test holds, and returns the open block where it does not. Either may be null.
  Block* fork(Test test, float probability);
  // Sets the current block aside with this value.
  void yield(Outcomes& outcomes, Node* value = nullptr);
  // Joins the blocks and goes on there.
  Node* merge(std::span<const Outcome> outcomes);
  // A value of the current block, which has just joined as many blocks as there are inputs.
  Node* phi(std::span<Node* const> inputs);

  void guard(Test test, Surprise surprise, FrameState* state);
  void deoptimize(Surprise surprise, FrameState* state);
  Node* call_leaf(Op op, const LeafFunction& function, Rep rep, std::initializer_list<Node*> arguments);

  BytecodeGraph& bytecode_graph(Method& method, int entry_bci = 0);

 private:
  std::vector<std::unique_ptr<BytecodeGraph>> bytecode_graphs_;
};

}  // namespace ijen::ir

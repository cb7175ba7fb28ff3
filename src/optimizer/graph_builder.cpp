#include "optimizer/graph_builder.h"

#include "optimizer/control_flow.h"

namespace ijen::ir {

Block* GraphBuilder::new_block() {
  Block* block = graph.new_block();
  block->id = graph.blocks.size();
  graph.blocks.push_back(block);
  return block;
}

void GraphBuilder::terminate(Node* terminator) {
  append(terminator);
  resume(nullptr);
}

void GraphBuilder::jump(Block* target) {
  add_edge(block(), target);
  terminate(Op::Jump);
}

Block* GraphBuilder::add_successor(Block* from, float likelihood) {
  Block* successor = new_block();
  successor->likelihood = likelihood;
  add_edge(from, successor);
  enter(successor);
  return successor;
}

Block* GraphBuilder::fork(Test test, float probability) {
  Block* from = block();
  if (std::optional<bool> answer = decide(test)) {
    if (*answer) return nullptr;
    resume(nullptr);
    return from;
  }
  Node* branch = graph.new_node(Op::Branch, Rep::None, {test.a, test.b});
  test.store_in(branch);
  terminate(branch);
  Block* if_true = add_successor(from, probability);
  Block* if_false = add_successor(from, 1 - probability);
  resume(if_true);
  return if_false;
}

void GraphBuilder::yield(Outcomes& outcomes, Node* value) {
  if (is_live()) outcomes.push_back({block(), value});
  resume(nullptr);
}

Node* GraphBuilder::merge(std::span<const Outcome> outcomes) {
  if (outcomes.size() <= 1) {
    resume(outcomes.empty() ? nullptr : outcomes[0].block);
    return outcomes.empty() ? graph.null() : outcomes[0].value;
  }
  Block* joined = new_block();
  std::span<Node*> values = graph.arena.make_array<Node*>(outcomes.size());
  for (size_t i = 0; i < outcomes.size(); ++i) {
    resume(outcomes[i].block);
    jump(joined);
    values[i] = outcomes[i].value;
  }
  enter(joined);
  return phi(values);
}

Node* GraphBuilder::phi(std::span<Node* const> inputs) {
  size_t same = 1;
  while (same < inputs.size() && inputs[same] == inputs[0]) ++same;
  if (same == inputs.size()) return inputs[0];
  Node* node = graph.new_node(Op::Phi, inputs[0]->rep, inputs);
  node->block = block();
  block()->phis.push_back(node);
  simplify_phi(node);
  return node;
}

void GraphBuilder::guard(Test test, Surprise surprise, FrameState* state) {
  if (std::optional<bool> answer = decide(test)) {
    if (!*answer) deoptimize(surprise, state);
    return;
  }
  Node* node = graph.new_node(Op::Guard, Rep::None, {test.a, test.b});
  test.store_in(node);
  node->surprise = surprise;
  node->state = state;
  append(node);
  facts.learn(test);
}

void GraphBuilder::deoptimize(Surprise surprise, FrameState* state) {
  Node* node = graph.new_node(Op::Deoptimize, Rep::None);
  node->surprise = surprise;
  node->state = state;
  terminate(node);
}

Node* GraphBuilder::call_leaf(Op op, const LeafFunction& function, Rep rep, std::initializer_list<Node*> arguments) {
  Node* node = graph.new_node(op, rep, arguments);
  node->leaf = &function;
  node->access.alias = alias::kThread;
  return add(node);
}

BytecodeGraph& GraphBuilder::bytecode_graph(Method& method, int entry_bci) {
  // A loop's code serves frames that have begun, and those keep the body that they began with.
  if (graph.osr_bci < 0 || !bytecode_graphs_.empty()) compilation.assume(Assumption::not_replaced(method));
  for (const auto& known : bytecode_graphs_) {
    if (&known->method == &method && !known->blocks().empty() && known->blocks()[0]->start == entry_bci) return *known;
  }
  compilation.recall(method);
  return *bytecode_graphs_.emplace_back(std::make_unique<BytecodeGraph>(graph.arena, method, entry_bci));
}

}  // namespace ijen::ir

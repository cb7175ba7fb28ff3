// The invariants that passes and the back end rely on.

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "optimizer/passes.h"

namespace ijen::ir {
namespace {

class Validator {
 public:
  explicit Validator(const Graph& graph) : graph_(graph), positions_(graph.node_count, kAbsent) {}

  std::string run() {
    for (const Block* block : graph_.blocks) {
      uint32_t position = 0;
      for_each_node(*block, [&](const Node* node) {
        require(node->block == block && positions_[node->id] == kAbsent, node, "is in the wrong block");
        positions_[node->id] = position++;
      });
    }
    for (const Block* block : graph_.blocks) {
      check_edges(*block);
      for (const Node* phi : block->phis) check_phi(phi);
      for (const Node* node : block->nodes) check_node(node);
    }
    return flaw_;
  }

 private:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  void require(bool holds, const Node* node, std::string_view complaint) {
    if (!holds && flaw_.empty()) flaw_ = concat(name_of(node->op), " v", node->id, ' ', complaint);
  }

  bool is_available(const Node* value, const Node* user) const {
    if (value->is(Op::Constant)) return true;
    if (positions_[value->id] == kAbsent) return false;
    return value->block == user->block ? positions_[value->id] < positions_[user->id]
                                       : value->block->dominates(user->block);
  }

  void check_edges(const Block& block) {
    const Node* end = block.terminator();
    size_t count = end->is(Op::Jump) ? 1 : end->is(Op::Branch) || end->is(Op::Try) ? 2 : 0;
    require(end->is(Op::JumpTable) || block.successors.size() == count, end, "has the wrong number of successors");
    for (const Block* next : block.successors) {
      require(next->predecessors.contains(const_cast<Block*>(&block)), end, "is unknown to its successor");
      require(end->is(Op::Jump) || next->predecessors.size() == 1, end, "starts a critical edge");
      require(next->id > block.id || (next->is_loop_header() && next->dominates(&block)), end, "jumps back to no loop");
    }
    if (end->is(Op::Try)) {
      require(block.nodes.size() > 1 && block.nodes[block.nodes.size() - 2]->has(effect::kSafepoint), end,
              "follows no call");
      require(block.successors[1]->nodes[0]->is(Op::Catch), end, "has no landing pad");
    }
    if (block.is_loop_header()) {
      require(block.predecessors.size() == 2 && block.loop->preheader()->id < block.id, end, "ends a malformed header");
    }
  }

  void check_phi(const Node* phi) {
    require(phi->inputs.size() == phi->block->predecessors.size(), phi, "does not match its block");
    for (size_t i = 0; i < phi->inputs.size() && flaw_.empty(); ++i) {
      require(phi->input(i)->rep == phi->rep, phi, "mixes representations");
      require(is_available(phi->input(i), phi->block->predecessors[i]->terminator()), phi, "has an undefined input");
    }
  }

  void check_node(const Node* node) {
    require(node->has(effect::kTerminator) == (node == node->block->terminator()), node, "is out of place");
    require(node->has(effect::kSafepoint | effect::kExits) == (node->state != nullptr), node, "has the wrong state");
    for (const Node* input : node->inputs) require(is_available(input, node), node, "has an undefined input");
    if (node->is(Op::Guard) || node->is(Op::Branch) || node->is(Op::Select)) {
      require(node->input(0)->rep == node->input(1)->rep, node, "mixes representations");
    }
    if (node->state == nullptr) return;
    std::span<VirtualObject> objects = node->state->objects;
    for_each_value(*node->state, [&](const Node* value) {
      bool is_described =
          std::any_of(objects.begin(), objects.end(), [&](const VirtualObject& o) { return o.name == value; });
      require(is_described || is_available(value, node), node, "has an undefined value in its state");
    });
  }

  const Graph& graph_;
  std::vector<uint32_t> positions_;
  std::string flaw_;
};

}  // namespace

std::string validate(const Graph& graph) { return Validator(graph).run(); }

}  // namespace ijen::ir

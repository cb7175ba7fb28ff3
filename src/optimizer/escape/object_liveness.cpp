#include "optimizer/escape/object_liveness.h"

#include <algorithm>

#include "optimizer/types.h"
#include "runtime/class.h"

namespace ijen::ir {

ObjectLiveness::ObjectLiveness(Graph& graph, std::span<Node* const> allocations)
    : values_(graph.arena), indexes_(graph.arena.make_array<int>(graph.node_count, -1)) {
  find_values(graph, allocations);
  words_ = (values_.size() + 63) / 64;
  live_ = graph.arena.make_array<uint64_t>(words_ * graph.blocks.size());
  for (size_t id = graph.blocks.size(); id-- > 0;) scan(graph, *graph.blocks[id]);
  // What is live at a loop's header is live all through the loop.
  for (const Loop* loop : graph.loops) {
    for (uint32_t id = loop->header->id + 1; id <= loop->last->id; ++id) {
      for (size_t word = 0; word < words_; ++word) row(id)[word] |= row(loop->header->id)[word];
    }
  }
}

// A loop's phi is virtual only if its first input is, so one pass in order finds them all.
void ObjectLiveness::find_values(Graph& graph, std::span<Node* const> allocations) {
  auto add = [&](Node* node) {
    indexes_[node->id] = static_cast<int>(values_.size());
    values_.push_back(node);
  };
  for (Node* allocation : allocations) add(allocation);
  for (const Block* block : graph.blocks) {
    for_each_node(*block, [&](Node* node) {
      if (node->rep != Rep::Ref || !(node->is(Op::Phi) || node->is(Op::Load))) return;
      auto is_listed = [&](const Node* input) { return indexes_[input->id] >= 0; };
      if (std::any_of(node->inputs.begin(), node->inputs.end(), is_listed)) add(node);
    });
  }
}

void ObjectLiveness::scan(Graph& graph, const Block& block) {
  uint64_t* live = row(block.id);
  auto use = [&](const Node* value) {
    if (int index = indexes_[value->id]; index >= 0) live[index / 64] |= uint64_t{1} << (index % 64);
  };
  for (const Block* successor : block.successors) {
    for (size_t word = 0; word < words_; ++word) live[word] |= row(successor->id)[word];
    if (successor->phis.empty()) continue;
    size_t edge = successor->predecessors.index_of(const_cast<Block*>(&block));
    for (const Node* phi : successor->phis) use(phi->input(edge));
  }
  uint32_t mark = graph.new_mark();
  for (Node* node : block.nodes) for_each_new_use(*node, mark, use);
  for_each_node(block, [&](const Node* node) {
    if (int index = indexes_[node->id]; index >= 0) live[index / 64] &= ~(uint64_t{1} << (index % 64));
  });
}

Class* plain_allocated_class(const Node* node, uint64_t longest_array) {
  if (node->is(Op::NewArray)) {
    return node->input(1)->is_immediate() && node->input(1)->bits <= longest_array ? constant_class(node->input(0))
                                                                                   : nullptr;
  }
  return node->is(Op::New) && node->klass->shape_kind == ShapeKind::Instance && !node->klass->has_finalizer
             ? node->klass
             : nullptr;
}

}  // namespace ijen::ir

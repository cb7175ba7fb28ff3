#pragma once

#include "optimizer/ir.h"

namespace ijen::ir {

// Some allocations and the values that may be one of their objects, and which of those are live on entry to each block.
class ObjectLiveness {
 public:
  ObjectLiveness(Graph& graph, std::span<Node* const> allocations);

  // Neither counts the block's own phis.
  bool is_live(const Block* block, const Node* value) const {
    int index = indexes_[value->id];
    return (row(block->id)[index / 64] >> (index % 64) & 1) != 0;
  }
  template <class Visit>
  void for_each_live(const Block* block, Visit visit) const {
    for (size_t word = 0; word < words_; ++word) {
      for (uint64_t bits = row(block->id)[word]; bits != 0; bits &= bits - 1)
        visit(values_[64 * word + __builtin_ctzll(bits)]);
    }
  }

 private:
  void find_values(Graph& graph, std::span<Node* const> allocations);
  void scan(Graph& graph, const Block& block);
  uint64_t* row(uint32_t block) const { return live_.data() + block * words_; }

  ArenaVector<Node*> values_;
  std::span<int> indexes_;  // By node id; negative for any other value.
  size_t words_ = 0;
  std::span<uint64_t> live_;
};

// Of a New or a NewArray whose size is known and which the collector need not see, or null.
Class* plain_allocated_class(const Node* node, uint64_t longest_array);

}  // namespace ijen::ir

#pragma once

#include "optimizer/facts.h"

namespace ijen::ir {

// Copies an innermost loop, or one round of it. The graph must be analyzed again afterwards, and before another loop
// is copied with its exits.
class LoopCopier {
 public:
  LoopCopier(Graph& graph, const Loop& loop);

  size_t node_count() const;
  bool has_only_header_exit() const;
  // A landing pad cannot be shared.
  bool can_share_exits() const;

  // Puts a round before the loop that is known to go round, and has no other exit than the header's.
  void peel_certain_round();
  // Puts a round before the loop, with all its exits.
  void peel();
  // Runs a copy of the whole loop in place of the original if the test holds.
  void version(const Test& test, float probability);

  // For a pass that builds blocks of its own around the copies.
  Block* add_block(float likelihood);
  Block* body_entry() const { return loop_.header->successors[loop_.contains(loop_.header->successors[0]) ? 0 : 1]; }
  Node* copy_into(Block* block, Node* node);  // In no list yet.
  Node* copy_of(Node* value) const {
    return value->id < values_.size() && values_[value->id] != nullptr ? values_[value->id] : value;
  }

 private:
  class ExitMender;
  enum class Header : uint8_t { Once, Again };
  struct CopiedFrame {
    FrameState *original, *copy;
  };

  // The frame itself if no value changes. `known` remembers the answers.
  FrameState* map_frame(FrameState* frame, ArenaVector<CopiedFrame>& known, FunctionRef<Node*(Node*)> map);
  Block* block_for(const Block* block) const { return copies_[block->id - loop_.header->id]; }
  void copy_blocks(Header header);
  void enter_through_copy();

  Graph& graph_;
  const Loop& loop_;
  std::span<Block*> blocks_, copies_;
  std::span<Node*> values_;  // By node id, for the copy that is being made.
  ArenaVector<CopiedFrame> frames_;
};

}  // namespace ijen::ir

// Orders the code so that the likely successor falls through, a loop tests at its bottom, and cold blocks come last.

#include <algorithm>

#include "optimizer/passes.h"

namespace ijen::ir {
namespace {

// Of the frequency of the loop's header, or of the entry.
constexpr float kColdShare = 0.002F;
// A join waits for another way into it, unless that is this much rarer.
constexpr float kSideEntryShare = 0.3F;

class Layout {
 public:
  explicit Layout(Graph& graph)
      : graph_(graph),
        is_placed_(graph.arena.make_array<bool>(graph.blocks.size())),
        is_cold_(graph.arena.make_array<bool>(graph.blocks.size())) {}

  void run() {
    for (const Block* block : graph_.blocks) is_cold_[block->id] = is_cold(block);
    place_region(nullptr, graph_.blocks.span());
    for (Block* block : graph_.blocks) place_chain(block, nullptr);
  }

 private:
  bool is_cold(const Block* block) const {
    if (block->id == 0) return false;
    const Loop* around = block->is_loop_header() ? block->loop->parent : block->loop;
    float reference = around != nullptr ? around->header->frequency : 1;
    return block->frequency < kColdShare * reference || (around != nullptr && is_cold_[around->header->id]);
  }

  void place_region(const Loop* loop, std::span<Block*> blocks) {
    for (Block* block : blocks) {
      if (!is_cold_[block->id]) place_chain(block, loop);
    }
  }

  void place_loop(const Loop& loop) {
    size_t first = graph_.layout.size();
    place_region(&loop, graph_.blocks.span().subspan(loop.header->id, loop.last->id + 1 - loop.header->id));
    if (graph_.layout.back() != loop.back_edge()) return;
    // Turning the loop so that its likeliest exit is at the bottom saves the jump back.
    size_t bottom = graph_.layout.size();
    float best = 0;
    for (size_t i = first; i < graph_.layout.size(); ++i) {
      const Block* block = graph_.layout[i];
      if (block->loop != &loop || block->frequency < 0.5F * loop.header->frequency) continue;
      for (const Block* exit : block->successors) {
        if (loop.contains(exit) || exit->frequency <= best) continue;
        best = exit->frequency;
        bottom = i + 1;
      }
    }
    std::rotate(graph_.layout.begin() + first, graph_.layout.begin() + bottom, graph_.layout.end());
  }

  Block* likely_successor(const Block* block, const Loop* within) const {
    Block* best = nullptr;
    for (Block* next : block->successors) {
      if (is_placed_[next->id] || (within != nullptr && !within->contains(next))) continue;
      if (is_cold_[next->id] && !is_cold_[block->id]) continue;
      if (best == nullptr || next->frequency > best->frequency) best = next;
    }
    if (best == nullptr) return nullptr;
    bool must_wait = std::any_of(best->predecessors.begin(), best->predecessors.end(), [&](const Block* other) {
      return other->id < best->id && !is_placed_[other->id] && !is_cold_[other->id] &&
             other->frequency > kSideEntryShare * block->frequency;
    });
    return must_wait ? nullptr : best;
  }

  void place_chain(Block* block, const Loop* within) {
    while (block != nullptr && !is_placed_[block->id]) {
      if (block->is_loop_header() && block->loop != within && !is_cold_[block->id]) {
        place_loop(*block->loop);
      } else {
        is_placed_[block->id] = true;
        graph_.layout.push_back(block);
      }
      block = likely_successor(graph_.layout.back(), within);
    }
  }

  Graph& graph_;
  std::span<bool> is_placed_, is_cold_;
};

}  // namespace

bool lay_out_blocks(Compilation& compilation) {
  Layout(compilation.graph).run();
  return true;
}

}  // namespace ijen::ir

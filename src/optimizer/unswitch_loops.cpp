// Makes a choice that never changes in a loop before it, between two copies. Simplifying then leaves each its own side:
//   loop { if (flag) a else b }  =>  if (flag) loop { a } else loop { b }

#include "optimizer/control_flow.h"
#include "optimizer/loop_copier.h"
#include "optimizer/passes.h"

namespace ijen::ir {
namespace {

constexpr float kLongLoop = 10;                         // In trips.
constexpr float kHotLoop = 4;                           // In rounds for each entry to the code.
constexpr float kCommonShare = 0.4F;                    // Of the rounds.
constexpr size_t kLargestLoop = 120, kMostNodes = 400;  // The second is for all copies together.

const Block* find_invariant_branch(const Graph& graph, const Loop& loop) {
  for (uint32_t id = loop.header->id; id <= loop.last->id; ++id) {
    const Block* block = graph.blocks[id];
    const Node* branch = block->terminator();
    // A subtype test may be valid only after the checks that come before it.
    if (!branch->is(Op::Branch) || branch->condition >= Condition::Subtype) continue;
    if (block->frequency >= kCommonShare * loop.header->frequency && !loop.contains(branch->input(0)->block) &&
        !loop.contains(branch->input(1)->block) && !is_floating(branch->input(0)->rep)) {
      return block;
    }
  }
  return nullptr;
}

}  // namespace

bool unswitch_loops(Compilation& compilation) {
  Graph& graph = compilation.graph;
  ArenaVector<Block*> headers(graph.arena);
  for (const Loop* loop : graph.loops) {
    if (loop->is_innermost && loop->trips >= kLongLoop && loop->header->frequency >= kHotLoop)
      headers.push_back(loop->header);
  }
  size_t copied = 0;
  for (const Block* header : headers) {
    const Block* choice = find_invariant_branch(graph, *header->loop);
    if (choice == nullptr) continue;
    LoopCopier copier(graph, *header->loop);
    size_t nodes = copier.node_count();
    if (nodes > kLargestLoop || copied + nodes > kMostNodes || !copier.can_share_exits()) continue;
    if (const Node* poll = header->nodes[0]; poll->is(Op::Poll))
      compilation.decide(Verdict::CheckHoisted, *poll, "the loop has a copy for each answer");
    copier.version(Test::of(choice->terminator()), choice->successors[0]->likelihood);
    analyze_control_flow(graph);
    copied += nodes;
  }
  return copied != 0;
}

}  // namespace ijen::ir

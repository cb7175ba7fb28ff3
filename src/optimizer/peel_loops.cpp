// Takes the first round out of a loop that follows a short chain of new objects. Their fields are known there, so round
// by round the loop folds away and the objects need not exist:
//   p = Phi New, Load p.next; Branch p != null  =>  Branch New != null; p = Phi (Load New.next), Load p.next; ...

#include <algorithm>

#include "optimizer/control_flow.h"
#include "optimizer/loop_copier.h"
#include "optimizer/passes.h"

namespace ijen::ir {
namespace {

constexpr float kColdLoop = 0.05F;
constexpr float kMostTrips = 8;
constexpr size_t kMostNodes = 250;
constexpr uint32_t kFullGraph = 12000;

bool follows_new_chain(const Node* phi) {
  const Node* next = phi->input(1);
  return phi->input(0)->is(Op::New) && next->is(Op::Load) && next->field != nullptr && next->input(0) == phi;
}

}  // namespace

bool peel_loops(Compilation& compilation) {
  Graph& graph = compilation.graph;
  ArenaVector<Block*> headers(graph.arena);
  for (const Loop* loop : graph.loops) {
    if (loop->is_innermost && loop->preheader()->frequency >= kColdLoop && loop->trips <= kMostTrips &&
        std::any_of(loop->header->phis.begin(), loop->header->phis.end(), follows_new_chain)) {
      headers.push_back(loop->header);
    }
  }
  bool changed = false;
  for (const Block* header : headers) {
    LoopCopier copier(graph, *header->loop);
    if (graph.node_count > kFullGraph || copier.node_count() > kMostNodes || !copier.can_share_exits()) continue;
    copier.peel();
    analyze_control_flow(graph);
    changed = true;
  }
  return changed;
}

}  // namespace ijen::ir

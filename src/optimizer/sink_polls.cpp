// A loop that seldom goes round, such as a search of a hash bucket, polls only when it does:
//   loop { Poll; if (found) break; e = e.next }  =>  loop { if (found) break; e = e.next; Poll }

#include "optimizer/control_flow.h"
#include "optimizer/passes.h"
#include "optimizer/preheader.h"

namespace ijen::ir {
namespace {

// With more, the saving is slight, and a back edge without code is worth more.
constexpr float kFewTrips = 3;

}  // namespace

bool sink_polls(Compilation& compilation) {
  bool changed = false;
  for (const Loop* loop : compilation.graph.loops) {
    Node* poll = loop->header->nodes[0];
    if (!poll->is(Op::Poll) || loop->trips > kFewTrips) continue;
    poll->state = state_on_edge(compilation.arena, *loop, 1);
    loop->header->nodes.erase(0);
    insert_before_terminator(loop->back_edge(), poll);
    changed = true;
  }
  return changed;
}

}  // namespace ijen::ir

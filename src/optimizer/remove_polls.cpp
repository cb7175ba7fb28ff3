// Drops the poll of a loop that is no loop any more, and of an innermost loop that counts an int and is short:
//   i = Phi 0, i+1; Poll; Branch i < n  =>  i = Phi 0, i+1; Branch i < n

#include "optimizer/induction.h"
#include "optimizer/passes.h"
#include "optimizer/types.h"

namespace ijen::ir {
namespace {

constexpr float kShortLoopTrips = 4000;

bool ends_soon(Graph& graph, const Loop& loop) {
  if (!loop.is_innermost || loop.trips > kShortLoopTrips) return false;
  for (const LoopBound& bound : find_bounds(graph.arena, loop)) {
    // A counter that cannot wrap around does reach its limit.
    const Node* counter = bound.induction.phi;
    int64_t step = bound.induction.step;
    if (counter->rep != Rep::Int) continue;
    if (any_value(Rep::Int).contains(step + (step > 0 ? counter->type.max : counter->type.min))) return true;
    if (bound.is_inclusive) continue;
    if (step * step == 1 || (step > 0 && bound.offset == 0 && bound.limit->type.max <= INT32_MAX - (step - 1)))
      return true;
  }
  return false;
}

}  // namespace

bool remove_polls(Compilation& compilation) {
  bool changed = false;
  for (Block* block : compilation.graph.blocks) {
    bool needs_poll = block->is_loop_header() && !ends_soon(compilation.graph, *block->loop);
    block->nodes.erase_if([&](const Node* node) {
      bool goes = node->is(Op::Poll) && !std::exchange(needs_poll, false);
      changed |= goes;
      return goes;
    });
  }
  return changed;
}

}  // namespace ijen::ir

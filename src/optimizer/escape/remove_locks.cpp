// Drops the locks that cannot matter: on an object that no other thread sees, and on one that is already held. Keeps a
// lock that is about to be taken again:
//   MonitorEnter a; MonitorEnter a; MonitorExit a; MonitorExit a; MonitorEnter a  =>  MonitorEnter a

#include <algorithm>

#include "optimizer/passes.h"

namespace ijen::ir {
namespace {

bool is_held_in(const FrameState* frame, size_t count, const Node* object) {
  if (std::find(frame->locks.begin(), frame->locks.begin() + count, object) != frame->locks.begin() + count)
    return true;
  return frame->caller != nullptr && is_held_in(frame->caller, frame->caller->locks.size(), object);
}

bool is_needless(const FrameState* frame, size_t index) {
  const Node* object = frame->locks[index];
  return object->is_thread_local || is_held_in(frame, index, object);
}

template <class Visit>
void for_each_lock(Graph& graph, Visit visit) {
  uint32_t mark = graph.new_mark();
  for (const Block* block : graph.blocks) {
    for (const Node* node : block->nodes) {
      for (FrameState* frame = node->state; frame != nullptr && std::exchange(frame->mark, mark) != mark;
           frame = frame->caller) {
        for (size_t i = 0; i < frame->locks.size(); ++i) visit(*frame, i);
      }
    }
  }
}

// The locks that are held at some place, the newest first.
struct Held {
  const Node* object;
  bool is_removed;
  const Held* earlier;
};

// A lock is known by its node in every state, unless paths that hold different nodes join.
bool has_joined_locks(Graph& graph) {
  bool found = false;
  for_each_lock(graph, [&](const FrameState& frame, size_t i) { found |= frame.locks[i]->is(Op::Phi); });
  return found;
}

void remove_needless_locks(Compilation& compilation) {
  Graph& graph = compilation.graph;
  auto at_end = graph.arena.make_array<const Held*>(graph.blocks.size());
  for (Block* block : graph.blocks) {
    const Held*& held = at_end[block->id] = block->id == 0 ? nullptr : at_end[block->predecessors[0]->id];
    block->nodes.erase_if([&](const Node* node) {
      if (node->is(Op::MonitorExit)) return held != nullptr && std::exchange(held, held->earlier)->is_removed;
      if (!node->is(Op::MonitorEnter)) return false;
      held =
          graph.arena.make<Held>(Held{node->input(0), is_needless(node->state, node->state->locks.size() - 1), held});
      if (held->is_removed) {
        compilation.decide(Verdict::LockRemoved, *node,
                           held->object->is_thread_local ? "no other thread can see the object" : "it is already held");
      }
      return held->is_removed;
    });
  }
  for_each_lock(graph, [](FrameState& frame, size_t i) { frame.elided_locks |= is_needless(&frame, i) ? 1 << i : 0; });
}

// Nothing between the two may have a state, which would say that the lock is free; so nothing there blocks or loops.
void join_adjacent_locks(Compilation& compilation, Block* block) {
  ArenaVector<Node*>& nodes = block->nodes;
  size_t exit = SIZE_MAX;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node* node = nodes[i];
    if (node->is(Op::MonitorEnter) && exit < i && nodes[exit]->input(0) == node->input(0)) {
      compilation.decide(Verdict::LockRemoved, *node, "it was released just before");
      nodes.erase(i);
      nodes.erase(exit);
      i -= 2;
    }
    if (node->is(Op::MonitorExit)) {
      exit = i;
    } else if (node->state != nullptr || node->access.is_ordered) {
      exit = SIZE_MAX;
    }
  }
}

}  // namespace

bool remove_locks(Compilation& compilation) {
  if (!has_joined_locks(compilation.graph)) remove_needless_locks(compilation);
  for (Block* block : compilation.graph.blocks) join_adjacent_locks(compilation, block);
  return true;
}

}  // namespace ijen::ir

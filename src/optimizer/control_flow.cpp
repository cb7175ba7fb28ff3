#include "optimizer/control_flow.h"

#include <algorithm>

#include "optimizer/loop_forest.h"

namespace ijen::ir {
namespace {

// A loop that was never seen to end must not make everything around it look infinitely cold.
constexpr float kMostTrips = 20000;
constexpr float kHighestFrequency = 1e20F;
constexpr float kLowestFrequency = 1e-20F;

void number_blocks(Graph& graph) {
  for (uint32_t id = 0; id < graph.blocks.size(); ++id) graph.blocks[id]->id = id;
}

void drop_unreachable_blocks(Graph& graph) {
  std::span<bool> reached = graph.arena.make_array<bool>(graph.blocks.size());
  ArenaVector<Block*> work(graph.arena);
  reached[0] = true;
  for (work.push_back(graph.blocks[0]); !work.empty();) {
    for (Block* next : work.pop_back()->successors) {
      if (!std::exchange(reached[next->id], true)) work.push_back(next);
    }
  }
  graph.blocks.erase_if([&](Block* block) {
    while (!reached[block->id] && !block->successors.empty()) remove_edge(block, block->successors.back());
    return !reached[block->id];
  });
}

// Returns whether it replaced a phi.
bool absorb_successor(Block* block) {
  Block* next = block->successors[0];
  for (Node* phi : next->phis) phi->replacement = phi->input(0);
  block->nodes.pop_back();
  for (Node* node : next->nodes) {
    node->block = block;
    block->nodes.push_back(node);
  }
  next->nodes.clear();
  block->successors.assign(next->successors.span());
  for (Block* later : block->successors) later->predecessors[later->predecessors.index_of(next)] = block;
  return !next->phis.empty();
}

void join_straight_runs(Graph& graph) {
  bool replaced = false;
  for (Block* block : graph.blocks) {
    while (!block->nodes.empty() && block->terminator()->is(Op::Jump) &&
           block->successors[0]->predecessors.size() == 1) {
      replaced |= absorb_successor(block);
    }
  }
  graph.blocks.erase_if([](const Block* block) { return block->nodes.empty(); });
  if (replaced) apply_replacements(graph);
}

// Each loop takes its header's place in the reverse postorder of the loop around it.
class BlockSorter {
 public:
  explicit BlockSorter(Graph& graph)
      : graph_(graph),
        forest_(graph.arena, graph.blocks[0], graph.blocks.size()),
        next_(graph.arena.make_array<Block*>(graph.blocks.size())),
        first_inside_(graph.arena.make_array<Block*>(graph.blocks.size())) {}

  void run() {
    Block* first = nullptr;
    std::span<Block*> order = forest_.reverse_postorder();
    for (size_t i = order.size(); i-- > 0;) {
      Block* block = order[i];
      Block* around = forest_.is_header(block) ? forest_.outer_header(block) : forest_.header_of(block);
      next_[block->id] = std::exchange(around == nullptr ? first : first_inside_[around->id], block);
    }
    graph_.blocks.clear();
    graph_.loops.clear();
    place(first, nullptr);
    number_blocks(graph_);
  }

 private:
  void place(Block* first, Loop* around) {
    for (Block* block = first; block != nullptr; block = next_[block->id]) {
      graph_.blocks.push_back(block);
      block->loop = around;
      if (!forest_.is_header(block)) continue;
      Loop* loop = block->loop = graph_.arena.make<Loop>(Loop{.header = block, .parent = around});
      if (around != nullptr) {
        loop->depth = around->depth + 1;
        around->is_innermost = false;
      }
      graph_.loops.push_back(loop);
      place(first_inside_[block->id], loop);
      loop->last = graph_.blocks.back();
    }
  }

  Graph& graph_;
  LoopForest<Block> forest_;
  std::span<Block*> next_, first_inside_;
};

void find_dominators(Graph& graph) {
  for (Block* block : graph.blocks.span().subspan(1)) {
    Block* dominator = block->predecessors[0];
    for (Block* source : block->predecessors) {
      if (source->id < block->id) dominator = common_dominator(dominator, source);
    }
    block->dominator = dominator;
    block->dominator_depth = dominator->dominator_depth + 1;
  }
}

// Relative to the first block, given the trips of the loops that follow it.
void spread_frequencies(std::span<Block*> blocks) {
  blocks[0]->frequency = 1;
  for (Block* block : blocks.subspan(1)) {
    float sum = 0;
    for (const Block* source : block->predecessors) {
      if (source->id < block->id) sum += source->frequency * (source->successors.size() > 1 ? block->likelihood : 1);
    }
    if (block->is_loop_header()) sum *= block->loop->trips;
    block->frequency = std::clamp(sum, kLowestFrequency, kHighestFrequency);
  }
}

void estimate_frequencies(Graph& graph) {
  for (size_t i = graph.loops.size(); i-- > 0;) {
    Loop& loop = *graph.loops[i];
    spread_frequencies(graph.blocks.span().subspan(loop.header->id, loop.last->id + 1 - loop.header->id));
    loop.trips = 1 / std::max(1 - loop.back_edge()->frequency, 1 / kMostTrips);
  }
  spread_frequencies(graph.blocks.span());
}

}  // namespace

void add_edge(Block* from, Block* to) {
  from->successors.push_back(to);
  to->predecessors.push_back(from);
}

void remove_edge(Block* from, Block* to) {
  from->successors.erase(from->successors.index_of(to));
  size_t index = to->predecessors.index_of(from);
  to->predecessors.erase(index);
  for (Node* phi : to->phis) {
    std::copy(phi->inputs.begin() + index + 1, phi->inputs.end(), phi->inputs.begin() + index);
    phi->inputs = phi->inputs.first(phi->inputs.size() - 1);
  }
}

void replace_terminator(Graph& graph, Block* block, Op op) {
  block->nodes.back() = graph.new_node(op, Rep::None);
  block->terminator()->block = block;
}

void insert_before_terminator(Block* block, Node* node) {
  node->block = block;
  block->nodes.insert(block->nodes.size() - 1, node);
}

Block* common_dominator(Block* a, Block* b) {
  while (a != b) {
    Block*& deeper = a->dominator_depth > b->dominator_depth ? a : b;
    deeper = deeper->dominator;
  }
  return a;
}

void analyze_control_flow(Graph& graph) {
  number_blocks(graph);
  drop_unreachable_blocks(graph);
  join_straight_runs(graph);
  number_blocks(graph);
  BlockSorter(graph).run();
  find_dominators(graph);
  estimate_frequencies(graph);
}

}  // namespace ijen::ir

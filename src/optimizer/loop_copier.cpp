#include "optimizer/loop_copier.h"

#include <algorithm>

#include "optimizer/control_flow.h"

namespace ijen::ir {

// Joins each exit of the copy with the original's, and gives the code after the loop a phi for each value that it takes
// from there. Only blocks that the loop dominates directly need phis; each heads a region that shares them.
class LoopCopier::ExitMender {
 public:
  explicit ExitMender(LoopCopier& copier)
      : copier_(copier),
        graph_(copier.graph_),
        loop_(copier.loop_),
        regions_(graph_.arena.make_array<Region*>(graph_.blocks.size())) {}

  // `old_blocks` are those of the analyzed graph.
  void run(std::span<Block*> old_blocks) {
    std::span<Block*> later = old_blocks.subspan(loop_.last->id + 1);
    for (Block* block : later) {
      regions_[block->id] = loop_.contains(block->dominator) ? graph_.arena.make<Region>(graph_.arena, block)
                                                             : regions_[block->dominator->id];
    }
    for (Block* block : copier_.blocks_) {
      for (size_t i = 0; i < block->successors.size(); ++i) {
        if (!loop_.contains(block->successors[i])) join_exit(block, i);
      }
    }
    for (Block* block : later) {
      if (Region* region = regions_[block->id]) mend(block, *region);
    }
  }

 private:
  struct Region {
    Region(Arena& arena, Block* first) : head(first), phis(arena), frames(arena) {}

    struct Stand {
      Node *original, *phi;
    };
    Block* head;
    bool is_exit = false;  // Its predecessors come from the loop and from the copy, in that order.
    ArenaVector<Stand> phis;
    ArenaVector<CopiedFrame> frames;
  };

  void join_exit(Block* from, size_t index) {
    Block* exit = from->successors[index];
    regions_[exit->id]->is_exit = true;
    exit->predecessors.clear();
    for (Block* source : {from, copier_.block_for(from)}) {
      Block* link = source->successors[index] = copier_.add_block(exit->likelihood);
      link->predecessors.push_back(source);
      link->nodes.push_back(graph_.new_node(Op::Jump, Rep::None));
      link->terminator()->block = link;
      add_edge(link, exit);
    }
    for (Node* phi : exit->phis) {
      Node* inputs[] = {phi->input(0), copier_.copy_of(phi->input(0))};
      phi->inputs = graph_.arena.copy(std::span<Node*>(inputs));
    }
  }

  Node* value_in(Region& region, Node* value) {
    if (!loop_.contains(value->block)) return value;
    for (auto [original, phi] : region.phis) {
      if (original == value) return phi;
    }
    ArenaVector<Node*> inputs(graph_.arena);
    for (const Block* source : region.head->predecessors) {
      inputs.push_back(!region.is_exit  ? value_in(*regions_[source->id], value)
                       : inputs.empty() ? value
                                        : copier_.copy_of(value));
    }
    Node* phi = graph_.new_node(Op::Phi, value->rep, inputs.span());
    phi->type = value->type;
    phi->block = region.head;
    region.head->phis.push_back(phi);
    region.phis.push_back({value, phi});
    return phi;
  }

  void mend(Block* block, Region& region) {
    for (Node* node : block->nodes) {
      for (Node*& input : node->inputs) input = value_in(region, input);
      node->state = copier_.map_frame(node->state, region.frames, [&](Node* value) { return value_in(region, value); });
    }
    for (Block* next : block->successors) {
      size_t edge = next->predecessors.index_of(block);
      for (Node* phi : next->phis.span()) phi->inputs[edge] = value_in(region, phi->input(edge));
    }
  }

  LoopCopier& copier_;
  Graph& graph_;
  const Loop& loop_;
  std::span<Region*> regions_;  // By block id.
};

LoopCopier::LoopCopier(Graph& graph, const Loop& loop)
    : graph_(graph),
      loop_(loop),
      blocks_(graph.arena.copy(graph.blocks.span().subspan(loop.header->id, loop.last->id + 1 - loop.header->id))),
      frames_(graph.arena) {}

size_t LoopCopier::node_count() const {
  size_t nodes = 0;
  for (const Block* block : blocks_) nodes += block->nodes.size();
  return nodes;
}

bool LoopCopier::has_only_header_exit() const {
  return std::all_of(blocks_.begin() + 1, blocks_.end(), [&](const Block* block) {
    return std::all_of(block->successors.begin(), block->successors.end(),
                       [&](const Block* next) { return loop_.contains(next); });
  });
}

bool LoopCopier::can_share_exits() const {
  return std::none_of(blocks_.begin(), blocks_.end(), [&](const Block* block) {
    return block->terminator()->is(Op::Try) && !loop_.contains(block->successors[1]);
  });
}

Block* LoopCopier::add_block(float likelihood) {
  Block* block = graph_.new_block();
  block->id = graph_.blocks.size();
  block->likelihood = likelihood;
  graph_.blocks.push_back(block);
  return block;
}

FrameState* LoopCopier::map_frame(FrameState* frame, ArenaVector<CopiedFrame>& known, FunctionRef<Node*(Node*)> map) {
  if (frame == nullptr) return nullptr;
  for (size_t i = known.size(); i-- > 0;) {
    if (known[i].original == frame) return known[i].copy;
  }
  FrameState copy = *frame;
  copy.caller = map_frame(frame->caller, known, map);
  bool differs = copy.caller != frame->caller;
  auto map_value = [&](Node*& value) {
    if (value != nullptr) {
      Node* original = std::exchange(value, map(value));
      differs |= original != value;
    }
  };
  for (std::span<Node*>* values : {&copy.slots, &copy.locks}) {
    *values = graph_.arena.copy(*values);
    for (Node*& value : *values) map_value(value);
  }
  copy.objects = graph_.arena.copy(copy.objects);
  for (VirtualObject& object : copy.objects) {
    object.fields = graph_.arena.copy(object.fields);
    for (VirtualField& field : object.fields) map_value(field.value);
  }
  known.push_back({frame, differs ? graph_.arena.make<FrameState>(copy) : frame});
  return known.back().copy;
}

Node* LoopCopier::copy_into(Block* block, Node* node) {
  if (values_.empty()) values_ = graph_.arena.make_array<Node*>(graph_.node_count);
  Node* copy = graph_.clone(*node);
  copy->block = block;
  copy->inputs = graph_.arena.copy(node->inputs);
  // The inputs of a header's phi are for the caller to set.
  if (!node->is(Op::Phi) || node->block != loop_.header) {
    for (Node*& input : copy->inputs) input = copy_of(input);
  }
  copy->state = map_frame(node->state, frames_, [&](Node* value) { return copy_of(value); });
  return values_[node->id] = copy;
}

// The copies still lead to the original's exits and header, and the first has no predecessor.
void LoopCopier::copy_blocks(Header header) {
  if (values_.empty()) values_ = graph_.arena.make_array<Node*>(graph_.node_count);
  frames_.clear();
  for (Node* phi : loop_.header->phis) values_[phi->id] = phi->input(0);
  copies_ = graph_.arena.make_array<Block*>(blocks_.size());
  for (size_t i = 0; i < blocks_.size(); ++i) {
    Block* copy = copies_[i] = add_block(blocks_[i]->likelihood);
    for_each_node(*blocks_[i], [&](Node* node) {
      if (i == 0 && header == Header::Once && (node->is(Op::Phi) || node->is(Op::Poll))) return;
      (node->is(Op::Phi) ? copy->phis : copy->nodes).push_back(copy_into(copy, node));
    });
  }
  for (const Block* block : blocks_) {
    for (const Block* source : block->predecessors) {
      if (block != loop_.header) block_for(block)->predecessors.push_back(block_for(source));
    }
    for (Block* next : block->successors)
      block_for(block)->successors.push_back(next == loop_.header || !loop_.contains(next) ? next : block_for(next));
  }
}

void LoopCopier::enter_through_copy() {
  Block* header = loop_.header;
  copies_[0]->predecessors.push_back(loop_.preheader());
  loop_.preheader()->successors[0] = copies_[0];
  header->predecessors[0] = block_for(loop_.back_edge());
  for (Node* phi : header->phis) phi->inputs[0] = copy_of(phi->input(1));
}

void LoopCopier::peel_certain_round() {
  copy_blocks(Header::Once);
  replace_terminator(graph_, copies_[0], Op::Jump);
  copies_[0]->successors.clear();
  copies_[0]->successors.push_back(block_for(body_entry()));
  enter_through_copy();
}

void LoopCopier::peel() {
  std::span<Block*> old_blocks = graph_.blocks.span();
  copy_blocks(Header::Once);
  enter_through_copy();
  ExitMender(*this).run(old_blocks);
}

void LoopCopier::version(const Test& test, float probability) {
  std::span<Block*> old_blocks = graph_.blocks.span();
  copy_blocks(Header::Again);
  Block* preheader = loop_.preheader();
  Node* branch = preheader->nodes.back() = graph_.new_node(Op::Branch, Rep::None, {test.a, test.b});
  test.store_in(branch);
  branch->block = preheader;
  preheader->successors.clear();
  auto add_entry = [&](Block* header, float likelihood) {
    Block* entry = add_block(likelihood);
    entry->nodes.push_back(graph_.new_node(Op::Jump, Rep::None));
    entry->terminator()->block = entry;
    add_edge(preheader, entry);
    entry->successors.push_back(header);
    return entry;
  };
  copies_[0]->predecessors.push_back(add_entry(copies_[0], probability));
  loop_.header->predecessors[0] = add_entry(loop_.header, 1 - probability);
  block_for(loop_.back_edge())->successors.clear();
  add_edge(block_for(loop_.back_edge()), copies_[0]);
  for (Node* phi : copies_[0]->phis) phi->inputs[1] = copy_of(phi->input(1));
  ExitMender(*this).run(old_blocks);
}

}  // namespace ijen::ir

// Finds, for every value, where it dies and how much a register is worth to it at each point.
//
// The graph is reducible and its loops are contiguous, so no fixed point is needed. The first backward pass knows
// nothing of back edges, but still finds all that enters each loop; the second, over loops only, keeps that alive.

#include <algorithm>
#include <cmath>

#include "optimizer/lir/lir.h"

namespace ijen::lir {
namespace {

// Moving a phi's input from slot to slot costs more than storing it from a register.
constexpr float kLeastPhiWeight = 0.05F;

class LivenessAnalysis {
 public:
  explicit LivenessAnalysis(Function& function)
      : function_(function),
        arena_(function.graph.arena),
        entries_(arena_.make_array<Entry>(function.values.size())),
        live_(arena_),
        scratch_(arena_) {}

  void run();

 private:
  struct Entry {
    int32_t index = -1;  // In live_.
    double key = 0;      // The weight times scale_, which makes every weight decay without being touched.
  };

  bool is_live(ValueId value) const { return entries_[value].index >= 0; }
  float weight(ValueId value) const { return static_cast<float>(entries_[value].key / scale_); }
  bool add(ValueId value);
  void define(ValueId value);
  void enter_from_successors(Block& block);
  void add_state(ir::FrameState* state);
  void visit(Block& block, Instruction& instruction);
  void visit(Block& block);

  Function& function_;
  Arena& arena_;
  std::span<Entry> entries_;
  ArenaVector<ValueId> live_;
  ArenaVector<ValueId> scratch_;
  uint32_t floating_count_ = 0;
  uint32_t position_ = 0;
  uint32_t mark_ = 0;
  double scale_ = 1;
};

bool LivenessAnalysis::add(ValueId value) {
  if (is_live(value)) return false;
  entries_[value] = {static_cast<int32_t>(live_.size()), 0};
  live_.push_back(value);
  Value& info = function_.values[value];
  info.last_position = std::max(info.last_position, position_);
  floating_count_ += is_in_floating_register(info.rep);
  return true;
}

void LivenessAnalysis::define(ValueId value) {
  Value& info = function_.values[value];
  info.first_position = std::min(info.first_position, position_);
  info.last_position = std::max(info.last_position, position_);
  if (!is_live(value)) return;
  ValueId last = live_.pop_back();
  if (last != value) live_[entries_[last].index = entries_[value].index] = last;
  entries_[value] = {};
  floating_count_ -= is_in_floating_register(info.rep);
}

void LivenessAnalysis::enter_from_successors(Block& block) {
  const auto& successors = block.source->successors;
  for (const ir::Block* successor : successors) {
    double share = scale_ * (successors.size() == 1 ? 1 : successor->likelihood);
    for (LiveValue live : function_.block_of(successor).live_in) {
      add(live.value);
      entries_[live.value].key += live.weight * share;
    }
    if (successor->id > block.source->id) continue;
    for (const ir::Loop* loop = successor->loop->parent; loop != nullptr; loop = loop->parent) {
      for (LiveValue live : function_.block_of(loop->header).live_in) add(live.value);
    }
  }
}

// A state that a later instruction of this block has already shown has nothing new, and nor have its callers.
void LivenessAnalysis::add_state(ir::FrameState* state) {
  auto add_node = [&](const ir::Node* node) {
    ValueId value = node == nullptr ? kNoValue : function_.value_of_node[node->id];
    if (value != kNoValue && add(value)) scratch_.push_back(value);
  };
  if (state == nullptr) return;
  for (const ir::VirtualObject& object : state->objects) {
    for (const ir::VirtualField& field : object.fields) add_node(field.value);
  }
  for (; state != nullptr && state->mark != mark_; state = state->caller) {
    state->mark = mark_;
    for (const ir::Node* node : state->slots) add_node(node);
    for (const ir::Node* node : state->locks) add_node(node);
  }
}

void LivenessAnalysis::visit(Block& block, Instruction& instruction) {
  if (instruction.output != kNoValue) {
    instruction.is_output_unused = !is_live(instruction.output);
    instruction.is_dead = instruction.is_output_unused && instruction.is_removable;
    if (instruction.is_dead) return;
    instruction.output_weight = weight(instruction.output);
    define(instruction.output);
  }

  scratch_.clear();
  auto add_states = [&] {
    add_state(instruction.state());
    if (instruction.null_check != nullptr) add_state(instruction.null_check->state);
  };
  auto add_operands = [&](bool late) {
    for (const Operand& operand : instruction.operands) {
      if (operand.value != kNoValue && operand.is_late == late && add(operand.value)) scratch_.push_back(operand.value);
    }
  };
  add_operands(true);
  if (!instruction.exits_before_write) add_states();
  instruction.late_deaths = scratch_.size();
  if (instruction.is_safepoint()) {
    for (ValueId value : live_) {
      if (function_.values[value].is_reference()) scratch_.push_back(value);
    }
    instruction.references = arena_.copy(scratch_.span().subspan(instruction.late_deaths));
    scratch_.resize(instruction.late_deaths);
  }
  if (instruction.exits_before_write) add_states();
  add_operands(false);
  instruction.deaths = arena_.copy(scratch_.span());

  if (instruction.is_call && (function_.registers.general & ~instruction.destroyed) == 0) {
    block.has_call = true;
    for (ValueId value : live_) entries_[value].key = 0;
  } else {
    block.destroyed |= instruction.destroyed;
  }
  for (Operand& operand : instruction.operands) {
    if (operand.value != kNoValue) operand.weight_after = weight(operand.value);
  }
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    if (instruction.operands[i].value == kNoValue) continue;
    double use = 1;
    if (instruction.op == ir::Op::Jump) {
      use = std::max(kLeastPhiWeight, function_.block_of(block.source->successors[0]).phis[i].weight);
    }
    double& key = entries_[instruction.operands[i].value].key;
    key = std::max(key, use * scale_);
  }
  uint32_t general_count = live_.size() - floating_count_ + instruction.temporary_count;
  block.general_pressure = std::max(block.general_pressure, general_count);
  block.floating_pressure = std::max(block.floating_pressure, floating_count_);
}

void LivenessAnalysis::visit(Block& block) {
  mark_ = function_.graph.new_mark();
  position_ = block.last_position;
  scale_ = std::pow(kWeightDecay, block.instructions.size());
  enter_from_successors(block);
  for (size_t i = block.instructions.size(); i-- > 0; --position_) {
    scale_ /= kWeightDecay;
    visit(block, *block.instructions[i]);
  }

  for (Phi& phi : block.phis) {
    phi.weight = weight(phi.value);
    define(phi.value);
    // Its slot is written at the end of each predecessor.
    Value& info = function_.values[phi.value];
    for (const ir::Block* predecessor : block.source->predecessors) {
      info.first_position = std::min(info.first_position, function_.block_of(predecessor).last_position);
      info.last_position = std::max(info.last_position, function_.block_of(predecessor).last_position);
    }
  }
  block.live_in = {static_cast<LiveValue*>(arena_.allocate(live_.size() * sizeof(LiveValue))), live_.size()};
  for (size_t i = 0; i < live_.size(); ++i) {
    block.live_in[i] = {live_[i], weight(live_[i])};
    entries_[live_[i]] = {};
  }
  live_.clear();
  floating_count_ = 0;
}

void LivenessAnalysis::run() {
  uint32_t position = 0;
  for (Block* block : function_.blocks) {
    block->first_position = position;
    block->last_position = position + block->instructions.size();
    position = block->last_position + 1;
  }
  for (size_t i = function_.blocks.size(); i-- > 0;) visit(*function_.blocks[i]);
  for (size_t i = function_.blocks.size(); i-- > 0;) {
    if (function_.blocks[i]->source->loop != nullptr) visit(*function_.blocks[i]);
  }
}

}  // namespace

void analyze_liveness(Function& function) { LivenessAnalysis(function).run(); }

}  // namespace ijen::lir

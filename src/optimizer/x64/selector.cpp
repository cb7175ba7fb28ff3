#include "optimizer/x64/selector.h"

#include <utility>

#include "base/check.h"
#include "codegen/x64/scalar_assembler.h"

namespace ijen::x64 {
namespace {

using ir::Op;
using ir::Rep;
using Form = lir::Operand::Form;

// An access this close to null is sure to fault.
constexpr int64_t kGuardedBytes = 4096;
// A block is a regular part of its loop if it runs in at least this share of the iterations.
constexpr float kRegularShare = 0.1F;

bool fits_displacement(int64_t value) { return value == static_cast<int32_t>(value); }

bool is_null_check(const ir::Node& node) {
  return node.is(Op::Guard) && node.condition == ir::Condition::NotEqual && node.input(0)->rep == Rep::Ref &&
         node.input(1)->is_zero() && !node.input(0)->is(Op::Constant);
}

// The object that must not be null for the access to succeed, if a null is sure to fault.
const ir::Node* faulting_object(const ir::Node& access) {
  if (access.is(Op::ClassOf) || access.is(Op::ArrayLength)) return access.input(0);
  const ir::Node& index = *access.input(1);
  if (access.access.is_unsafe || !index.is_immediate() || index.bits >= kGuardedBytes) return nullptr;
  int64_t offset = access.access.offset + (index.integer() << access.access.shift);
  return offset >= 0 && offset < kGuardedBytes ? access.input(0) : nullptr;
}

}  // namespace

Selector::Selector(lir::Function& function)
    : function_(function),
      graph_(function.graph),
      arena_(graph_.arena),
      info_(arena_.make_array<NodeInfo>(graph_.node_count)),
      loop_has_calls_(arena_.make_array<bool>(graph_.blocks.size())),
      deferred_(arena_) {
  function.value_of_node = arena_.make_array<lir::ValueId>(graph_.node_count);
  function.is_summed_late = arena_.make_array<bool>(graph_.node_count);
  function.blocks = arena_.make_array<lir::Block*>(graph_.blocks.size());
  new_value(Rep::None);
}

lir::ValueId Selector::new_value(Rep rep) {
  function_.values.push_back({.rep = rep});
  return function_.values.size() - 1;
}

lir::ValueId Selector::value_of(const Node* node) {
  // It is read afresh for each use, since a call may have moved the frame to another thread.
  if (node->is(Op::ThreadPointer)) {
    lir::Instruction& read = new_instruction(Op::ThreadPointer, Rep::Long, 0);
    read.node = node;
    read.output = new_value(Rep::Long);
    block_->instructions.push_back(&read);
    return read.output;
  }
  if (info_[node->id].progress == Progress::Deferred) {
    info_[node->id].progress = Progress::Plain;
    select(node);
  }
  IJEN_CHECK(function_.value_of_node[node->id] != lir::kNoValue);
  return function_.value_of_node[node->id];
}

void Selector::hint(const Operand& operand, lir::Register reg) {
  lir::Value& value = function_.values[operand.value];
  if (operand.value == lir::kNoValue || block_->frequency() <= value.hint_frequency) return;
  if (ir::is_floating(value.rep) != (reg >= kXmm0)) return;
  value.hint = reg;
  value.hint_frequency = block_->frequency();
}

void Selector::flows_into(const Operand& operand, lir::ValueId target) {
  lir::Value& value = function_.values[operand.value];
  if (operand.value == lir::kNoValue || block_->frequency() < value.hint_frequency) return;
  value.hint = lir::kNoRegister;
  value.flows_into = target;
  value.hint_frequency = block_->frequency();
}

// In a block that is finished already, it goes before the terminator.
lir::ValueId Selector::load_constant(const Node* constant, lir::Block& block) {
  lir::Instruction& instruction = new_instruction(Op::Constant, constant->rep, 0);
  instruction.node = constant;
  instruction.output = new_value(constant->rep);
  instruction.is_removable = true;
  block.instructions.insert(block.instructions.size() - (&block == block_ ? 0 : 1), &instruction);
  return instruction.output;
}

lir::Operand Selector::in_register(const Node* node) {
  return {.value = node->is(Op::Constant) ? load_constant(node, *block_) : value_of(node)};
}

lir::Operand Selector::anywhere(const Node* node) {
  if (node->is(Op::Constant)) return {.form = Form::Constant, .constant = node};
  return {.form = Form::Anywhere, .value = value_of(node)};
}

lir::Operand Selector::register_or_immediate(const Node* node) {
  return fits_immediate(*node) ? anywhere(node) : in_register(node);
}

bool Selector::is_memory_candidate(const Node* node) const {
  if (ir::is_floating(node->rep) && !has_modern_instructions()) return false;
  return is_deferred(node, Op::ArrayLength) || (is_deferred(node, Op::Load) && node->access.kind >= Kind::Int);
}

lir::Operand Selector::anywhere_or_memory(Draft& draft, const Node* node) {
  if (!is_memory_candidate(node) || draft->address.kind != Kind::Void) return anywhere(node);
  absorb(node);
  return memory(draft, node);
}

int8_t Selector::add_operand(Draft& draft, Operand operand) {
  size_t count = draft->operands.size();
  draft->operands = {draft->operands.data(), count + 1};
  draft[count] = operand;
  return static_cast<int8_t>(count);
}

// An address has one scale, and a wide element needs it for the index. So the array's address is a value of its own,
// which a loop computes once beforehand if it can keep it in a register.
lir::ValueId Selector::pointer_to(const Node* object) {
  const ir::Loop* loop = block_->source->loop;
  bool hoist = loop != nullptr && !loop->contains(object->block) && !loop_has_calls_[loop->header->id] &&
               block_->frequency() >= kRegularShare * loop->header->frequency;
  uint32_t era = hoist ? ~loop->header->id : era_;
  NodeInfo& info = info_[object->id];
  if (info.pointer != lir::kNoValue && info.pointer_era == era) return info.pointer;

  lir::Block& block = hoist ? function_.block_of(loop->preheader()) : *block_;
  lir::Instruction& decode = new_instruction(Op::Add, Rep::Long, 1);
  decode.operands[0] = {.value = object->is(Op::Constant) ? load_constant(object, block) : value_of(object)};
  decode.variant = kLoadAddress;
  decode.address = {.index = 0, .shift = 3};
  decode.output = new_value(Rep::Long);
  decode.reusable_operands = 1;
  decode.is_removable = true;
  function_.values[decode.output].is_pointer = true;
  block.instructions.insert(block.instructions.size() - (hoist ? 1 : 0), &decode);
  info.pointer_era = era;
  return info.pointer = decode.output;
}

lir::Operand Selector::memory(Draft& draft, const Node* access) {
  lir::Address address{.kind = access->access.kind};
  const Node* base = access->input(0);
  const Node* index = nullptr;
  int64_t displacement = 0;
  if (access->is(Op::ClassOf) || access->is(Op::ArrayLength)) {
    address.kind = Kind::Int;
    displacement = access->is(Op::ArrayLength) ? kLengthOffset : 0;
  } else {
    index = access->input(1);
    address.shift = access->access.shift;
    displacement = access->access.offset;
  }
  auto displace = [&](int64_t count, int shift) {
    if (!fits_displacement(count) || !fits_displacement(displacement + (count << shift))) return false;
    displacement += count << shift;
    return true;
  };
  if (index != nullptr && index->is_immediate() && displace(index->integer(), address.shift)) index = nullptr;

  if (index != nullptr) address.index = add_operand(draft, in_register(index));
  if (base->is(Op::ThreadPointer)) {
    address.base = lir::Address::kThread;
  } else if (base->is_immediate() && displace(base->integer(), base->rep == Rep::Ref ? 3 : 0)) {
    // The displacement says it all.
  } else if (base->rep != Rep::Ref) {
    address.base = add_operand(draft, in_register(base));
  } else if (index != nullptr && address.shift != 0) {
    address.base = add_operand(draft, {.value = pointer_to(base)});
  } else {
    if (index == nullptr && access->has(ir::effect::kWrites)) draft->variant = kField;
    address.base = address.index;
    address.index = add_operand(draft, in_register(base));
    address.shift = 3;
  }
  address.displacement = static_cast<int32_t>(displacement);
  draft->address = address;
  draft.object = faulting_object(*access);
  return {.form = Form::Memory};
}

void Selector::make_late(Draft& draft, size_t index) {
  draft[index].is_late = true;
  if (!draft[index].is_memory()) return;
  if (draft->address.base >= 0) draft[draft->address.base].is_late = true;
  if (draft->address.index >= 0) draft[draft->address.index].is_late = true;
}

lir::Instruction& Selector::new_instruction(Op op, Rep rep, size_t operand_count) {
  lir::Instruction& instruction = *arena_.make<lir::Instruction>(lir::Instruction{op, rep});
  constexpr size_t kAddressOperands = 2;
  instruction.operands = arena_.make_array<Operand>(operand_count + kAddressOperands).first(operand_count);
  return instruction;
}

Selector::Draft Selector::begin(const Node* node, size_t operand_count) {
  lir::Instruction& instruction = new_instruction(node->op, node->rep, operand_count);
  instruction.node = node;
  if (!node->inputs.empty()) instruction.operand_rep = node->input(0)->rep;
  return {instruction};
}

void Selector::finish(Draft& draft) {
  const Node& node = *draft->node;
  bool is_access = draft->address.kind != Kind::Void;
  if (node.has(ir::effect::kWrites | ir::effect::kSafepoint) || node.is(Op::KeepAlive)) settle_deferred();
  if (null_check_ != nullptr && draft.object == null_check_->input(0)) {
    draft->null_check = std::exchange(null_check_, nullptr);
  } else if (null_check_ != nullptr && info_[node.id].position > info_[null_check_->id].position &&
             (is_access || !node.has(ir::effect::kPure) || node.has(ir::effect::kGuarded))) {
    settle_null_check();
  }
  draft->is_removable = node.has(ir::effect::kPure) && draft->null_check == nullptr;
  if (draft->is_call) ++era_;
  if (draft->is_call || node.has(ir::effect::kSafepoint)) function_.needs_frame = true;
  block_->instructions.push_back(&draft.instruction);
}

void Selector::define(Draft& draft, uint8_t reusable_operands) {
  lir::ValueId output = new_value(draft->rep);
  function_.value_of_node[draft->node->id] = draft->output = output;
  draft->reusable_operands = reusable_operands;
  if ((reusable_operands & 1) != 0 && function_.values[draft[0].value].hint_frequency < 0) flows_into(draft[0], output);
  finish(draft);
}

// What is deferred must not be read after a write, nor stretch its inputs' lives across a call.
void Selector::settle_deferred() {
  for (const Node* node : deferred_) {
    if (info_[node->id].progress == Progress::Deferred) value_of(node);
  }
  deferred_.clear();
}

void Selector::settle_null_check() {
  for (const Node* node : deferred_) {
    if (null_check_ != nullptr && is_deferred_access(node) && faulting_object(*node) == null_check_->input(0)) {
      value_of(node);
    }
  }
  if (null_check_ != nullptr) select(std::exchange(null_check_, nullptr));
}

void Selector::find_deferrable(const ir::Block& block) {
  uint32_t position = 0;
  for (const Node* node : block.nodes) {
    info_[node->id].position = ++position;
    for (const Node* input : node->inputs) {
      if (input->use_count != 1 || input->block != &block) continue;
      bool may_be_absorbed = input->is(Op::ArrayLength) || input->is(Op::And) || input->is(Op::Shl) ||
                             (input->is(Op::Load) && !input->access.is_ordered) ||
                             (node->is(Op::Store) && input == node->input(2) && ir::is_integral(input->rep) &&
                              (input->is(Op::Add) || input->is(Op::Sub) || input->is(Op::Or) || input->is(Op::Xor)));
      if (may_be_absorbed) info_[input->id].progress = Progress::Deferrable;
    }
  }
}

void Selector::visit(const Node* node) {
  if (info_[node->id].progress == Progress::Deferrable) {
    info_[node->id].progress = Progress::Deferred;
    deferred_.push_back(node);
  } else if (!info_[node->id].is_operand && node->is(Op::Add) && node->rep == Rep::Int &&
             node->input(1)->is_immediate() && !node->input(0)->is(Op::Constant)) {
    function_.value_of_node[node->id] = value_of(node->input(0));
    function_.is_summed_late[node->id] = true;
  } else if (is_null_check(*node)) {
    value_of(node->input(0));
    settle_null_check();
    null_check_ = node;
  } else {
    select(node);
  }
}

void Selector::select_block(const ir::Block& block) {
  block_ = &function_.block_of(&block);
  ++era_;
  deferred_.clear();
  if (block.predecessors.size() == 1) {
    for (const Node* phi : block.phis) function_.value_of_node[phi->id] = in_register(phi->input(0)).value;
  }
  if (block.id == 0) select_parameters();
  find_deferrable(block);
  for (const Node* node : block.nodes) visit(node);
}

void Selector::run() {
  size_t node_count = 0;
  for (const ir::Block* block : graph_.blocks) {
    lir::Block& result = *(function_.blocks[block->id] = arena_.make<lir::Block>(arena_));
    result.source = block;
    result.instructions.reserve(block->nodes.size() + 1);
    node_count += block->nodes.size();
    if (block->predecessors.size() > 1) {
      result.phis = arena_.make_array<lir::Phi>(block->phis.size());
      for (size_t i = 0; i < block->phis.size(); ++i) {
        result.phis[i].value = function_.value_of_node[block->phis[i]->id] = new_value(block->phis[i]->rep);
      }
    }
    for_each_node(*block, [&](const Node* node) {
      for (const Node* input : node->inputs) info_[input->id].is_operand = true;
    });
    for (const Node* node : block->nodes) {
      if (!ir::is_java_call(node->op)) continue;
      calls_java_ = true;
      if (block->loop != nullptr && block->frequency >= kRegularShare * block->loop->header->frequency) {
        loop_has_calls_[block->loop->header->id] = true;
      }
    }
  }
  function_.values.reserve(function_.values.size() + node_count);
  for (const ir::Block* block : graph_.blocks) select_block(*block);
}

void select_instructions(lir::Function& function) { Selector(function).run(); }

}  // namespace ijen::x64

// The operands, temporaries and fixed registers that each operation needs.

#include <utility>

#include "base/check.h"
#include "codegen/x64/scalar_assembler.h"
#include "optimizer/x64/selector.h"
#include "runtime/frame.h"

namespace ijen::x64 {
namespace {

using ir::Condition;
using ir::Op;
using ir::Rep;
using lir::set_of;
using Form = lir::Operand::Form;

// A method that calls no other needs no stack check unless its frame may outgrow the reserve below the limit.
constexpr uint32_t kMostNodesWithoutStackCheck = 4000;

bool is_between(const ir::Node* node, int64_t low, int64_t high) {
  return node->is_immediate() && low <= node->integer() && node->integer() <= high;
}

bool has_same_address(const ir::Node& a, const ir::Node& b) {
  return a.input(0) == b.input(0) && a.input(1) == b.input(1) && a.access.offset == b.access.offset &&
         a.access.shift == b.access.shift && a.access.kind == b.access.kind;
}

}  // namespace

const Class* displayed_class(const ir::Node& super) {
  if (!super.is_immediate()) return nullptr;
  const Class* type = from_low_address<const Class>(super.bits);
  return type->depth != Class::kNotInDisplay ? type : nullptr;
}

// Java's calls carry floating-point values in general registers.
void Selector::move_bits(lir::ValueId from, const Node* to) {
  if (!ir::is_floating(to->rep)) {
    function_.value_of_node[to->id] = from;
    return;
  }
  lir::Instruction& move = new_instruction(Op::Bits, to->rep, 1);
  move.operands[0] = {.form = Form::Anywhere, .value = from};
  move.output = function_.value_of_node[to->id] = new_value(to->rep);
  move.is_removable = true;
  block_->instructions.push_back(&move);
}

// The registers are claimed first, before any instruction can take them.
void Selector::select_parameters() {
  auto claim = [&](Rep rep, lir::Register reg) {
    lir::Instruction& instruction = new_instruction(Op::Parameter, rep, 0);
    instruction.output = new_value(ir::is_floating(rep) ? Rep::Long : rep);
    instruction.output_register = reg;
    block_->instructions.push_back(&instruction);
    return instruction.output;
  };
  bool is_loop_entry = graph_.osr_bci != kEntryBci;
  lir::ValueId old_frame = is_loop_entry ? claim(Rep::Long, kRax) : lir::kNoValue;
  for (const Node* node : block_->source->nodes) {
    if (node->is(Op::Parameter) && !is_loop_entry && java_argument_register(node->slot) != lir::kNoRegister) {
      function_.value_of_node[node->id] = claim(node->rep, java_argument_register(node->slot));
    }
  }
  for (const Node* node : block_->source->nodes) {
    if (!node->is(Op::Parameter)) continue;
    if (lir::ValueId claimed = function_.value_of_node[node->id]) {
      move_bits(claimed, node);
      continue;
    }
    Draft load{new_instruction(Op::Load, node->rep, 1)};
    load[0].form = Form::Memory;
    load->address.kind = ir::slots_of(node->rep) == 2 ? Kind::Long : Kind::Int;
    load->address.base = is_loop_entry ? add_operand(load, {.value = old_frame}) : lir::Address::kThread;
    load->address.displacement = (is_loop_entry ? 0 : offsetof(Thread, arguments)) + node->slot * sizeof(Value);
    load->output = function_.value_of_node[node->id] = new_value(node->rep);
    load->is_removable = true;
    block_->instructions.push_back(&load.instruction);
  }
}

bool Selector::select_special_arithmetic(const Node* node) {
  const Node* a = node->input(0);
  const Node* b = node->input(1);
  if (node->is(Op::And) && is_deferred(a, Op::Load) && a->access.kind < Kind::Int && b->is_immediate() &&
      b->integer() == (size_shift(a->access.kind) == 0 ? 0xFF : 0xFFFF)) {
    Draft draft = begin(node, 1);
    absorb(a);
    draft->op = Op::Load;
    draft[0] = memory(draft, a);
    draft->address.kind = size_shift(a->access.kind) == 0 ? Kind::Boolean : Kind::Char;
    draft->exits_before_write = true;
    define(draft);
    return true;
  }
  auto is_scaled = [&](const Node* term) { return is_deferred(term, Op::Shl) && is_between(term->input(1), 1, 3); };
  if (!node->is(Op::Add)) return false;
  if (is_scaled(a)) std::swap(a, b);
  if (!is_scaled(b)) return false;
  absorb(b);
  Draft draft = begin(node, 0);
  draft->variant = kLoadAddress;
  draft->address.index = add_operand(draft, in_register(b->input(0)));
  draft->address.shift = b->input(1)->integer();
  if (fits_immediate(*a)) {
    draft->address.displacement = static_cast<int32_t>(a->integer());
  } else {
    draft->address.base = add_operand(draft, in_register(a));
  }
  define(draft, 0b11);
  return true;
}

void Selector::select_arithmetic(const Node* node) {
  bool floating = ir::is_floating(node->rep);
  if (!floating && select_special_arithmetic(node)) return;
  const Node* a = node->input(0);
  const Node* b = node->input(1);
  bool commutes = node->has(ir::effect::kCommutes);
  if (commutes && is_memory_candidate(a) && !is_memory_candidate(b) && !b->is(Op::Constant)) std::swap(a, b);
  Draft draft = begin(node, 2);
  draft[0] = floating && !commutes ? in_register(a) : anywhere(a);
  // These two read their operand twice.
  draft[1] = node->is(Op::Min) || node->is(Op::Max) ? in_register(b) : anywhere_or_memory(draft, b);
  if (!floating && !commutes) make_late(draft, 1);
  define(draft, commutes ? 0b11 : 0b01);
}

// Division and the high half of a product work in rax and rdx.
void Selector::select_wide_arithmetic(const Node* node) {
  Draft draft = begin(node, 2);
  draft[0] = anywhere(node->input(0));
  draft[1] = node->is(Op::MulHigh) ? anywhere(node->input(1)) : in_register(node->input(1));
  draft->destroyed = set_of(kRax) | set_of(kRdx);
  draft->output_register = node->is(Op::Div) ? kRax : kRdx;
  define(draft);
}

void Selector::select_shift(const Node* node) {
  Draft draft = begin(node, 2);
  draft[0] = anywhere(node->input(0));
  draft[1] = register_or_immediate(node->input(1));
  if ((node->is(Op::RotateLeft) || !has_modern_instructions()) && !draft[1].is_constant())
    draft->destroyed = set_of(kRcx);
  define(draft, 0b01);
}

void Selector::select_unary(const Node* node) {
  const Node* input = node->input(0);
  bool widens = node->is(Op::ZeroExtend) ||
                (node->is(Op::Convert) && node->rep == Rep::Long && input->rep == Rep::Int && input->type.min >= 0);
  if (widens && !input->is(Op::Constant)) {
    function_.value_of_node[node->id] = value_of(input);
    return;
  }
  Draft draft = begin(node, 1);
  // Xbyak cannot write the SSE conversion of a long in memory.
  bool needs_register = ir::is_floating(input->rep) || (ir::is_floating(node->rep) && !has_modern_instructions());
  if (needs_register || (node->is(Op::Abs) && ir::is_integral(node->rep))) {
    draft[0] = in_register(input);
    draft[0].is_late = node->is(Op::Abs) && ir::is_integral(node->rep);
  } else {
    draft[0] = anywhere_or_memory(draft, input);
  }
  define(draft, ir::is_floating(input->rep) == ir::is_floating(node->rep) ? 0b01 : 0);
}

// Fills the first two operands.
void Selector::select_test(Draft& draft, const Node* node) {
  const Node* a = node->input(0);
  const Node* b = node->input(1);
  draft->condition = node->condition;
  if (node->condition >= Condition::Subtype) {
    draft[0] = in_register(a);
    draft[1] = b->is_immediate() ? anywhere(b) : in_register(b);
    if (displayed_class(*b) != nullptr) return;
    draft->destroyed = set_of(kRax) | set_of(kRbx);
    function_.needs_frame = true;
    return;
  }
  if (ir::is_floating(a->rep)) {
    // The flags suit only some orders of the operands when a NaN is among them.
    bool is_less = node->condition == Condition::Less || node->condition == Condition::LessEqual;
    if (node->condition > Condition::NotEqual && is_less != node->if_unordered) {
      std::swap(a, b);
      draft->condition = ir::mirror(node->condition);
    }
    draft[0] = in_register(a);
    draft[1] = anywhere_or_memory(draft, b);
    return;
  }

  if (a->is(Op::Constant) || (is_memory_candidate(a) && !fits_immediate(*b))) {
    std::swap(a, b);
    draft->condition = ir::mirror(node->condition);
  }
  bool is_equality = node->condition <= Condition::NotEqual;
  if (b->is_zero() && is_deferred(a, Op::And)) {
    absorb(a);
    draft->variant = kBitTest;
    b = a->input(1);
    a = a->input(0);
    draft[1] = register_or_immediate(b);
  } else if (fits_immediate(*b)) {
    draft[1] = anywhere(b);
  } else {
    draft[0] = in_register(a);
    draft[1] = anywhere_or_memory(draft, b);
    return;
  }
  if (is_equality && is_deferred(a, Op::Load) && size_shift(a->access.kind) == 0 && is_between(b, 0, INT8_MAX)) {
    absorb(a);
    draft[0] = memory(draft, a);
  } else {
    draft[0] = a->is(Op::Constant) ? in_register(a) : anywhere_or_memory(draft, a);
  }
}

// The processor's minimum of floating-point numbers is exactly `a < b ? a : b`, and its maximum `a > b ? a : b`.
bool Selector::select_extreme(const Node* node) {
  const Node* if_true = node->input(node->if_unordered ? 3 : 2);
  const Node* if_false = node->input(node->if_unordered ? 2 : 3);
  Condition condition = node->if_unordered ? ir::negate(node->condition) : node->condition;
  if (!ir::is_floating(node->rep) || (condition != Condition::Less && condition != Condition::Greater)) return false;
  bool is_mirrored = if_true != node->input(0);
  if (if_true != node->input(is_mirrored ? 1 : 0) || if_false != node->input(is_mirrored ? 0 : 1)) return false;
  Draft draft = begin(node, 2);
  draft->op = (condition == Condition::Less) != is_mirrored ? Op::Min : Op::Max;
  draft[0] = in_register(if_true);
  draft[1] = anywhere(if_false);
  define(draft, 0b11);
  return true;
}

void Selector::select_choice(const Node* node) {
  if (select_extreme(node)) return;
  Draft draft = begin(node, 4);
  const Node* if_true = node->input(2);
  const Node* if_false = node->input(3);
  draft[2] = anywhere(if_true);
  draft[3] = anywhere(if_false);
  // One value is moved to the output and the other is moved there conditionally, which no immediate can be.
  bool is_boolean = is_between(if_true, 0, 1) && is_between(if_false, 0, 1) && if_true != if_false;
  if (!ir::is_floating(node->rep) && !is_boolean) {
    if (if_true->is(Op::Constant) && if_false->is(Op::Constant)) draft[2] = in_register(if_true);
    draft[2].is_late = draft[3].is_constant();
    draft[3].is_late = draft[2].is_constant();
  }
  select_test(draft, node);
  define(draft, 0b1100);
}

//   a = Load p; b = Add a, x; Store p, b  =>  add [p], x
bool Selector::select_update(const Node* node) {
  const Node* value = node->input(2);
  if (info_[value->id].progress != Progress::Deferred || node->access.kind < Kind::Int) return false;
  if (value->is(Op::Shl) || is_deferred_access(value)) return false;
  const Node* old = value->input(0);
  const Node* change = value->input(1);
  auto is_old = [&](const Node* load) { return is_deferred(load, Op::Load) && has_same_address(*load, *node); };
  if (!is_old(old) && value->has(ir::effect::kCommutes)) std::swap(old, change);
  if (!is_old(old)) return false;
  absorb(value);
  absorb(old);
  Draft draft = begin(node, 2);
  draft[1] = register_or_immediate(change);
  draft[0] = memory(draft, node);
  draft->op = value->op;
  draft->rep = value->rep;
  draft->variant = kUpdate;
  finish(draft);
  return true;
}

void Selector::select_store(const Node* node) {
  if (select_update(node)) return;
  const Node* value = node->input(2);
  Draft draft = begin(node, 2);
  bool is_small_float = value->is_immediate() && (value->rep == Rep::Float || value->bits == 0);
  draft[1] = is_small_float ? anywhere(value) : register_or_immediate(value);
  draft[0] = memory(draft, node);
  draft->temporary_count = node->access.needs_barrier ? 1 : 0;
  finish(draft);
}

void Selector::select_atomic(const Node* node) {
  Draft draft = begin(node, node->inputs.size() - 1);
  draft[1] = anywhere(node->input(2));
  if (node->is(Op::CompareExchange)) {
    draft[2] = in_register(node->input(3));
    draft->destroyed = set_of(kRax);
    draft->output_register = kRax;
  }
  draft[0] = memory(draft, node);
  make_late(draft, 0);
  draft->temporary_count = node->access.needs_barrier ? 1 : 0;
  define(draft);
}

void Selector::select_call(const Node* node) {
  Draft draft = begin(node, node->inputs.size());
  ArgumentCursor cursor(*node);
  for (size_t i = 0; i < node->inputs.size(); ++i) {
    draft[i] = anywhere(node->input(i));
    lir::Register reg = cursor.next(node->input(i)->rep).reg;
    if (reg != lir::kNoRegister) hint(draft[i], reg);
  }
  draft->is_call = true;
  draft->destroyed = cursor.is_c() ? kDestroyedByC : kDestroyedByJava;
  if (node->rep == Rep::None) return finish(draft);
  bool floating = ir::is_floating(node->rep);
  draft->output_register = floating && cursor.is_c() ? kXmm0 : lir::Register{kRax};
  if (!floating || cursor.is_c()) return define(draft);
  draft->output = new_value(Rep::Long);
  finish(draft);
  move_bits(draft->output, node);
}

void Selector::select_jump(const Node* node) {
  const ir::Block& successor = *node->block->successors[0];
  std::span<lir::Phi> phis = function_.block_of(&successor).phis;
  size_t edge = successor.predecessors.index_of(node->block);
  Draft draft = begin(node, phis.size());
  for (size_t i = 0; i < phis.size(); ++i) {
    draft[i] = anywhere(successor.phis[i]->input(edge));
    flows_into(draft[i], phis[i].value);
  }
  finish(draft);
}

void Selector::select(const Node* node) {
  auto with_inputs = [&](Operand (Selector::*place)(const Node*)) {
    Draft draft = begin(node, node->inputs.size());
    for (size_t i = 0; i < node->inputs.size(); ++i) draft[i] = (this->*place)(node->input(i));
    return draft;
  };
  switch (node->op) {
    case Op::Constant:
    case Op::Boxed:
    case Op::Existing:
    case Op::Checkpoint:
    case Op::Virtual:
    case Op::Phi: fatal("a node is out of place");
    case Op::Parameter: return;
    case Op::Catch: {
      Draft draft = begin(node, 0);
      draft->output_register = kRax;
      return define(draft);
    }
    case Op::Div:
      if (ir::is_floating(node->rep)) return select_arithmetic(node);
      [[fallthrough]];
    case Op::Rem:
    case Op::MulHigh: return select_wide_arithmetic(node);
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Min:
    case Op::Max:
    case Op::And:
    case Op::Or:
    case Op::Xor: return select_arithmetic(node);
    case Op::Shl:
    case Op::Shr:
    case Op::Ushr:
    case Op::RotateLeft: return select_shift(node);
    case Op::Neg:
    case Op::Abs:
    case Op::ReverseBytes:
    case Op::BitCount:
    case Op::LeadingZeros:
    case Op::TrailingZeros:
    case Op::Sqrt:
    case Op::Floor:
    case Op::Ceil:
    case Op::Rint:
    case Op::Convert:
    case Op::ZeroExtend:
    case Op::Narrow:
    case Op::Bits: return select_unary(node);
    case Op::Broadcast: {
      Draft draft = with_inputs(&Selector::anywhere);
      return define(draft);
    }
    case Op::LaneIndexes:
    case Op::Lanewise:
    case Op::Reduce: {
      Draft draft = with_inputs(&Selector::in_register);
      return define(draft, node->is(Op::Lanewise) ? 0b01 : 0);
    }
    case Op::Fma: {
      Draft draft = with_inputs(&Selector::in_register);
      return define(draft, 0b111);
    }
    case Op::Compare: {
      Draft draft = with_inputs(&Selector::in_register);
      draft->temporary_count = 1;
      return define(draft);
    }
    case Op::Select: return select_choice(node);
    case Op::ThreadPointer: return;  // See value_of.
    case Op::ClassOf:
    case Op::ArrayLength:
    case Op::VectorLoad:
    case Op::Load: {
      Draft draft = begin(node, 1);
      draft[0] = memory(draft, node);
      draft->exits_before_write = true;
      return define(draft);
    }
    case Op::VectorStore:
    case Op::Store: return select_store(node);
    case Op::CompareExchange:
    case Op::Exchange:
    case Op::FetchAdd: return select_atomic(node);
    case Op::New:
    case Op::NewArray: {
      Draft draft = with_inputs(&Selector::register_or_immediate);
      for (Operand& operand : draft->operands) operand.is_late = true;
      draft->temporary_count = 1;
      return define(draft);
    }
    case Op::NewAfter: {
      Draft draft = with_inputs(&Selector::register_or_immediate);
      return define(draft);
    }
    case Op::Release: {
      Draft draft = with_inputs(&Selector::in_register);
      draft[0].is_late = true;
      draft->temporary_count = 1;
      return finish(draft);
    }
    case Op::MonitorEnter:
    case Op::MonitorExit: {
      Draft draft = with_inputs(&Selector::in_register);
      draft->temporary_count = 2;
      draft->destroyed = set_of(kRax);
      function_.needs_frame = true;
      return finish(draft);
    }
    case Op::Guard:
    case Op::Branch: {
      Draft draft = begin(node, 2);
      select_test(draft, node);
      return finish(draft);
    }
    case Op::ArrayCopy:
    case Op::Call:
    case Op::CallVirtual:
    case Op::CallUnboxed:
    case Op::Rebox:
    case Op::CallRuntime:
    case Op::CallLeaf:
    case Op::CallPure: return select_call(node);
    case Op::Jump: return select_jump(node);
    case Op::JumpTable: {
      Draft draft = with_inputs(&Selector::in_register);
      draft->temporary_count = 2;
      return finish(draft);
    }
    case Op::StackCheck:
      if (!calls_java_ && graph_.node_count < kMostNodesWithoutStackCheck) return;
      [[fallthrough]];
    case Op::VectorsDone:
    case Op::Fence:
    case Op::KeepAlive:
    case Op::SpinWait:
    case Op::Poll:
    case Op::Try:
    case Op::Return:
    case Op::Deoptimize:
    case Op::Unreachable: {
      Draft draft = with_inputs(&Selector::anywhere);
      if (node->is(Op::Return) && !node->inputs.empty()) hint(draft[0], kRax);
      return finish(draft);
    }
  }
}

}  // namespace ijen::x64

#include "optimizer/x64/emitter.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/bits.h"
#include "base/check.h"
#include "base/options.h"
#include "base/text.h"
#include "codegen/x64/stubs.h"
#include "optimizer/back_end.h"
#include "optimizer/portable.h"
#include "runtime/leaf_routines.h"
#include "runtime/monitor.h"
#include "runtime/site_format.h"

namespace ijen::x64 {
namespace {

using ir::Op;
using ir::Rep;

// A loop is aligned if it goes round at least this often each time it is entered.
constexpr float kLeastAlignedTrips = 4;
// A loop's header is repeated where at least this share of the iterations end, if it is short.
constexpr float kRepeatedShare = 0.2F;
constexpr size_t kMostRepeatedInstructions = 4;

bool is_short_loop_test(const lir::Block& block) {
  return block.source->is_loop_header() && block.instructions.back()->op == Op::Branch &&
         block.instructions.size() <= kMostRepeatedInstructions && !block.has_call;
}

void release_newest_lock(Thread& thread) { release_locks(thread, lock_depth(thread) - 1); }

SiteKind kind_of_call(Op op) {
  if (op == Op::CallRuntime || op == Op::Rebox) return SiteKind::Reexecute;
  return op == Op::CallUnboxed ? SiteKind::AfterUnboxedCall : SiteKind::AfterCall;
}

// What all optimized code shares.
class SharedCode : ScalarAssembler {
 public:
  struct Entries {
    const uint8_t* deoptimize_at_marker;
    const uint8_t* unlock;  // Keeps every register but rax.
  };

  // Null entries if the code space is full, and then no other code fits either.
  static const Entries& entries() {
    static const Entries generated = SharedCode().generate();
    return generated;
  }

 private:
  Entries generate() {
    // The call that replaced the marker returns past it, but the frame's site is at the marker.
    sub(qword[rsp], kMarkerSize);
    jump_code(stubs.saving[static_cast<int>(RuntimeCall::Deoptimize)]);

    size_t unlock = getSize();
    constexpr int kSavedBytes = 8 * lir::kRegisterCount + 8;
    sub(rsp, kSavedBytes);
    for_each_destroyed(
        [&](int reg, const Address& saved) { reg < kXmm0 ? mov(saved, Reg64(reg)) : vmovsd(saved, Xmm(reg - kXmm0)); });
    mov(rdi, r15);
    call_leaf(reinterpret_cast<const void*>(&release_newest_lock));
    for_each_destroyed(
        [&](int reg, const Address& saved) { reg < kXmm0 ? mov(Reg64(reg), saved) : vmovsd(Xmm(reg - kXmm0), saved); });
    add(rsp, kSavedBytes);
    ret();
    const uint8_t* code = install("optimizer stubs");
    return {code, code == nullptr ? nullptr : code + unlock};
  }

  template <class Visit>
  void for_each_destroyed(Visit visit) {
    for (lir::RegisterSet rest = kDestroyedByC; rest != 0; rest &= rest - 1) {
      visit(lir::first_of(rest), qword[rsp + 8 * lir::first_of(rest)]);
    }
  }
};

}  // namespace

Emitter::Emitter(lir::Function& function)
    : function_(function),
      arena_(function.graph.arena),
      metaspace_(function.graph.method.holder->arena()),
      sites_(function),
      frame_size_(align_up(8 * function.slot_count, 16)),
      has_frame_(function.needs_frame || frame_size_ != 0),
      labels_(arena_.make_array<Label>(function.blocks.size())),
      destinations_(arena_.make_array<const ir::Block*>(function.blocks.size())),
      transfers_(arena_),
      slow_paths_(arena_),
      exits_(arena_),
      safepoints_(arena_),
      null_faults_(arena_),
      literals_(arena_) {}

// Splitting critical edges leaves many blocks that turn out to need no moves.
void Emitter::find_destinations() {
  auto is_empty = [&](const lir::Block& block) {
    if (block.source->id == 0 || block.source->is_loop_header()) return false;
    for (const Instruction* instruction : block.instructions) {
      if (!instruction->is_dead && instruction->op != Op::Jump) return false;
    }
    for (const lir::Phi& phi : block.phis) {
      if (function_.values[phi.value].is_stored_at_definition) return false;
    }
    for (const lir::Move& move : block.edge_moves) add_transfer(move);
    bool has_moves = !transfers_.empty();
    transfers_.clear();
    return !has_moves;
  };
  for (size_t id = function_.blocks.size(); id-- > 0;) {
    const ir::Block* block = function_.blocks[id]->source;
    if (is_empty(*function_.blocks[id])) {
      block = block->successors[0];
      if (block->id > id) block = destination(block);
    }
    destinations_[id] = block;
  }
}

// A bare return is no longer than a jump to it, and a loop's test at the end of an iteration saves the jump back.
bool Emitter::is_worth_repeating(const lir::Block& target) const {
  const ir::Block& source = *target.source;
  if (target.instructions.back()->op == Op::Return) return target.instructions.size() == 1;
  if (is_repeating_ || !is_short_loop_test(target) || !source.loop->contains(block_)) return false;
  return block_->frequency >= kRepeatedShare * source.frequency;
}

void Emitter::jump_to(const ir::Block* block) {
  if (destination(block) == next_block_) return;
  const lir::Block& target = function_.block_of(destination(block));
  if (!is_worth_repeating(target)) return jmp(label_of(block));
  const ir::Block* current = std::exchange(block_, target.source);
  bool was_repeating = std::exchange(is_repeating_, true);
  emit_instructions(target);
  is_repeating_ = was_repeating;
  block_ = current;
}

Emitter::SlowPath& Emitter::add_slow_path() {
  slow_paths_.push_back({instruction_});
  return slow_paths_.back();
}

Assembler::Label& Emitter::add_exit(const ir::Node& owner) {
  exits_.push_back({instruction_, &owner});
  return exits_.back().entry;
}

void Emitter::record_safepoint(SiteKind kind, const ir::Block* landing_pad) {
  safepoints_.push_back({instruction_, kind, static_cast<uint32_t>(getSize()), landing_pad});
  marker(0);
}

void Emitter::emit_guard() {
  JumpCondition holds = emit_test();
  jump_if(opposite(holds), add_exit(*instruction_->node));
  if (!options.stress_deoptimization || instruction_->node->assumes_failure) return;
  sub(dword[absolute(guards_until_drill())], 1);
  js(add_exit(*instruction_->node));
  exits_.back().is_drill = true;
}

void Emitter::emit_branch() {
  JumpCondition condition = emit_test();
  const ir::Block* taken = block_->successors[0];
  const ir::Block* other = block_->successors[1];
  if (destination(taken) == next_block_ || (destination(other) != next_block_ && other->frequency > taken->frequency)) {
    std::swap(taken, other);
    condition = opposite(condition);
  }
  jump_if(condition, label_of(taken));
  jump_to(other);
}

void Emitter::emit_jump_table() {
  Label table;
  Reg64 entry_end = temporary(0), distance = temporary(1);
  load_address(entry_end, table);
  lea(entry_end, ptr[entry_end + Reg64(operand(0).reg) * 4 + 4]);
  movsxd(distance, dword[entry_end - 4]);
  add(entry_end, distance);
  jmp(entry_end);
  align_code(4);
  L(table);
  for (uint16_t successor : *instruction_->node->table) displacement_to(label_of(block_->successors[successor]));
}

void Emitter::emit_return() {
  if (!instruction_->operands.empty()) copy(kRax, operand(0), instruction_->operand_rep);
  if (has_frame_) frame_size_ == 0 ? pop(rbp) : leave();
  ret();
}

void Emitter::emit_allocation() {
  SlowPath& slow = add_slow_path();
  Reg64 result(instruction_->output_register), words = temporary(0);
  if (size_t bytes = instruction_->node->stack_bytes) {
    allocate_on_stack(result, bytes, words, slow.entry);
    clear(object_field(result, 0), bytes);
    bool is_array = instruction_->op == Op::NewArray;
    mov(dword[object_field(result, 0)], is_array ? immediate(operand(0)) : low_address(instruction_->node->klass));
    if (is_array) mov(dword[object_field(result, kLengthOffset)], immediate(operand(1)));
    return L(slow.resume);
  }
  if (instruction_->op == Op::New) {
    const ir::Node& node = *instruction_->node;
    if (node.group == 0) {
      allocate_instance(result, *node.klass, words, slow.entry);
    } else {
      allocate_words(result, std::bit_width(node.group) - 1, words, slow.entry);
      mov(dword[object_field(result, 0)], low_address(node.klass));
    }
    return L(slow.resume);
  }
  const Operand& length = operand(1);
  int shift = size_shift(instruction_->node->access.kind);
  if (length.is_constant()) {
    mov(words, (kElementsOffset + (uint64_t{immediate(length)} << shift) + 7) / 8);
  } else {
    lea(words, ptr[Reg64(length.reg) * (1 << shift) + kElementsOffset + 7]);
    shr(words, 3);
  }
  allocate_words(result, words, slow.entry);
  for (size_t i = 0; i < 2; ++i) {
    Address word = dword[object_field(result, i * kLengthOffset)];
    operand(i).is_constant() ? mov(word, immediate(operand(i))) : mov(word, Reg32(operand(i).reg));
  }
  L(slow.resume);
}

void Emitter::emit_group_member() {
  Reg64 result(instruction_->output_register);
  lea(result.cvt32(), ptr[Reg64(operand(0).reg) + instruction_->node->access.offset / 8]);
  mov(dword[object_field(result, 0)], immediate(operand(1)));
  if (immediate(operand(2)) != 0) mov(dword[object_field(result, kLengthOffset)], immediate(operand(2)));
}

void Emitter::call_c(const void* function) {
  ir::Portability* portability = function_.graph.portability;
  if (portability == nullptr) return call_leaf(function);
  int64_t offset = offset_in_library(function);
  if (offset < 0) portability->refuse();
  mov(eax, static_cast<uint32_t>(offset));
  add(rax, qword[RegExp(lasting::kLibraryBase)]);
  call(rax);
}

void Emitter::emit_call() {
  const ir::Node& node = *instruction_->node;
  ArgumentCursor cursor(node);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    auto [reg, slot] = cursor.next(node.input(i)->rep);
    Place to = reg != lir::kNoRegister ? Place::of(reg) : Place{Place::Where::Argument, slot};
    transfers_.push_back({to, place_of(operand(i)), node.input(i)->rep});
  }
  transfer_all_at_once();

  if (node.is(Op::ArrayCopy)) {
    auto choose = is_modern ? leaf::copy_routine : leaf::plain_copy_routine;
    return call_c(reinterpret_cast<const void*>(choose(node.access.kind, node.access.needs_barrier)));
  }
  if (cursor.is_c()) {
    call_c(node.leaf->function);
    if (node.rep == Rep::Int || node.rep == Rep::Ref) mov(eax, eax);
    return;
  }
  if (node.is(Op::CallRuntime)) {
    call_runtime(node.runtime_call);
  } else {
    if (node.is(Op::CallVirtual)) {
      load_class(rax, kArgumentRegisters[0]);
      select_method(*node.method);
    } else if (calls_through_pool(node)) {
      mov(ebx, dword[RegExp(node.access.offset)]);
    } else if (!node.is(Op::CallUnboxed)) {
      mov(ebx, low_address(node.method));
    }
    call(qword[rbx + offsetof(Method, entry)]);
  }
  bool is_tried = block_->terminator()->is(Op::Try) && block_->nodes[block_->nodes.size() - 2] == &node;
  record_safepoint(kind_of_call(node.op), is_tried ? block_->successors[1] : nullptr);
}

void Emitter::emit_operation() {
  const Instruction& instruction = *instruction_;
  bool is_floating = ir::is_floating(instruction.rep);
  switch (instruction.op) {
    case Op::Boxed:
    case Op::Existing:
    case Op::Checkpoint:
    case Op::Virtual:
    case Op::Phi:
    case Op::Parameter:
    case Op::Catch:
    case Op::KeepAlive: return;
    case Op::Constant: return load_constant(instruction.output_register, *instruction.node, Flags::Free);
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Min:
    case Op::Max:
    case Op::And:
    case Op::Or:
    case Op::Xor: return is_floating ? emit_floating_arithmetic() : emit_integer_arithmetic();
    case Op::Div:
    case Op::Rem:
    case Op::MulHigh: return is_floating ? emit_floating_arithmetic() : emit_wide_arithmetic();
    case Op::Shl:
    case Op::Shr:
    case Op::Ushr:
    case Op::RotateLeft: return emit_shift();
    case Op::Neg:
    case Op::Abs:
    case Op::ReverseBytes:
    case Op::BitCount:
    case Op::LeadingZeros:
    case Op::TrailingZeros:
    case Op::ZeroExtend:
    case Op::Narrow:
    case Op::Sqrt:
    case Op::Floor:
    case Op::Ceil:
    case Op::Rint: return is_floating ? emit_floating_unary() : emit_unary();
    case Op::Fma: return emit_fused_multiply_add();
    case Op::Convert: return emit_conversion();
    case Op::Bits: return copy(instruction.output_register, operand(0), instruction.rep);
    case Op::Compare: return emit_three_way_comparison();
    case Op::Select: return emit_choice();
    case Op::ThreadPointer: return mov(output(), r15);
    case Op::ClassOf:
    case Op::ArrayLength:
    case Op::Load: return emit_load();
    case Op::Store: return emit_store();
    case Op::CompareExchange:
    case Op::Exchange:
    case Op::FetchAdd: return emit_atomic();
    case Op::Broadcast:
    case Op::LaneIndexes:
    case Op::Lanewise:
    case Op::Reduce:
    case Op::VectorLoad:
    case Op::VectorStore:
    case Op::VectorsDone: return emit_vector_operation();
    case Op::Fence: return instruction.node->is_full ? store_load_fence() : void();
    case Op::SpinWait: return pause();
    case Op::New:
    case Op::NewArray: return emit_allocation();
    case Op::NewAfter: return emit_group_member();
    case Op::Release: return release_from_stack(Reg64(operand(0).reg), instruction.node->stack_bytes, temporary(0));
    case Op::MonitorEnter:
    case Op::MonitorExit:
    case Op::StackCheck:
    case Op::Poll: {
      SlowPath& slow = add_slow_path();
      if (instruction.op == Op::MonitorEnter) {
        lock_object(Reg64(operand(0).reg), temporary(0), temporary(1), slow.entry);
      } else if (instruction.op == Op::MonitorExit) {
        unlock_object(Reg64(operand(0).reg), temporary(0), temporary(1), slow.entry);
      } else {
        poll(slow.entry);
        if (function_.graph.portability != nullptr) {
          dec(dword[thread_field(offsetof(Thread, saved_code_ticks))]);
          js(slow.entry);
        }
      }
      return L(slow.resume);
    }
    case Op::Guard: return emit_guard();
    case Op::ArrayCopy:
    case Op::Call:
    case Op::CallVirtual:
    case Op::CallUnboxed:
    case Op::Rebox:
    case Op::CallRuntime:
    case Op::CallLeaf:
    case Op::CallPure: return emit_call();
    case Op::Jump:
      for (const lir::Move& move : function_.block_of(block_).edge_moves) add_transfer(move);
      transfer_all_at_once();
      return jump_to(block_->successors[0]);
    case Op::Try: return jump_to(block_->successors[0]);
    case Op::Branch: return emit_branch();
    case Op::JumpTable: return emit_jump_table();
    case Op::Return: return emit_return();
    case Op::Deoptimize: return jmp(add_exit(*instruction.node));
    case Op::Unreachable: return int3();
  }
}

void Emitter::emit_block(const lir::Block& block) {
  // The layout may have turned a loop, so that another block than its header comes first.
  const ir::Loop* loop = block.source->loop;
  bool is_first = loop != nullptr && loop->is_innermost && block_ != nullptr && !loop->contains(block_) &&
                  block.frequency() >= std::max(1.0F, kLeastAlignedTrips * loop->preheader()->frequency);
  // A test that comes first is repeated at the end, and then the loop goes round to the block after it.
  if (std::exchange(follows_loop_test_, is_first && is_short_loop_test(block))) {
    align_code(32);
  } else if (is_first && !follows_loop_test_) {
    align_code(getSize() % 32 > 16 ? 32 : 16);
  }
  block_ = block.source;
  L(labels_[block_->id]);
  emit_instructions(block);
}

// An interrupt finds the thread just past the instruction that held it up. So within a block, the first byte of an
// instruction counts for the one before.
void Emitter::note_position(bool follows_another) {
  if (observer == nullptr || instruction_->node == nullptr || !instruction_->node->origin) return;
  ArenaVector<CodePosition>& positions = function_.graph.positions;
  CodePosition next{static_cast<uint32_t>(getSize()) + follows_another,
                    std::bit_cast<uint32_t>(instruction_->node->origin)};
  while (!positions.empty() && positions.back().offset >= next.offset) positions.pop_back();
  if (positions.empty() || positions.back().position != next.position) positions.push_back(next);
}

void Emitter::emit_instructions(const lir::Block& block) {
  size_t start = getSize();
  for (const lir::Phi& phi : block.phis) store_at_definition(phi.value, phi.reg);
  for (const Instruction* instruction : block.instructions) {
    if (instruction->is_dead) continue;
    instruction_ = instruction;
    note_position(getSize() != start);
    for (const lir::Move& move : instruction->moves_before) {
      if (add_transfer(move)) transfer(transfers_.pop_back());
    }
    emit_operation();
    if (instruction->output != lir::kNoValue) store_at_definition(instruction->output, instruction->output_register);
  }
}

void Emitter::emit_slow_path(SlowPath& path) {
  instruction_ = path.instruction;
  note_position(false);
  L(path.entry);
  if (instruction_->op == Op::MonitorExit) {
    call_code(SharedCode::entries().unlock);
    return jmp(path.resume);
  }
  for (size_t i = 0; i < instruction_->operands.size(); ++i) {
    transfer({{Place::Where::Argument, static_cast<int>(i)}, place_of(operand(i)), Rep::Int});
  }
  bool on_stack = instruction_->node->stack_bytes != 0;
  switch (instruction_->op) {
    case Op::New:
      mov(qword[thread_argument(0)], low_address(instruction_->node->klass));
      if (uint32_t group = instruction_->node->group) {
        mov(dword[thread_argument(1)], group);
        call_runtime_saving(RuntimeCall::NewGroup);
      } else {
        call_runtime_saving(on_stack ? RuntimeCall::NewOnStack : RuntimeCall::NewInstance);
      }
      break;
    case Op::NewArray: call_runtime_saving(on_stack ? RuntimeCall::NewOnStack : RuntimeCall::NewArray); break;
    case Op::MonitorEnter: call_runtime_saving(RuntimeCall::MonitorEnter); break;
    case Op::StackCheck: call_runtime_saving(RuntimeCall::Poll); break;
    default: call_runtime_saving(RuntimeCall::LoopPoll);
  }
  record_safepoint(SiteKind::SlowPath);
  if (instruction_->output != lir::kNoValue) mov(output(), dword[thread_argument(0)]);
  jmp(path.resume);
}

// An exit is one call, and its site is found from the return address.
void Emitter::emit_exits() {
  lir::SiteTable::Description previous;
  uint32_t previous_offset = 0;
  for (Exit& exit : exits_) {
    lir::SiteTable::Description description = sites_.describe(*exit.instruction, *exit.owner);
    if (exit.is_drill) description.surprise = site_format::kDrill;
    if (description != previous) {
      previous = description;
      previous_offset = getSize();
      if (!has_frame_) {
        push(rbp);
        mov(rbp, rsp);
      }
      call_runtime_saving(RuntimeCall::Deoptimize);
      sites_.add_guard(description, getSize());
    }
    bind(exit.entry, previous_offset);
    if (exit.owner == exit.instruction->null_check) null_faults_.push_back({exit.fault_offset, previous_offset});
  }
  // The walker reads a marker's worth of bytes after the last call.
  for (int i = 0; i < kMarkerSize; ++i) int3();
}

OptimizedCode* Emitter::finish() {
  OptimizedCode& code = *metaspace_.make<OptimizedCode>();
  code.method = &function_.graph.method;
  code.osr_bci = function_.graph.osr_bci;
  code.size = getSize();
  code.frame_size = frame_size_;
  code.deoptimization_entry = SharedCode::entries().deoptimize_at_marker;
  std::span<NullFault> faults = metaspace_.make_array<NullFault>(null_faults_.size());
  for (size_t i = 0; i < faults.size(); ++i) faults[i] = null_faults_[i];
  code.null_faults = faults;
  sites_.finish(code);
  for (size_t i = 0; i < safepoints_.size(); ++i) {
    rewrite(safepoints_[i].return_offset + kMarkerSize - 4, low_address(&code.sites[i]), 4);
  }

  std::string name;
  if (options.perf_map || !options.print_code.empty()) {
    name = concat(code.method->qualified_name(), code.osr_bci == kEntryBci ? "" : concat(" @", code.osr_bci),
                  " [optimized]");
  }
  code.start = install(name);
  if (function_.graph.portability != nullptr) function_.graph.portability->code_references = code_references();
  if (code.start == nullptr) return nullptr;
  if (!options.print_code.empty() && name.find(options.print_code) != std::string::npos) print_machine_code(code, name);
  return &code;
}

OptimizedCode* Emitter::run() {
  if (SharedCode::entries().unlock == nullptr) return nullptr;
  find_destinations();
  if (has_frame_) {
    push(rbp);
    mov(rbp, rsp);
    if (frame_size_ != 0) sub(rsp, frame_size_);
  }
  ArenaVector<const ir::Block*> order(arena_);
  for (const ir::Block* block : function_.graph.layout) {
    if (destination(block) == block) order.push_back(block);
  }
  for (size_t i = 0; i < order.size(); ++i) {
    next_block_ = i + 1 < order.size() ? order[i + 1] : nullptr;
    emit_block(function_.block_of(order[i]));
  }
  for (SlowPath& path : slow_paths_) emit_slow_path(path);
  for (const Safepoint& safepoint : safepoints_) {
    uint32_t landing_pad = safepoint.landing_pad == nullptr ? 0 : label_of(safepoint.landing_pad).offset();
    sites_.add_safepoint(*safepoint.instruction, safepoint.kind, safepoint.return_offset, landing_pad);
  }
  emit_exits();
  return finish();
}

OptimizedCode* emit_code(lir::Function& function) { return Emitter(function).run(); }

}  // namespace ijen::x64

void ijen::prepare_back_end() { x64::SharedCode::entries(); }

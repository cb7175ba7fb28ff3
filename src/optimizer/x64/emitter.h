#pragma once

#include "codegen/x64/scalar_assembler.h"
#include "optimizer/lir/site_table.h"
#include "optimizer/x64/target.h"

namespace ijen::x64 {

// Writes the machine code of allocated instructions: the blocks, then the slow paths, then the exits of the guards.
//
// emitter.cpp has the frame, control flow, calls and sites; emit_moves.cpp operands and moves; emit_operations.cpp
// arithmetic, tests and memory; emit_vectors.cpp the same for vectors.
class Emitter : ScalarAssembler {
 public:
  explicit Emitter(lir::Function& function);
  OptimizedCode* run();

 private:
  using Instruction = lir::Instruction;
  using Operand = lir::Operand;
  using Reg = Xbyak::Reg;
  using Reg32e = Xbyak::Reg32e;

  // Either end of a move.
  struct Place {
    enum class Where : uint8_t { Register, Slot, Argument, Constant };

    Where where;
    int index = 0;
    const ir::Node* constant = nullptr;

    static Place of(lir::Register reg) { return {Where::Register, reg}; }
    bool is_register() const { return where == Where::Register; }
    bool is_general() const { return is_register() && index < kXmm0; }
    bool operator==(const Place&) const = default;
  };
  struct Transfer {
    Place to, from;
    ir::Rep rep;
  };
  // What an instruction takes as "register or memory".
  struct RegisterOrMemory {
    Reg reg;
    Address memory = Address(0, false, RegExp());

    operator const Xbyak::Operand&() const { return reg.isNone() ? static_cast<const Xbyak::Operand&>(memory) : reg; }
  };
  struct SlowPath {
    const Instruction* instruction;
    Label entry, resume;
  };
  struct Exit {
    const Instruction* instruction;
    const ir::Node* owner;
    Label entry;
    uint32_t fault_offset;  // Of a null check.
    bool is_drill;
  };
  struct Safepoint {
    const Instruction* instruction;
    SiteKind kind;
    uint32_t return_offset;
    const ir::Block* landing_pad;
  };
  enum class Flags : uint8_t { Free, Keep };

  static uint8_t rounding_mode(ir::Op op) {
    constexpr uint8_t kQuietly = 8;
    return kQuietly | (op == ir::Op::Floor ? 1 : op == ir::Op::Ceil ? 2 : 0);
  }
  static int bits_of(ir::Rep rep) { return ir::slots_of(rep) == 2 ? 64 : 32; }
  static Reg32e general(lir::Register reg, int bits = 64) { return Reg32e(reg, bits); }
  static Xmm floating(lir::Register reg) { return Xmm(reg - kXmm0); }
  static bool is_immediate(const Operand& operand) {
    return operand.is_constant() && fits_immediate(*operand.constant);
  }
  static uint32_t immediate(const Operand& operand) { return static_cast<uint32_t>(operand.constant->bits); }
  const Operand& operand(size_t index) const { return instruction_->operands[index]; }
  Reg32e output() const { return general(instruction_->output_register, bits_of(instruction_->rep)); }
  Reg64 temporary(int index) const { return Reg64(instruction_->temporaries[index]); }

  // Operands and moves.
  Place slot_of(lir::ValueId value) const { return {Place::Where::Slot, function_.values[value].slot}; }
  Place place_of(const Operand& source) const;
  RegExp literal(uint64_t bits);
  RegExp location(const Place& place);
  RegExp address() const;
  RegExp access();
  RegisterOrMemory source(const Operand& from, int bits);
  void load_constant(lir::Register to, const ir::Node& constant, Flags flags);
  void transfer_vector(const Place& to, const Place& from);
  void transfer(const Transfer& move, Flags flags = Flags::Free);
  void copy(lir::Register to, const Operand& from, ir::Rep rep, Flags flags = Flags::Free);
  bool add_transfer(const lir::Move& move);
  void transfer_all_at_once();
  void store_at_definition(lir::ValueId value, lir::Register reg);

  // Operations.
  template <class Source>
  void arithmetic(ir::Op op, const Xbyak::Operand& target, const Source& value);
  void emit_with_immediate(const Operand& a, int32_t b);
  void emit_integer_arithmetic();
  void emit_floating_arithmetic();
  void emit_wide_arithmetic();
  void emit_shift();
  void emit_unary();
  void emit_floating_unary();
  void emit_fused_multiply_add();
  void emit_conversion();
  void emit_three_way_comparison();
  JumpCondition emit_subtype_test();
  JumpCondition emit_floating_test();
  JumpCondition emit_test();
  void emit_choice();
  void emit_load();
  void emit_barrier();
  void emit_store();
  void emit_atomic();

  // Vectors.
  Xmm vector(lir::Register reg, ir::Rep lane) const;
  void emit_on_two_vectors(ir::Op op, ir::Rep lane, const Xmm& result, const Xmm& a, const Xmm& b);
  void emit_lanewise();
  void emit_reduction();
  void emit_vector_store();
  void emit_vector_operation();

  // Control flow.
  const ir::Block* destination(const ir::Block* block) const { return destinations_[block->id]; }
  Label& label_of(const ir::Block* block) { return labels_[destination(block)->id]; }
  void find_destinations();
  bool is_worth_repeating(const lir::Block& target) const;
  void jump_to(const ir::Block* block);
  SlowPath& add_slow_path();
  Label& add_exit(const ir::Node& owner);
  void record_safepoint(SiteKind kind, const ir::Block* landing_pad = nullptr);
  void emit_guard();
  void emit_branch();
  void emit_jump_table();
  void emit_return();
  void emit_allocation();
  void emit_group_member();
  void call_c(const void* function);
  void emit_call();
  void emit_operation();
  void note_position(bool follows_another);
  void emit_instructions(const lir::Block& block);
  void emit_block(const lir::Block& block);
  void emit_slow_path(SlowPath& path);
  void emit_exits();
  OptimizedCode* finish();

  lir::Function& function_;
  Arena& arena_;
  MetaArena& metaspace_;
  lir::SiteTable sites_;
  const uint32_t frame_size_;
  const bool has_frame_;
  std::span<Label> labels_;
  std::span<const ir::Block*> destinations_;  // Where a jump to each block really goes, since empty ones are left out.
  ArenaVector<Transfer> transfers_;
  ArenaVector<SlowPath> slow_paths_;
  ArenaVector<Exit> exits_;
  ArenaVector<Safepoint> safepoints_;
  ArenaVector<NullFault> null_faults_;
  ArenaVector<uint64_t*> literals_;
  const Instruction* instruction_ = nullptr;
  const ir::Block* block_ = nullptr;
  const ir::Block* next_block_ = nullptr;
  bool is_repeating_ = false;
  bool follows_loop_test_ = false;
};

}  // namespace ijen::x64

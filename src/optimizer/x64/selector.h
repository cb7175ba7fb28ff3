#pragma once

#include "optimizer/x64/target.h"

namespace ijen::x64 {

// Turns nodes into instructions, block by block. A node that its only user might absorb (a load as a memory operand, a
// shift in an address) is deferred until that user asks for it, and a null check waits for an access to carry it.
//
// selector.cpp has that machinery, and selection.cpp the choice for each operation.
class Selector {
 public:
  explicit Selector(lir::Function& function);
  void run();

 private:
  using Node = ir::Node;
  using Operand = lir::Operand;

  // An instruction whose operands are being found, which may emit others first.
  struct Draft {
    lir::Instruction& instruction;
    const Node* object = nullptr;  // If that is null, the instruction's access faults.

    lir::Instruction* operator->() const { return &instruction; }
    Operand& operator[](size_t index) const { return instruction.operands[index]; }
  };

  enum class Progress : uint8_t { Plain, Deferrable, Deferred, Absorbed };
  struct NodeInfo {
    Progress progress = Progress::Plain;
    bool is_operand = false;  // Of a node, and not just in frame states.
    uint32_t position = 0;
    lir::ValueId pointer = lir::kNoValue;  // A reference's address, for as long as `pointer_era` lasts.
    uint32_t pointer_era = 0;
  };

  lir::ValueId new_value(ir::Rep rep);
  lir::ValueId value_of(const Node* node);
  bool is_deferred(const Node* node, ir::Op op) const {
    return node->is(op) && info_[node->id].progress == Progress::Deferred;
  }
  bool is_deferred_access(const Node* node) const {
    return is_deferred(node, ir::Op::Load) || is_deferred(node, ir::Op::ArrayLength);
  }
  void absorb(const Node* node) { info_[node->id].progress = Progress::Absorbed; }
  void hint(const Operand& operand, lir::Register reg);
  void flows_into(const Operand& operand, lir::ValueId value);

  Operand in_register(const Node* node);
  Operand anywhere(const Node* node);
  Operand register_or_immediate(const Node* node);
  bool is_memory_candidate(const Node* node) const;
  Operand anywhere_or_memory(Draft& draft, const Node* node);
  Operand memory(Draft& draft, const Node* access);
  int8_t add_operand(Draft& draft, Operand operand);
  lir::ValueId load_constant(const Node* constant, lir::Block& block);
  lir::ValueId pointer_to(const Node* object);
  static void make_late(Draft& draft, size_t index);

  lir::Instruction& new_instruction(ir::Op op, ir::Rep rep, size_t operand_count);
  Draft begin(const Node* node, size_t operand_count);
  void finish(Draft& draft);
  void define(Draft& draft, uint8_t reusable_operands = 0);
  void settle_deferred();
  void settle_null_check();
  void find_deferrable(const ir::Block& block);
  void select_block(const ir::Block& block);
  void visit(const Node* node);

  void select(const Node* node);
  void select_parameters();
  void select_arithmetic(const Node* node);
  bool select_special_arithmetic(const Node* node);
  void select_wide_arithmetic(const Node* node);
  void select_shift(const Node* node);
  void select_unary(const Node* node);
  void select_test(Draft& draft, const Node* node);
  bool select_extreme(const Node* node);
  void select_choice(const Node* node);
  bool select_update(const Node* node);
  void select_store(const Node* node);
  void select_atomic(const Node* node);
  void select_call(const Node* node);
  void select_jump(const Node* node);
  void move_bits(lir::ValueId from, const Node* to);

  lir::Function& function_;
  ir::Graph& graph_;
  Arena& arena_;
  std::span<NodeInfo> info_;
  std::span<bool> loop_has_calls_;  // By the id of the header.
  ArenaVector<const Node*> deferred_;
  lir::Block* block_ = nullptr;
  const Node* null_check_ = nullptr;  // Not emitted yet.
  uint32_t era_ = 0;                  // Changes with each block and each call.
  bool calls_java_ = false;
};

}  // namespace ijen::x64

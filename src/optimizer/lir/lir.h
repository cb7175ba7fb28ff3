#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "base/arena.h"
#include "optimizer/ir.h"

// [DESIGN] The back end
// Selection turns the graph into instructions that say only what the register allocator needs: which values they read
// and where those may be, what they define and what they destroy. Each is a short machine sequence, which the emitter
// picks once registers are known. The code stays in SSA form throughout. Constants are not values: they are immediates,
// or are made again just before each use, so they never compete for registers.
namespace ijen::lir {

using ValueId = uint32_t;
constexpr ValueId kNoValue = 0;

// General registers come first, then floating-point ones.
using Register = int8_t;
using RegisterSet = uint32_t;
constexpr int kRegisterCount = 32;
constexpr Register kNoRegister = -1;

constexpr RegisterSet set_of(int reg) { return RegisterSet{1} << reg; }
constexpr Register first_of(RegisterSet set) { return static_cast<Register>(std::countr_zero(set)); }

constexpr bool is_in_floating_register(ir::Rep rep) { return ir::is_floating(rep) || rep == ir::Rep::Vector; }
constexpr int kSlotsForVector = 4;

struct RegisterFile {
  RegisterSet general, floating;  // Those that the allocator may use.
  RegisterSet often_destroyed;    // Best left to short-lived values.

  RegisterSet class_of(ir::Rep rep) const { return is_in_floating_register(rep) ? floating : general; }
};

struct Value {
  ir::Rep rep = ir::Rep::None;
  bool is_pointer = false;  // A Long that is an object's address, which the collector must update.
  // It would save a move to be in this register, or in that of the value that it flows into.
  Register hint = kNoRegister;
  ValueId flows_into = kNoValue;
  float hint_frequency = -1;

  // From liveness: the positions between which it may need its stack slot.
  uint32_t first_position = UINT32_MAX, last_position = 0;

  // From allocation. A value is stored either once, where it is defined, or on each path where it loses its register.
  bool is_stored_at_definition = false;
  int32_t slot = -1;

  bool is_reference() const { return rep == ir::Rep::Ref || is_pointer; }
};

struct Operand {
  enum class Form : uint8_t {
    InRegister,
    Anywhere,  // In a register or in its stack slot.
    Constant,
    Memory,  // At the instruction's address.
  };

  Form form = Form::InRegister;
  bool is_late = false;        // Still needed after the output is written.
  Register reg = kNoRegister;  // From allocation; none means the stack slot.
  ValueId value = kNoValue;
  float weight_after = 0;  // From liveness.
  const ir::Node* constant = nullptr;

  bool is_constant() const { return form == Form::Constant; }
  bool is_memory() const { return form == Form::Memory; }
};

// base + (index << shift) + displacement. Base and index are positions among the operands.
struct Address {
  static constexpr int8_t kNone = -1, kThread = -2;

  int8_t base = kNone, index = kNone;
  uint8_t shift = 0;
  Kind kind = Kind::Void;
  int32_t displacement = 0;
};

// Each end is a register, or else the stack slot of its value.
struct Move {
  ValueId from_value, to_value;
  Register from, to;
  const ir::Node* constant = nullptr;  // In place of the source.

  bool is_spill() const { return from_value == to_value && to == kNoRegister; }
};

// A live value that is in no register is in its stack slot; one that is in a register may be in both.
struct RegisterState {
  ValueId values[kRegisterCount] = {};
  RegisterSet occupied = 0;
  RegisterSet dirty = 0;  // Their values are not in their slots.

  Register find(ValueId value) const {
    for (RegisterSet rest = occupied; rest != 0; rest &= rest - 1) {
      if (values[first_of(rest)] == value) return first_of(rest);
    }
    return kNoRegister;
  }
};

struct Instruction {
  static constexpr int kMaxTemporaries = 2;

  ir::Op op;
  ir::Rep rep;
  uint8_t variant = 0;                  // The target's own.
  ir::Rep operand_rep = ir::Rep::None;  // Of the first operand.
  ir::Condition condition = ir::Condition::Equal;
  const ir::Node* node = nullptr;
  std::span<Operand> operands;
  Address address;
  const ir::Node* null_check = nullptr;  // A Guard that fails if the access to `address` faults.

  ValueId output = kNoValue;
  Register output_register = kNoRegister;  // Selection may fix it to a register that is free or destroyed.
  uint8_t reusable_operands = 0;           // A bit for each whose register would suit the output best.
  uint8_t temporary_count = 0;             // General registers, distinct from everything else.
  Register temporaries[kMaxTemporaries] = {};
  RegisterSet destroyed = 0;
  bool is_call = false;             // Its operands are read before any register is destroyed.
  bool is_removable = false;        // If nothing uses the output.
  bool exits_before_write = false;  // So the output may take the register of a value that only its states need.

  // From liveness.
  bool is_dead = false;
  bool is_output_unused = false;
  float output_weight = 0;
  uint32_t late_deaths = 0;
  std::span<ValueId> deaths;      // The values that end here, the late ones first.
  std::span<ValueId> references;  // Of a safepoint: those that live across it.

  // From allocation.
  std::span<Move> moves_before;             // In order.
  const RegisterState* snapshot = nullptr;  // If it has states: where their values are.

  // The state of its own exit or safepoint.
  ir::FrameState* state() const { return node != nullptr && node->op == op ? node->state : nullptr; }
  bool is_safepoint() const { return state() != nullptr && node->has(ir::effect::kSafepoint); }
};

// `weight` is the chance that the value is read before a call destroys its register, less the further away that is.
struct LiveValue {
  ValueId value;
  float weight;
};
constexpr double kWeightDecay = 0.985;  // For each instruction.

struct Phi {
  ValueId value;
  float weight = 0;
  Register reg = kNoRegister;
};

struct Block {
  explicit Block(Arena& arena) : instructions(arena) {}

  const ir::Block* source = nullptr;
  std::span<Phi> phis;
  // The last is the terminator. A Jump's operands are the inputs of its successor's phis.
  ArenaVector<Instruction*> instructions;

  // From liveness.
  std::span<LiveValue> live_in;  // Without the phis.
  uint32_t first_position = 0, last_position = 0;
  uint32_t general_pressure = 0, floating_pressure = 0;
  bool has_call = false;
  RegisterSet destroyed = 0;  // By its other instructions.

  // From allocation: what its Jump does, all at once.
  std::span<Move> edge_moves;

  float frequency() const { return source->frequency; }
};

struct Function {
  Function(ir::Graph& source, const RegisterFile& file) : graph(source), registers(file), values(source.arena) {}

  ir::Graph& graph;
  const RegisterFile& registers;
  std::span<Block*> blocks;  // As Graph::blocks.
  ArenaVector<Value> values;
  std::span<ValueId> value_of_node;  // None for a constant or a Virtual.
  // By node id: an Add of a constant that only deoptimization needs. Its value is that of its first input.
  std::span<bool> is_summed_late;
  bool needs_frame = false;  // Even if nothing is spilled.
  int slot_count = 0;

  Block& block_of(const ir::Block* block) const { return *blocks[block->id]; }
};

void analyze_liveness(Function& function);
void allocate_registers(Function& function);

}  // namespace ijen::lir

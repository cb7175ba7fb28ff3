// [DESIGN] Register allocation
// One linear scan over the blocks that carries the contents of the registers with it (second-chance binpacking). A
// value keeps its register until something worth more needs it, and gets another at its next use, so live ranges are
// split exactly where the pressure is. Three rules keep the cost off hot paths, which matters since every call
// destroys every register:
//   - A merge starts from its most frequent predecessor, and the other edges adapt. So the reloads after a rare call
//     are on the rare path.
//   - A loop starts with the values that it will use in registers, and with the others stored before it.
//   - A value is stored either wherever it loses its register or once at its definition, whichever runs less often.
// We chose this over interval-based linear scan because it needs no intervals, takes frequencies at face value, and
// knows where everything is at each safepoint as it passes.

#include <algorithm>

#include "base/check.h"
#include "optimizer/lir/lir.h"

namespace ijen::lir {
namespace {

// A value that an instruction could read from its slot is loaded anyway if it is this likely to be read again.
constexpr float kWorthLoading = 0.4F;
// Below this weight, a value is as good as unused.
constexpr float kNegligible = 0.02F;
// What keeping a dirty value is worth besides its weight: it may die before it has to be stored.
constexpr float kStoreWeight = 0.15F;
constexpr int kHintDepth = 4;
constexpr int kMostLoopTemporaries = 4;

class Allocator {
 public:
  explicit Allocator(Function& function)
      : function_(function),
        file_(function.registers),
        arena_(function.graph.arena),
        entries_(arena_.make_array<Entry>(function.values.size())),
        starts_(arena_.make_array<const RegisterState*>(function.blocks.size())),
        ends_(arena_.make_array<const RegisterState*>(function.blocks.size())),
        moves_(arena_),
        candidates_(arena_) {}

  void run();

 private:
  struct Entry {
    double key = 0;  // Its weight times the scale_ at which that was known.
    const Block* live_into = nullptr;
    float spill_frequency = 0;
    float definition_frequency = -1;  // Negative unless it is defined in a register.
    Register reg = kNoRegister;
    Register home = kNoRegister;  // Where it was first, or where its loop expects it.
    bool needs_slot = false;
  };
  struct Candidate {
    ValueId value;
    float weight;
    Register from;  // Where the incoming edge has it.
    Phi* phi;
  };

  RegisterSet class_of(ValueId value) const { return file_.class_of(function_.values[value].rep); }
  void assign(ValueId value, Register reg, bool dirty);
  void release(Register reg);
  void release_all();
  void note_spill(ValueId value, Register reg, float frequency);
  void evict(Register reg);
  Register hinted(ValueId value, RegisterSet free) const;
  Register any_of(RegisterSet free) const;
  Register choose(ValueId value, RegisterSet free) const;
  RegisterSet make_room(RegisterSet allowed);
  void vacate(RegisterSet destroyed, RegisterSet pinned);

  RegisterSet place_operands(Instruction& instruction);
  void place_output(Instruction& instruction, RegisterSet pinned);
  void allocate(Instruction& instruction);

  void mark_live_in(const Block& block);
  void inherit(const Block& block, const RegisterState& from);
  void define_phi(const Block& block, Phi& phi, Register reg);
  void start_merge(Block& block);
  void start_loop(Block& block);
  void resolve_edge(Block& from, const Block& to);
  void allocate(Block& block);
  void assign_slots();

  Function& function_;
  const RegisterFile& file_;
  Arena& arena_;
  std::span<Entry> entries_;
  std::span<const RegisterState*> starts_, ends_;
  ArenaVector<Move> moves_;
  ArenaVector<Candidate> candidates_;
  RegisterState state_;
  RegisterSet loop_registers_ = 0;  // Those that the back edge must fill.
  float frequency_ = 0;
  double scale_ = 1;
};

void Allocator::assign(ValueId value, Register reg, bool dirty) {
  state_.values[reg] = value;
  state_.occupied |= set_of(reg);
  if (dirty) state_.dirty |= set_of(reg);
  entries_[value].reg = reg;
  if (entries_[value].home == kNoRegister) entries_[value].home = reg;
}

void Allocator::release(Register reg) {
  if (reg == kNoRegister) return;
  entries_[state_.values[reg]].reg = kNoRegister;
  state_.values[reg] = kNoValue;
  state_.occupied &= ~set_of(reg);
  state_.dirty &= ~set_of(reg);
}

void Allocator::release_all() {
  while (state_.occupied != 0) release(first_of(state_.occupied));
}

void Allocator::note_spill(ValueId value, Register reg, float frequency) {
  moves_.push_back({value, value, reg, kNoRegister});
  entries_[value].spill_frequency += frequency;
  entries_[value].needs_slot = true;
}

void Allocator::evict(Register reg) {
  if ((state_.dirty & set_of(reg)) != 0) note_spill(state_.values[reg], reg, frequency_);
  release(reg);
}

Register Allocator::hinted(ValueId value, RegisterSet free) const {
  auto is_free = [&](Register reg) { return reg != kNoRegister && (free & set_of(reg)) != 0; };
  for (int depth = 0; depth < kHintDepth && value != kNoValue; ++depth) {
    if (is_free(entries_[value].home)) return entries_[value].home;
    if (is_free(function_.values[value].hint)) return function_.values[value].hint;
    value = function_.values[value].flows_into;
  }
  return kNoRegister;
}

Register Allocator::any_of(RegisterSet free) const {
  if ((free & ~loop_registers_) != 0) free &= ~loop_registers_;
  if ((free & ~file_.often_destroyed) != 0) free &= ~file_.often_destroyed;
  return first_of(free);
}

Register Allocator::choose(ValueId value, RegisterSet free) const {
  Register reg = hinted(value, free);
  return reg != kNoRegister ? reg : any_of(free);
}

// The free registers among `allowed`, after evicting the least useful value if there are none.
RegisterSet Allocator::make_room(RegisterSet allowed) {
  IJEN_CHECK(allowed != 0);
  if ((allowed & ~state_.occupied) != 0) return allowed & ~state_.occupied;
  Register victim = first_of(allowed);
  double least = 1e300;
  for (RegisterSet rest = allowed; rest != 0; rest &= rest - 1) {
    Register reg = first_of(rest);
    const Entry& entry = entries_[state_.values[reg]];
    double cost = entry.key;
    // The store can go to the definition, so it costs little if that is outside the loop.
    if ((state_.dirty & set_of(reg)) != 0 && entry.definition_frequency > frequency_ / 2) {
      cost += (entry.key + scale_) * kStoreWeight;
    }
    if (cost < least) {
      least = cost;
      victim = reg;
    }
  }
  evict(victim);
  return set_of(victim);
}

void Allocator::vacate(RegisterSet destroyed, RegisterSet pinned) {
  while ((state_.occupied & destroyed) != 0) {
    Register reg = first_of(state_.occupied & destroyed);
    for (RegisterSet rest = state_.occupied & destroyed; rest != 0; rest &= rest - 1) {
      if (entries_[state_.values[first_of(rest)]].key > entries_[state_.values[reg]].key) reg = first_of(rest);
    }
    ValueId value = state_.values[reg];
    RegisterSet free = class_of(value) & ~(destroyed | pinned | state_.occupied);
    bool dirty = (state_.dirty & set_of(reg)) != 0;
    if (free == 0 || (!dirty && entries_[value].key < kNegligible * scale_)) {
      evict(reg);
      continue;
    }
    Register refuge = choose(value, free);
    moves_.push_back({value, value, reg, refuge});
    release(reg);
    assign(value, refuge, dirty);
  }
}

// Returns the registers that the operands and temporaries took.
RegisterSet Allocator::place_operands(Instruction& instruction) {
  RegisterSet banned = instruction.is_call ? 0 : instruction.destroyed;
  vacate(banned, 0);
  RegisterSet pinned = 0;
  for (const Operand& operand : instruction.operands) {
    if (operand.value != kNoValue && entries_[operand.value].reg != kNoRegister) {
      pinned |= set_of(entries_[operand.value].reg);
    }
  }
  auto load = [&](ValueId value, RegisterSet free) {
    Register reg = choose(value, free);
    moves_.push_back({value, value, kNoRegister, reg});
    assign(value, reg, false);
    pinned |= set_of(reg);
  };
  for (const Operand& operand : instruction.operands) {
    if (operand.form == Operand::Form::InRegister && entries_[operand.value].reg == kNoRegister) {
      load(operand.value, make_room(class_of(operand.value) & ~(banned | pinned)));
    }
  }
  for (int i = 0; i < instruction.temporary_count; ++i) {
    RegisterSet free = make_room(file_.general & ~(banned | pinned));
    instruction.temporaries[i] = first_of(free);
    pinned |= set_of(first_of(free));
  }
  bool may_load = !instruction.is_call && instruction.op != ir::Op::Jump;
  for (Operand& operand : instruction.operands) {
    if (operand.value == kNoValue) continue;
    Entry& entry = entries_[operand.value];
    if (entry.reg == kNoRegister && may_load && operand.weight_after > kWorthLoading) {
      RegisterSet free = class_of(operand.value) & ~(banned | pinned | state_.occupied);
      if (std::popcount(free) > 1) load(operand.value, free);
    }
    operand.reg = entry.reg;
    entry.key = operand.weight_after * scale_;
  }
  return pinned;
}

void Allocator::place_output(Instruction& instruction, RegisterSet pinned) {
  if (instruction.output_register != kNoRegister) return;
  RegisterSet allowed = class_of(instruction.output) & ~instruction.destroyed;
  for (int i = 0; i < instruction.temporary_count; ++i) allowed &= ~set_of(instruction.temporaries[i]);
  RegisterSet reusable = 0;
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    const Operand& operand = instruction.operands[i];
    if (operand.reg == kNoRegister) continue;
    if (operand.is_late) allowed &= ~set_of(operand.reg);
    if (i < 8 && (instruction.reusable_operands >> i & 1) != 0) reusable |= set_of(operand.reg);
  }
  // An operand that lives on keeps its register: states may say that it is there.
  RegisterSet free = make_room(allowed & ~(pinned & state_.occupied));
  Register reg = hinted(instruction.output, free);
  if (reg == kNoRegister) reg = (free & reusable) != 0 ? first_of(free & reusable) : any_of(free);
  instruction.output_register = reg;
}

void Allocator::allocate(Instruction& instruction) {
  moves_.clear();
  RegisterSet pinned = place_operands(instruction);
  bool has_states = instruction.state() != nullptr || instruction.null_check != nullptr;
  if (has_states && instruction.exits_before_write) instruction.snapshot = arena_.make<RegisterState>(state_);
  // The moves on an edge read the inputs of phis from the state in which the block ends.
  if (instruction.op != ir::Op::Jump) {
    for (ValueId value : instruction.deaths.subspan(instruction.late_deaths)) release(entries_[value].reg);
  }
  if (instruction.is_call) vacate(instruction.destroyed, pinned);
  if (instruction.output != kNoValue) place_output(instruction, pinned);
  if (has_states && !instruction.exits_before_write) instruction.snapshot = arena_.make<RegisterState>(state_);
  for (ValueId value : instruction.deaths.first(instruction.late_deaths)) release(entries_[value].reg);
  if (instruction.output != kNoValue && !instruction.is_output_unused) {
    IJEN_CHECK((state_.occupied & set_of(instruction.output_register)) == 0);
    assign(instruction.output, instruction.output_register, true);
    entries_[instruction.output].key = instruction.output_weight * scale_;
    entries_[instruction.output].definition_frequency = frequency_;
  }
  instruction.moves_before = arena_.copy(moves_.span());
}

void Allocator::mark_live_in(const Block& block) {
  for (LiveValue live : block.live_in) {
    entries_[live.value].live_into = &block;
    entries_[live.value].key = live.weight;
  }
}

void Allocator::inherit(const Block& block, const RegisterState& from) {
  for (RegisterSet rest = from.occupied; rest != 0; rest &= rest - 1) {
    Register reg = first_of(rest);
    if (entries_[from.values[reg]].live_into == &block) assign(from.values[reg], reg, (from.dirty & set_of(reg)) != 0);
  }
}

void Allocator::define_phi(const Block& block, Phi& phi, Register reg) {
  Entry& entry = entries_[phi.value];
  phi.reg = reg;
  entry.key = phi.weight;
  if (reg == kNoRegister) {
    entry.needs_slot = true;
  } else {
    entry.home = reg;
    entry.definition_frequency = block.frequency();
    assign(phi.value, reg, true);
  }
}

void Allocator::start_merge(Block& block) {
  const auto& predecessors = block.source->predecessors;
  const ir::Block* main = *std::max_element(predecessors.begin(), predecessors.end(),
                                            [](auto* a, auto* b) { return a->frequency < b->frequency; });
  inherit(block, *ends_[main->id]);

  float total = 0;
  for (const ir::Block* predecessor : predecessors) total += predecessor->frequency;
  for (RegisterSet rest = state_.occupied; rest != 0; rest &= rest - 1) {
    Register reg = first_of(rest);
    ValueId value = state_.values[reg];
    float reloads = 0;
    for (const ir::Block* predecessor : predecessors) {
      if (ends_[predecessor->id]->find(value) == kNoRegister) reloads += predecessor->frequency;
    }
    double worth = entries_[value].key + ((state_.dirty & set_of(reg)) != 0 ? kStoreWeight : 0);
    if (reloads > worth * total) release(reg);
  }

  std::span<const Operand> inputs = function_.block_of(main).instructions.back()->operands;
  for (size_t i = 0; i < block.phis.size(); ++i) {
    Register reg = inputs[i].reg;
    if (reg != kNoRegister && (state_.occupied & set_of(reg)) == 0) define_phi(block, block.phis[i], reg);
  }
  for (Phi& phi : block.phis) {
    if (phi.reg != kNoRegister) continue;
    RegisterSet free = class_of(phi.value) & ~state_.occupied;
    for (RegisterSet rest = class_of(phi.value); free == 0 && rest != 0; rest &= rest - 1) {
      const Entry& holder = entries_[state_.values[first_of(rest)]];
      if (holder.live_into != &block || holder.key >= phi.weight / 2) continue;
      release(first_of(rest));
      free = set_of(first_of(rest));
    }
    define_phi(block, phi, free != 0 && phi.weight > kNegligible ? choose(phi.value, free) : kNoRegister);
  }
}

void Allocator::start_loop(Block& block) {
  const ir::Loop& loop = *block.source->loop;
  float calls = 0;
  int pressure[2] = {};
  RegisterSet destroyed = 0;
  for (uint32_t id = loop.header->id; id <= loop.last->id; ++id) {
    const Block& member = *function_.blocks[id];
    if (member.has_call) calls += member.frequency();
    if (member.frequency() < block.frequency() / 8) continue;
    destroyed |= member.destroyed;
    pressure[0] = std::max<int>(pressure[0], member.general_pressure);
    pressure[1] = std::max<int>(pressure[1], member.floating_pressure);
  }
  calls /= std::max(block.frequency(), 1e-30F);

  const RegisterState& before = *ends_[loop.preheader()->id];
  std::span<const Operand> inputs = function_.block_of(loop.preheader()).instructions.back()->operands;
  candidates_.clear();
  for (size_t i = 0; i < block.phis.size(); ++i) {
    candidates_.push_back({block.phis[i].value, block.phis[i].weight, inputs[i].reg, &block.phis[i]});
  }
  for (LiveValue live : block.live_in) candidates_.push_back({live.value, live.weight, before.find(live.value)});
  // What is left of the pressure is the loop's own temporaries.
  for (const Candidate& candidate : candidates_) --pressure[class_of(candidate.value) == file_.floating];
  auto rank = [](const Candidate& candidate) { return candidate.weight * (candidate.phi != nullptr ? 2 : 1); };
  std::sort(candidates_.begin(), candidates_.end(), [&](auto& a, auto& b) { return rank(a) > rank(b); });

  int room[2] = {std::popcount(file_.general), std::popcount(file_.floating)};
  candidates_.erase_if([&](const Candidate& candidate) {
    int which = class_of(candidate.value) == file_.floating;
    bool is_used = candidate.weight > (candidate.phi != nullptr ? kNegligible : std::max(kNegligible, calls));
    bool is_harmless = (candidate.from != kNoRegister || candidate.phi != nullptr) && calls < kNegligible;
    int reserve = std::max(1, is_used ? std::min(pressure[which], kMostLoopTemporaries) : pressure[which]);
    if ((is_used || is_harmless) && room[which] > reserve) {
      --room[which];
      return false;
    }
    if (candidate.phi != nullptr) define_phi(block, *candidate.phi, kNoRegister);
    return true;
  });

  auto take = [&](const Candidate& candidate, Register reg) {
    if (candidate.phi != nullptr) return define_phi(block, *candidate.phi, reg);
    bool dirty = candidate.from != kNoRegister && (before.dirty & set_of(candidate.from)) != 0;
    entries_[candidate.value].home = reg;
    assign(candidate.value, reg, dirty && calls < kNegligible);
  };
  auto stays = [&](const Candidate& candidate, RegisterSet allowed) {
    return candidate.from != kNoRegister && (allowed & ~state_.occupied & set_of(candidate.from)) != 0;
  };
  candidates_.erase_if([&](const Candidate& candidate) {
    if (!stays(candidate, ~destroyed)) return false;
    take(candidate, candidate.from);
    return true;
  });
  for (const Candidate& candidate : candidates_) {
    RegisterSet free = class_of(candidate.value) & ~state_.occupied;
    if ((free & ~destroyed) != 0) free &= ~destroyed;
    take(candidate, stays(candidate, free) ? candidate.from : choose(candidate.value, free));
  }
}

// The values that are live into `to` must be marked.
void Allocator::resolve_edge(Block& from, const Block& to) {
  const RegisterState& have = *ends_[from.source->id];
  const RegisterState& want = *starts_[to.source->id];
  moves_.clear();
  for (RegisterSet rest = have.dirty; rest != 0; rest &= rest - 1) {
    ValueId value = have.values[first_of(rest)];
    if (entries_[value].live_into != &to) continue;
    Register wanted = want.find(value);
    if (wanted == kNoRegister || (want.dirty & set_of(wanted)) == 0)
      note_spill(value, first_of(rest), from.frequency());
  }
  for (RegisterSet rest = want.occupied; rest != 0; rest &= rest - 1) {
    Register reg = first_of(rest);
    ValueId value = want.values[reg];
    if (entries_[value].live_into == &to && have.values[reg] != value) {
      moves_.push_back({value, value, have.find(value), reg});
    }
  }
  std::span<const Operand> inputs = from.instructions.back()->operands;
  for (size_t i = 0; i < to.phis.size(); ++i) {
    const Phi& phi = to.phis[i];
    if (inputs[i].value == phi.value && phi.reg == kNoRegister) continue;
    moves_.push_back({inputs[i].value, phi.value, inputs[i].reg, phi.reg, inputs[i].constant});
  }
  from.edge_moves = arena_.copy(moves_.span());
}

void Allocator::allocate(Block& block) {
  const ir::Block& source = *block.source;
  release_all();
  mark_live_in(block);
  frequency_ = block.frequency();
  scale_ = 1;
  if (source.is_loop_header()) {
    start_loop(block);
  } else if (source.predecessors.size() > 1) {
    start_merge(block);
  } else if (!source.predecessors.empty()) {
    inherit(block, *ends_[source.predecessors[0]->id]);
  }
  if (source.predecessors.size() > 1) {
    starts_[source.id] = arena_.make<RegisterState>(state_);
    for (const ir::Block* predecessor : source.predecessors) {
      if (predecessor->id < source.id) resolve_edge(function_.block_of(predecessor), block);
    }
  }
  loop_registers_ = source.loop != nullptr ? starts_[source.loop->header->id]->occupied : 0;

  for (Instruction* instruction : block.instructions) {
    if (!instruction->is_dead) allocate(*instruction);
    scale_ *= kWeightDecay;
  }
  ends_[source.id] = arena_.make<RegisterState>(state_);

  if (block.instructions.back()->op != ir::Op::Jump) return;
  const Block& successor = function_.block_of(source.successors[0]);
  if (successor.source->id <= source.id) {
    mark_live_in(successor);
    return resolve_edge(block, successor);
  }
  // The paths that come later aim at the same registers.
  for (size_t i = 0; i < successor.phis.size(); ++i) {
    Register& home = entries_[successor.phis[i].value].home;
    if (home == kNoRegister) home = block.instructions.back()->operands[i].reg;
  }
}

// Values whose lifetimes do not overlap share a slot.
void Allocator::assign_slots() {
  ArenaVector<Value*> spilled(arena_);
  for (ValueId id = 0; id < entries_.size(); ++id) {
    const Entry& entry = entries_[id];
    if (!entry.needs_slot) continue;
    Value& value = function_.values[id];
    value.is_stored_at_definition =
        entry.definition_frequency >= 0 && entry.definition_frequency <= entry.spill_frequency * 1.05F;
    spilled.push_back(&value);
  }
  std::sort(spilled.begin(), spilled.end(), [](auto* a, auto* b) { return a->first_position < b->first_position; });
  ArenaVector<uint32_t> busy_until(arena_);
  for (Value* value : spilled) {
    if (value->rep == ir::Rep::Vector) {
      // Rare enough to get slots of its own. They count downward, so the last has the lowest address.
      busy_until.resize(busy_until.size() + kSlotsForVector, UINT32_MAX);
      value->slot = static_cast<int32_t>(busy_until.size() - 1);
      continue;
    }
    size_t slot = 0;
    while (slot < busy_until.size() && busy_until[slot] >= value->first_position) ++slot;
    if (slot == busy_until.size()) busy_until.push_back(0);
    busy_until[slot] = value->last_position;
    value->slot = static_cast<int32_t>(slot);
  }
  function_.slot_count = static_cast<int>(busy_until.size());
}

void Allocator::run() {
  for (Block* block : function_.blocks) allocate(*block);
  assign_slots();
}

}  // namespace

void allocate_registers(Function& function) { Allocator(function).run(); }

}  // namespace ijen::lir

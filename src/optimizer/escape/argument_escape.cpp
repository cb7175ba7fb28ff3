#include "optimizer/escape/argument_escape.h"

#include <algorithm>
#include <vector>

#include "classfile/stack_effect.h"
#include "runtime/constant_pool.h"
#include "runtime/member_lookup.h"
#include "runtime/reflective_sites.h"

namespace ijen::ir {
namespace {

using enum Bytecode;

constexpr int kMostBytecode = 1500;  // Read for one question.

// Follows the object through callees. Each is read once for each slot that receives it, so recursion ends.
class Tracer {
 public:
  Tracer(Class& type, ArenaVector<Assumption>& needed) : type_(type), needed_(needed) {}

  bool borrows(Method& resolved, bool dispatches, int slot) {
    if (is_accessor_array(resolved, slot)) return true;
    if (resolved.kind == MethodKind::Reflective) return borrows(*resolved.site->target, false, slot);
    Method* target = dispatches ? select(resolved, slot) : &resolved;
    if (target == nullptr || target->kind != MethodKind::Bytecode || target->holder->state == ClassState::Loaded)
      return false;
    target = &target->current();
    if (std::find(seen_.begin(), seen_.end(), std::pair(target, slot)) != seen_.end()) return true;
    seen_.emplace_back(target, slot);
    needed_.push_back(Assumption::not_replaced(*target));
    budget_ -= static_cast<int>(target->code().bytes().size());
    return budget_ >= 0 && read(*target, slot);
  }

 private:
  // For each local, then each slot of the operand stack: whether it may hold the object.
  using Slots = std::vector<uint8_t>;

  Method* select(Method& resolved, int slot) {
    if (slot == 0) return type_.is_subtype_of(*resolved.holder) ? select_method(type_, resolved) : nullptr;
    if (!resolved.is_overridden) {
      needed_.push_back(Assumption::not_overridden(resolved));
      return &resolved;
    }
    Class* only = resolved.holder->sole_implementor;
    if (only == nullptr) return nullptr;
    needed_.push_back(Assumption::sole_implementor(*resolved.holder, *only));
    return select_method(*only, resolved);
  }

  bool passes_safely(const Method& method, Instruction call, std::span<const uint8_t> arguments) {
    Bytecode bytecode = call.raw_bytecode();
    PoolEntry entry = pool_slot(method.origin(), call).load();
    bool dispatches =
        (bytecode == invokevirtual || bytecode == invokeinterface) && (entry.flags & PoolEntry::kNeedsDispatch) != 0;
    for (size_t slot = 0; slot < arguments.size(); ++slot) {
      if (arguments[slot] == 0) continue;
      if ((entry.ready & ready_bit(bytecode)) == 0 || !borrows(*entry.as<Method>(), dispatches, static_cast<int>(slot)))
        return false;
    }
    return true;
  }

  bool step(const Method& method, Instruction instruction, Slots& slots) {
    Bytecode bytecode = instruction.bytecode();
    StackEffect effect = stack_effect(*method.origin().file, instruction);
    bool gives_away = bytecode == putfield || bytecode == putstatic || bytecode == aastore || bytecode == areturn ||
                      bytecode == athrow;
    if (gives_away && slots.back() != 0) return false;
    if (is_invoke(bytecode) && !passes_safely(method, instruction, std::span(slots).last(effect.pops))) return false;
    if (is_store(bytecode)) slots[instruction.local()] = slots.back();
    uint8_t result = is_load(bytecode) && effect.result == Kind::Reference ? slots[instruction.local()]
                     : bytecode == checkcast                               ? slots.back()
                                                                           : 0;
    apply_effect(effect, slots, result, uint8_t{0});
    return true;
  }

  bool read(const Method& method, int slot) {
    Code code = method.code();
    std::vector<Slots> before(code.bytes().size());
    std::vector<int> work;
    auto flow_to = [&](int bci, const Slots& slots) {
      bool grew = before[bci].empty();
      before[bci].resize(slots.size());
      for (size_t i = 0; i < slots.size(); ++i)
        grew |= std::exchange(before[bci][i], before[bci][i] | slots[i]) < slots[i];
      if (grew) work.push_back(bci);
    };
    Slots slots(code.max_locals());
    slots[slot] = 1;
    flow_to(0, slots);
    while (!work.empty()) {
      Instruction instruction(code.bytes(), work.back());
      work.pop_back();
      for (int i = 0; i < code.handler_count(); ++i) {
        Handler handler = code.handler(i);
        if (instruction.bci() < handler.from || instruction.bci() >= handler.to) continue;
        slots.assign(before[instruction.bci()].begin(), before[instruction.bci()].begin() + code.max_locals());
        slots.push_back(0);
        flow_to(handler.target, slots);
      }
      slots = before[instruction.bci()];
      if (!step(method, instruction, slots)) return false;
      for_each_target(instruction, [&](int target) { flow_to(target, slots); });
      if (instruction.falls_through()) flow_to(instruction.next_bci(), slots);
    }
    return true;
  }

  Class& type_;
  ArenaVector<Assumption>& needed_;
  std::vector<std::pair<Method*, int>> seen_;
  int budget_ = kMostBytecode;
};

}  // namespace

bool only_borrows(const Node& call, size_t argument, Class& type, ArenaVector<Assumption>& needed) {
  int slot = 0;
  for (const Node* earlier : call.inputs.first(argument)) slot += slots_of(earlier->rep);
  return Tracer(type, needed).borrows(*call.method, call.is(Op::CallVirtual), slot);
}

}  // namespace ijen::ir

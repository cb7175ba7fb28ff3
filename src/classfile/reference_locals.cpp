#include "classfile/reference_locals.h"

#include "classfile/stack_effect.h"

namespace ijen {
namespace {

// Says whether the instruction is a store.
bool apply(Instruction instruction, ReferenceLocals::Set& locals) {
  if (!is_store(instruction.bytecode())) return false;
  Kind kind = local_kind(instruction.bytecode());
  locals[instruction.local()] = kind == Kind::Reference;
  if (is_wide(kind)) locals[instruction.local() + 1] = false;
  return true;
}

}  // namespace

ReferenceLocals::ReferenceLocals(Code code, const Set& arguments) : code_(code), starts_block_(code.bytes().size()) {
  for (int bci = 0; bci < std::ssize(code.bytes()); bci = Instruction(code.bytes(), bci).next_bci()) {
    for_each_target({code.bytes(), bci}, [&](int target) { starts_block_[target] = true; });
  }
  for (int i = 0; i < code.handler_count(); ++i) {
    starts_block_[code.handler(i).from] = true;
    starts_block_[code.handler(i).target] = true;
  }
  flow_to(0, arguments);
  while (!work_.empty()) {
    int bci = work_.back();
    work_.pop_back();
    walk_from(bci);
  }
}

void ReferenceLocals::flow_to(int bci, const Set& locals) {
  auto [known, changed] = at_block_.try_emplace(bci, locals);
  for (size_t i = 0; i < locals.size(); ++i) {
    if (!known->second[i] || locals[i]) continue;
    known->second[i] = false;
    changed = true;
  }
  if (changed) work_.push_back(bci);
}

void ReferenceLocals::walk_from(int bci) {
  Set locals = at_block_[bci];
  for (bool is_new_to_handlers = true;;) {
    for (int i = 0; is_new_to_handlers && i < code_.handler_count(); ++i) {
      Handler handler = code_.handler(i);
      if (handler.from <= bci && bci < handler.to) flow_to(handler.target, locals);
    }
    Instruction instruction(code_.bytes(), bci);
    is_new_to_handlers = apply(instruction, locals);
    for_each_target(instruction, [&](int target) { flow_to(target, locals); });
    if (!instruction.falls_through()) return;
    bci = instruction.next_bci();
    if (starts_block_[bci]) return flow_to(bci, locals);
  }
}

ReferenceLocals::Set ReferenceLocals::at(int bci) const {
  auto block = std::prev(at_block_.upper_bound(bci));
  Set locals = block->second;
  for (int position = block->first; position < bci; position = Instruction(code_.bytes(), position).next_bci()) {
    apply({code_.bytes(), position}, locals);
  }
  return locals;
}

void ReferenceLocals::add_to(std::span<Kind> slot_kinds, int bci) const {
  Set held = at(bci);
  for (size_t i = 0; i < held.size(); ++i) {
    if (held[i]) slot_kinds[i] = Kind::Reference;
  }
}

}  // namespace ijen

#include "optimizer/lir/site_table.h"

#include <cstring>

#include "base/check.h"
#include "runtime/site_format.h"
#include "runtime/stack_trace.h"

namespace ijen::lir {
namespace {

using site_format::ValueTag;

constexpr uint64_t tagged(ValueTag tag, uint64_t payload) {
  return payload << site_format::kTagBits | static_cast<uint64_t>(tag);
}

Kind kind_of(ir::Rep rep) {
  constexpr Kind kKinds[] = {Kind::Void, Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference};
  return kKinds[static_cast<int>(rep)];
}

}  // namespace

SiteTable::SiteTable(const Function& function)
    : function_(function),
      metaspace_(function.graph.method.holder->arena()),
      bytes_(function.graph.arena),
      sites_(function.graph.arena),
      levels_(function.graph.arena),
      register_of_(function.graph.arena.make_array<Register>(function.values.size(), kNoRegister)) {
  bytes_.reserve(1024);
  write(0);
}

void SiteTable::write(uint64_t number) { site_format::write_number(bytes_, number); }

// Ends the record that began at `start`, and gives its offset.
uint32_t SiteTable::close(Record& previous, uint32_t start) {
  uint32_t size = bytes_.size() - start;
  if (size == previous.size && std::memcmp(&bytes_[start], &bytes_[previous.offset], size) == 0) {
    bytes_.resize(start);
  } else {
    previous = {start, size};
  }
  return previous.offset;
}

void SiteTable::locate(const RegisterState& snapshot, bool forget) {
  for (RegisterSet rest = snapshot.occupied; rest != 0; rest &= rest - 1) {
    register_of_[snapshot.values[first_of(rest)]] = forget ? kNoRegister : first_of(rest);
  }
  dirty_ = snapshot.dirty;
}

bool SiteTable::is_in_slot(ValueId value) const {
  Register reg = register_of_[value];
  return reg == kNoRegister || (dirty_ & set_of(reg)) == 0 || function_.values[value].is_stored_at_definition;
}

void SiteTable::write_value(const ir::Node& node, const ir::FrameState& state) {
  if (node.is(ir::Op::Virtual)) {
    size_t index = 0;
    while (index < state.objects.size() && state.objects[index].name != &node) ++index;
    IJEN_CHECK(index < state.objects.size());
    return write(tagged(ValueTag::Object, index));
  }
  if (node.is(ir::Op::Constant)) {
    if (node.root != nullptr) return write(tagged(ValueTag::Root, low_address(node.root)));
    if (node.bits <= UINT32_MAX) return write(tagged(ValueTag::Small, node.bits));
    write(tagged(ValueTag::Large, 0));
    return write(node.bits);
  }
  ValueId value = function_.value_of_node[node.id];
  IJEN_CHECK(value != kNoValue && (!is_in_slot(value) || function_.values[value].slot >= 0));
  // A slot changes less from site to site than a register does, so more records are shared.
  uint32_t place =
      is_in_slot(value) ? site_format::kFirstStackPlace + function_.values[value].slot : register_of_[value];
  if (function_.is_summed_late[node.id]) {
    write(tagged(ValueTag::Large, place + 1));
    return write(node.input(1)->bits);
  }
  ValueTag width = ir::slots_of(node.rep) == 2 ? ValueTag::Wide : ValueTag::Narrow;
  write(tagged(node.rep == ir::Rep::Ref ? ValueTag::Reference : width, place));
}

uint32_t SiteTable::write_objects(const ir::FrameState& state) {
  if (state.objects.empty()) return 0;  // The first byte is a count of zero.
  uint32_t start = bytes_.size();
  write(state.objects.size());
  for (const ir::VirtualObject& object : state.objects) {
    write(low_address(object.klass));
    write(static_cast<uint64_t>(object.is_box ? site_format::ObjectForm::Box : site_format::ObjectForm::Plain));
    write(static_cast<uint32_t>(object.length));
    write(object.fields.size());
    for (const ir::VirtualField& field : object.fields) {
      write(field.offset);
      write(static_cast<uint64_t>(field.kind));
      write_value(*field.value, state);
    }
  }
  return close(last_objects_, start);
}

// Writes the callers first. Returns the frame's depth.
size_t SiteTable::write_frame(const ir::FrameState& frame, const ir::FrameState& state, Description& description) {
  size_t depth = frame.caller == nullptr ? 0 : write_frame(*frame.caller, state, description) + 1;
  if (depth == levels_.size()) levels_.push_back({});
  Level& level = levels_[depth];
  if (level.scope == nullptr || level.scope->method != frame.method || level.scope->bci != frame.bci ||
      level.scope->caller != description.scope) {
    int32_t visible = (is_visible_frame(*frame.method) ? 1 : 0) +
                      (description.scope != nullptr ? description.scope->visible_frames : 0);
    level.scope = metaspace_.make<Scope>(Scope{frame.method, frame.bci, description.scope, visible});
  }
  description.scope = level.scope;

  uint32_t start = bytes_.size();
  write(description.frame);
  write(frame.slots.size());
  for (size_t i = 0; i < frame.slots.size();) {
    size_t first = i;
    while (i < frame.slots.size() && frame.slots[i] == nullptr) ++i;
    i > first ? write(tagged(ValueTag::Dead, i - first)) : write_value(*frame.slots[i++], state);
  }
  write(frame.locks.size());
  for (const ir::Node* lock : frame.locks) {
    lock == nullptr ? write(tagged(ValueTag::Dead, 1)) : write_value(*lock, state);
    description.locks_held += lock == nullptr;
  }
  description.frame = close(level.frame, start);
  return depth;
}

SiteTable::Description SiteTable::describe(const Instruction& instruction, const ir::Node& owner) {
  Description description;
  description.surprise = static_cast<uint32_t>(owner.surprise);
  locate(*instruction.snapshot, false);
  description.objects = write_objects(*owner.state);
  write_frame(*owner.state, *owner.state, description);
  locate(*instruction.snapshot, true);
  return description;
}

uint32_t SiteTable::write_references(const Instruction& instruction) {
  locate(*instruction.snapshot, false);
  uint32_t start = bytes_.size();
  for (ValueId id : instruction.references) {
    const Value& value = function_.values[id];
    if (register_of_[id] != kNoRegister) write(site_format::root_code(register_of_[id], value.is_pointer));
    if (is_in_slot(id)) write(site_format::root_code(site_format::kFirstStackPlace + value.slot, value.is_pointer));
  }
  write(0);
  locate(*instruction.snapshot, true);
  return close(last_references_, start);
}

void SiteTable::add(const Description& description, SiteKind kind, Kind result, uint32_t return_offset,
                    uint32_t details) {
  write(description.frame);
  write(description.objects);
  sites_.push_back({description.scope, description.locks_held, kind, result, nullptr, return_offset, details});
}

void SiteTable::add_safepoint(const Instruction& instruction, SiteKind kind, uint32_t return_offset,
                              uint32_t landing_pad) {
  Description description = describe(instruction, *instruction.node);
  uint32_t references = write_references(instruction);
  uint32_t details = bytes_.size();
  write(landing_pad);
  write(references);
  const ir::Node& node = *instruction.node;
  add(description, kind, node.is(ir::Op::CallUnboxed) ? node.access.kind : kind_of(node.rep), return_offset, details);
}

void SiteTable::add_guard(const Description& description, uint32_t return_offset) {
  uint32_t details = bytes_.size();
  write(description.surprise);
  add(description, SiteKind::Guard, Kind::Void, return_offset, details);
}

void SiteTable::finish(OptimizedCode& code) {
  if (sites_.empty()) return;
  std::span<Site> sites = metaspace_.make_array<Site>(sites_.size());
  for (size_t i = 0; i < sites.size(); ++i) {
    sites[i] = sites_[i];
    sites[i].code = &code;
  }
  code.sites = sites;
  std::span<uint8_t> details = metaspace_.make_array<uint8_t>(bytes_.size());
  std::memcpy(details.data(), bytes_.data(), bytes_.size());
  code.details = details.data();
  code.details_size = details.size();
}

}  // namespace ijen::lir

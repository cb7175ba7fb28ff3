#include "optimizer/escape/virtual_heap.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "optimizer/control_flow.h"
#include "optimizer/simplifier.h"
#include "optimizer/types.h"
#include "runtime/boxes.h"
#include "runtime/constant_pool.h"
#include "runtime/site_format.h"

namespace ijen::ir {
namespace {

// Moving an allocation to where it escapes spreads its code and lengthens the lives of its fields' values, so it must
// save a good part of the objects.
constexpr float kLargestEscapingShare = 0.6F;
// Each object once, give or take rounding.
constexpr float kLargestDelayedShare = 1.05F;
// A box is then made by a call of valueOf, since it may have to be the cached one.
constexpr float kReboxingCost = 4;

void add_to_end(Block* block, Node* node) {
  if (!block->nodes.empty() && block->terminator()->has(effect::kTerminator))
    return insert_before_terminator(block, node);
  node->block = block;
  block->nodes.push_back(node);
}

}  // namespace

bool may_read_early(const Node& access) {
  return access.field != nullptr && access.field->is_final() && !is_written_outside_initializer(*access.field);
}

struct VirtualRun::Escape {
  struct LateField {
    Node* object;
    const Layout::Slot* slot;
    Node* name;
  };

  VirtualHeap& heap;
  Block* block;
  const Node* cause;
  ArenaVector<const Node*> open;  // Objects that wait for those that they hold.
  ArenaVector<LateField> cycles;
};

VirtualRun::VirtualRun(Compilation& owner, std::span<AllocationSite> all_sites, Aim wanted, bool edits_graph)
    : compilation(owner),
      graph(owner.graph),
      sites(all_sites),
      aim(wanted),
      edits(edits_graph),
      bindings_(graph.arena.make_array<Node*>(graph.node_count)),
      unknown_(graph.new_node(Op::Parameter, Rep::Ref)),
      mentioned_(graph.arena),
      slots_(graph.arena),
      locks_(graph.arena),
      last_copies_(graph.arena) {
  for (AllocationSite& site : sites) {
    site.group = site.name->slot;
    site.made = site.allocation->is(Op::Existing) ? 0 : site.allocation->block->frequency;
    site.escaped = 0;
  }
}

Node* VirtualRun::value_in(const VirtualHeap& heap, Node* node) const {
  Node* value = bound(node);
  if (!is_name(value)) return value;
  Node* real = heap.objects[value->slot]->real;
  return real != nullptr ? real : value;
}

Node* VirtualRun::field_in(const VirtualHeap& heap, const Node* name, size_t slot) const {
  std::span<Node*> values = heap.objects[name->slot]->values;
  if (slot < values.size() && values[slot] != nullptr) return value_in(heap, values[slot]);
  return graph.constant(rep_of(kind_of(layout_of(name).slots[slot])), 0);
}

Node* VirtualRun::read_constant(Block* block, Node* constant, const Layout::Slot& field) const {
  const Node& access = *field.store;
  Kind kind = kind_of(field);
  if (constant->is_zero() || !may_read_early(access)) return graph.constant(rep_of(kind), 0);
  if (access.access.is_final) return constant_at(graph, constant_object(constant), field.offset, kind);
  if (!edits) return unknown();
  Node* load = graph.new_node(Op::Load, rep_of(kind), {constant, graph.int_constant(0)});
  load->access = compilation.access_to(*access.field);
  load->type = compilation.type_of(*access.field);
  load->field = access.field;
  add_to_end(block, load);
  return load;
}

VirtualHeap VirtualRun::empty_heap() const { return {graph.arena.make_array<const ObjectState*>(sites.size())}; }

ObjectState& VirtualRun::change(VirtualHeap& heap, const Node* name) const {
  const ObjectState* old = heap.objects[name->slot];
  auto* state = graph.arena.make<ObjectState>();
  state->values = graph.arena.make_array<Node*>(layout_of(name).slots.size());
  if (old != nullptr) {
    std::copy(old->values.begin(), old->values.end(), state->values.begin());
    state->locks = old->locks;
  }
  heap.objects[name->slot] = state;
  return *state;
}

void VirtualRun::write_field(Escape& escaping, Node* object, const Layout::Slot& slot, Node* value) {
  Node* store = graph.new_node(Op::Store, Rep::None, {object, slot.store->input(1), value});
  store->access = slot.store->access;
  store->access.needs_barrier = kind_of(slot) == Kind::Reference && !value->is_immediate();
  store->access.is_ordered = false;
  store->field = slot.store->field;
  add_to_end(escaping.block, store);
}

// An object is allocated after those that it holds, so that its stores follow it directly and need no card marks.
void VirtualRun::make_real(Escape& escaping, Node* name) {
  VirtualHeap& heap = escaping.heap;
  AllocationSite& site = sites[name->slot];
  const Layout& layout = *site.layout;
  const ObjectState& state = *heap.objects[name->slot];
  bool is_possible = heap.restart != nullptr && state.locks == 0 && (state.existing == nullptr || !layout.is_box);
  site.escaped += is_possible ? escaping.block->frequency * (layout.is_box ? kReboxingCost : 1) : INFINITY;
  if (!edits && escaping.block->frequency >= site.escape_frequency) {
    site.escape = escaping.cause;
    site.escape_frequency = escaping.block->frequency;
  }

  escaping.open.push_back(name);
  for (size_t i = 0; i < layout.slots.size(); ++i) {
    Node* value = field_in(heap, name, i);
    if (is_name(value) && !escaping.open.contains(value)) make_real(escaping, value);
  }
  escaping.open.pop_back();

  Node* object = unknown();
  IJEN_CHECK(is_possible || !edits);
  if (edits && layout.is_box) {
    object = graph.new_node(Op::Rebox, Rep::Ref, {field_in(heap, name, 0)});
    object->method = &value_of_method(*layout.klass);
    object->access.alias = alias::kThread;
    object->type = name->type;
    object->state = heap.restart;
    add_to_end(escaping.block, object);
  } else if (edits) {
    object = graph.clone(*site.allocation);
    if (object->is(Op::Existing)) {
      object = graph.new_node(Op::New, Rep::Ref);
      object->klass = layout.klass;
      object->type = name->type;
    }
    object->state = heap.restart;
    add_to_end(escaping.block, object);
    for (size_t i = 0; i < layout.slots.size(); ++i) {
      Node* value = field_in(heap, name, i);
      if (is_name(value)) {
        escaping.cycles.push_back({object, &layout.slots[i], value});
      } else if (!value->is_zero()) {
        write_field(escaping, object, layout.slots[i], value);
      }
    }
  }
  if (edits && state.existing != nullptr) object = choose_existing(escaping.block, state, object);
  heap.objects[name->slot] = graph.arena.make<ObjectState>(ObjectState{object});
}

// Where the virtual object stands for a constant, the new one is garbage, which is cheaper than a branch to avoid it.
Node* VirtualRun::choose_existing(Block* block, const ObjectState& state, Node* made) const {
  auto choose = [&](Node* tested, Node* zero, Node* if_zero, Node* otherwise) {
    Node* choice = graph.new_node(Op::Select, Rep::Ref, {tested, zero, if_zero, otherwise});
    add_to_end(block, choice);
    return choice;
  };
  Node* unless_existing = choose(state.is_null, graph.int_constant(0), made, graph.null());
  return choose(state.existing, graph.null(), unless_existing, state.existing);
}

Node* VirtualRun::escape(VirtualHeap& heap, Node* name, Block* block, const Node* cause) {
  Escape escaping{heap, block, cause, ArenaVector<const Node*>(graph.arena),
                  ArenaVector<Escape::LateField>(graph.arena)};
  make_real(escaping, name);
  for (const Escape::LateField& late : escaping.cycles)
    write_field(escaping, late.object, *late.slot, value_in(heap, late.name));
  return value_in(heap, name);
}

Node* VirtualRun::mention(const VirtualHeap& heap, Node* value) {
  if (value == nullptr) return nullptr;
  value = value_in(heap, value);
  if (is_name(value) && !mentioned_.contains(value)) mentioned_.push_back(value);
  return value;
}

// Says whether any differs.
bool VirtualRun::translate_values(const VirtualHeap& heap, std::span<Node* const> from, ArenaVector<Node*>& to) {
  to.clear();
  for (Node* value : from) to.push_back(mention(heap, value));
  return !std::equal(from.begin(), from.end(), to.begin());
}

FrameState* VirtualRun::translate_frame(const VirtualHeap& heap, FrameState* frame) {
  if (frame == nullptr) return nullptr;
  FrameState* caller = translate_frame(heap, frame->caller);
  bool differs = translate_values(heap, frame->slots, slots_);
  differs |= translate_values(heap, frame->locks, locks_);
  if (!differs && caller == frame->caller) return frame;

  FrameState copy{frame->method, frame->bci, caller, slots_.span(), locks_.span(), frame->elided_locks};
  for (size_t i = 0; i < locks_.size(); ++i) {
    if (locks_[i] != nullptr && is_name(locks_[i])) copy.elided_locks |= 1 << i;
  }
  size_t depth = 0;
  for (const FrameState* outer = caller; outer != nullptr; outer = outer->caller) ++depth;
  if (depth >= last_copies_.size()) last_copies_.resize(depth + 1);
  FrameState*& last = last_copies_[depth];
  auto same = [](std::span<Node*> a, std::span<Node*> b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); };
  if (last == nullptr || last->method != copy.method || last->bci != copy.bci || last->caller != caller ||
      last->elided_locks != copy.elided_locks || !same(last->slots, copy.slots) || !same(last->locks, copy.locks)) {
    copy.slots = graph.arena.copy(copy.slots);
    copy.locks = graph.arena.copy(copy.locks);
    last = graph.arena.make<FrameState>(copy);
  }
  return last;
}

FrameState* VirtualRun::translate(const VirtualHeap& heap, FrameState* state) {
  mentioned_.clear();
  FrameState* frame = translate_frame(heap, state);
  if (mentioned_.empty() && state->objects.empty()) return frame;

  ArenaVector<VirtualObject> objects(graph.arena);
  for (VirtualObject earlier : state->objects) {
    earlier.fields = graph.arena.copy(earlier.fields);
    for (VirtualField& field : earlier.fields) field.value = mention(heap, field.value);
    objects.push_back(earlier);
  }
  // The list grows as fields are read.
  for (size_t next = 0; next < mentioned_.size(); ++next) {
    Node* name = mentioned_[next];
    const Layout& layout = layout_of(name);
    ArenaVector<VirtualField> fields(graph.arena);
    fields.reserve(layout.slots.size());
    for (size_t i = 0; i < layout.slots.size(); ++i) {
      Node* value = mention(heap, field_in(heap, name, i));
      if (value->is_zero() && !layout.is_box) continue;
      fields.push_back({static_cast<uint32_t>(layout.slots[i].offset), kind_of(layout.slots[i]), value});
    }
    if (const ObjectState& object = *heap.objects[name->slot]; object.existing != nullptr) {
      fields.push_back({site_format::kExistingObject, Kind::Reference, object.existing});
      fields.push_back({site_format::kIsNull, Kind::Int, object.is_null});
    }
    objects.push_back({name, layout.klass, layout.length, fields.span(), layout.is_box});
  }
  // The frame may be shared, and the objects are this state's alone.
  auto* result = graph.arena.make<FrameState>(*frame);
  result->slots = graph.arena.copy(frame->slots);
  result->locks = graph.arena.copy(frame->locks);
  result->objects = objects.span();
  result->mark = 0;
  return result;
}

int VirtualRun::group_of(int site) {
  while (sites[site].group != site) site = sites[site].group = sites[sites[site].group].group;
  return site;
}

void VirtualRun::unite(const Node* name, const Node* other) {
  sites[group_of(other->slot)].group = group_of(name->slot);
}

bool VirtualRun::keep_escaping_sites() {
  for (AllocationSite& site : sites) {
    AllocationSite& leader = sites[group_of(site.name->slot)];
    if (&leader == &site) continue;
    leader.made += site.made;
    leader.escaped += site.escaped;
  }
  bool kept_more = false;
  for (AllocationSite& site : sites) {
    const AllocationSite& leader = sites[group_of(site.name->slot)];
    if (site.is_kept ||
        leader.escaped <= (aim == Aim::Delay ? kLargestDelayedShare : kLargestEscapingShare) * leader.made)
      continue;
    site.is_kept = kept_more = true;
  }
  return kept_more;
}

}  // namespace ijen::ir

// Joins virtual heaps where control flow joins:
//   a = New; a.f = 1 | b = New; b.f = 2 | c = Phi a, b; Load c.f  =>  Phi 1, 2

#include <algorithm>

#include "optimizer/control_flow.h"
#include "optimizer/escape/virtual_heap.h"
#include "optimizer/simplifier.h"
#include "optimizer/types.h"
#include "runtime/class.h"

namespace ijen::ir {
namespace {

using Row = std::span<Node*>;  // One value for each side.

// Finds the objects, one from each side, that become one object. Outside loop headers a side may bring a constant.
// Whatever cannot be paired up escapes on its side.
class Pairing {
 public:
  struct Side {
    VirtualHeap* heap;
    Block* block;
  };

  Pairing(VirtualRun& run, const ObjectLiveness& liveness, Block* block, std::span<Side> sides)
      : run_(run), liveness_(liveness), block_(block), sides_(sides), pairs_(run.graph.arena) {}

  // `phi_input` gives a phi's value on a side.
  template <class PhiInput>
  void pair_up(PhiInput phi_input) {
    Row row = new_row();
    do {
      pairs_.clear();
      is_settled_ = true;
      liveness_.for_each_live(block_, [&](Node* value) {
        if (run_.is_name(run_.bound(value))) pair(fill(row, [&](size_t) { return value; }));
      });
      for (Node* phi : block_->phis) {
        if (phi->rep == Rep::Ref) pair(fill(row, [&](size_t side) { return phi_input(phi, side); }));
      }
    } while (!is_settled_);
  }

  std::span<Row> pairs() const { return pairs_.span(); }
  Row new_row() const { return run_.graph.arena.make_array<Node*>(sides_.size()); }

  template <class Source>
  Row fill(Row row, Source source) const {
    for (size_t side = 0; side < row.size(); ++side) row[side] = run_.value_in(*sides_[side].heap, source(side));
    return row;
  }

  // The first name in the row, or null. It goes on to name the joined object.
  Node* name_in(Row row) const {
    auto found = std::find_if(row.begin(), row.end(), [&](const Node* value) { return run_.is_name(value); });
    return found != row.end() ? *found : nullptr;
  }

  Row fields(Row row, Row objects, size_t slot) const {
    const Layout::Slot& field = run_.layout_of(name_in(objects)).slots[slot];
    for (size_t side = 0; side < row.size(); ++side) {
      row[side] = run_.is_name(objects[side]) ? run_.field_in(*sides_[side].heap, objects[side], slot)
                                              : run_.read_constant(sides_[side].block, objects[side], field);
    }
    return row;
  }

  // What a constant would be if it were virtual has no fields and no locks.
  ObjectState state_of(Row row, size_t side) const {
    if (run_.is_name(row[side])) return *sides_[side].heap->objects[row[side]->slot];
    return {.existing = row[side], .is_null = run_.graph.int_constant(row[side]->is_zero() ? 1 : 0)};
  }

 private:
  bool can_be(const Node* value, const Layout& layout) const {
    if (run_.is_name(value)) return &run_.layout_of(value) == &layout;
    if (!value->is(Op::Constant) || layout.klass->is_array()) return false;
    return value->is_zero() || &class_of(constant_object(value)) == layout.klass;
  }

  bool are_alike(Row row) const {
    const Layout& layout = run_.layout_of(name_in(row));
    for (size_t side = 0; side < row.size(); ++side) {
      if (!can_be(row[side], layout)) return false;
      ObjectState state = state_of(row, side);
      if (state.locks != state_of(row, 0).locks) return false;
      // A loop has phis for what the object may stand for only if it does so on entry.
      if (block_->is_loop_header() &&
          (!run_.is_name(row[side]) || (state.existing != nullptr && state_of(row, 0).existing == nullptr)))
        return false;
    }
    return true;
  }

  void separate(Row row) {
    for (size_t side = 0; side < row.size(); ++side) {
      if (run_.is_name(row[side])) run_.escape(*sides_[side].heap, row[side], sides_[side].block, nullptr);
    }
    is_settled_ = false;
  }

  void pair(Row row) {
    if (name_in(row) == nullptr) return;
    if (!are_alike(row)) return separate(row);
    // An object with two partners would be one object on one side and two on another.
    for (Row known : pairs_) {
      if (std::equal(known.begin(), known.end(), row.begin())) return;
      bool shares = name_in(known) == name_in(row);
      for (size_t side = 0; side < row.size(); ++side) shares |= known[side] == row[side] && run_.is_name(row[side]);
      if (shares) return separate(row);
    }
    Row objects = run_.graph.arena.copy(row);
    pairs_.push_back(objects);
    const Layout& layout = run_.layout_of(name_in(objects));
    for (size_t slot = 0; slot < layout.slots.size(); ++slot) {
      if (VirtualRun::kind_of(layout.slots[slot]) != Kind::Reference) continue;
      // A field's escape takes these objects with it if it points back at them.
      for (size_t side = 0; side < row.size(); ++side) {
        if (state_of(objects, side).real != nullptr) return;
      }
      pair(fields(row, objects, slot));
    }
  }

  VirtualRun& run_;
  const ObjectLiveness& liveness_;
  Block* block_;
  std::span<Side> sides_;
  ArenaVector<Row> pairs_;
  bool is_settled_ = false;
};

Node* add_phi(VirtualRun& run, Block* block, Row inputs) {
  if (!run.edits) return run.unknown();
  Node* phi = run.graph.new_node(Op::Phi, inputs[0]->rep, inputs);
  phi->block = block;
  block->phis.push_back(phi);
  return phi;
}

VirtualHeap join_sides(VirtualRun& run, const ObjectLiveness& liveness, Block* block, std::span<Pairing::Side> sides) {
  Pairing pairing(run, liveness, block, sides);
  pairing.pair_up([](Node* phi, size_t side) { return phi->input(side); });
  Row row = pairing.new_row();
  for (Node* phi : block->phis) {
    pairing.fill(row, [&](size_t side) { return phi->input(side); });
    if (Node* name = pairing.name_in(row)) {
      run.bind(phi, name);
    } else if (run.edits) {
      std::copy(row.begin(), row.end(), phi->inputs.begin());
    }
  }

  auto join = [&](Row values) {
    return std::count(values.begin(), values.end(), values[0]) == std::ssize(values) ? values[0]
                                                                                     : add_phi(run, block, values);
  };
  VirtualHeap joined = run.empty_heap();
  liveness.for_each_live(block, [&](Node* value) {
    Node* name = run.bound(value);
    if (!run.is_name(name) || joined.objects[name->slot] != nullptr) return;
    if (run.is_name(pairing.fill(row, [&](size_t) { return name; })[0])) return;
    run.change(joined, name).real = join(row);
  });
  for (Row objects : pairing.pairs()) {
    const Node* name = pairing.name_in(objects);
    ObjectState& state = run.change(joined, name);
    state.locks = pairing.state_of(objects, 0).locks;
    for (const Node* other : objects) {
      if (run.is_name(other)) run.unite(name, other);
    }
    for (size_t slot = 0; slot < state.values.size(); ++slot) {
      state.values[slot] = pairing.name_in(pairing.fields(row, objects, slot));
      // A loop may change any field. Its phis get their second inputs when it is closed.
      if (state.values[slot] == nullptr)
        state.values[slot] = block->is_loop_header() ? add_phi(run, block, row) : join(row);
    }
    auto join_part = [&](Node* ObjectState::*part, Node* otherwise) {
      bool is_used = false;
      for (size_t side = 0; side < row.size(); ++side) {
        row[side] = pairing.state_of(objects, side).*part;
        is_used |= row[side] != nullptr;
        if (row[side] == nullptr) row[side] = otherwise;
      }
      if (is_used) state.*part = block->is_loop_header() ? add_phi(run, block, row) : join(row);
    };
    join_part(&ObjectState::existing, run.graph.null());
    join_part(&ObjectState::is_null, run.graph.int_constant(0));
    run.has_read_constants |= state.existing != nullptr;
  }
  return joined;
}

void remove_virtual_phis(VirtualRun& run, Block* block) {
  if (run.edits) block->phis.erase_if([&](Node* phi) { return run.bound(phi) != phi; });
}

}  // namespace

VirtualHeap join_heaps(VirtualRun& run, const ObjectLiveness& liveness, Block* block, std::span<VirtualHeap> at_end) {
  auto sides = run.graph.arena.make_array<Pairing::Side>(block->predecessors.size());
  for (size_t i = 0; i < sides.size(); ++i) sides[i] = {&at_end[block->predecessors[i]->id], block->predecessors[i]};
  VirtualHeap joined = join_sides(run, liveness, block, sides);
  remove_virtual_phis(run, block);
  return joined;
}

// Hopes that what is virtual before the loop is virtual, in the same shape, after each round.
VirtualHeap enter_loop(VirtualRun& run, const ObjectLiveness& liveness, Block* header, VirtualHeap& before) {
  Pairing::Side side{&before, header->loop->preheader()};
  return join_sides(run, liveness, header, {&side, 1});
}

// The header has no restart state, so a hope that fails keeps the site, and the run is made again.
void close_loop(VirtualRun& run, const ObjectLiveness& liveness, Block* header, VirtualHeap& at_header,
                VirtualHeap& at_back_edge) {
  Pairing::Side sides[] = {{&at_header, header}, {&at_back_edge, header->loop->back_edge()}};
  auto is_new = [](const Node* phi) { return phi->inputs.size() == 1; };
  Pairing pairing(run, liveness, header, sides);
  pairing.pair_up([&](Node* phi, size_t side) { return side == 0 || is_new(phi) ? phi : phi->input(1); });
  for (Row objects : pairing.pairs()) run.unite(objects[0], objects[1]);
  if (!run.edits) return;

  remove_virtual_phis(run, header);
  for (Node* phi : header->phis) {
    if (!is_new(phi)) phi->inputs[1] = run.value_in(at_back_edge, phi->input(1));
  }
  Row row = pairing.new_row();
  for (Row objects : pairing.pairs()) {
    for (size_t slot = 0; slot < run.layout_of(objects[0]).slots.size(); ++slot) {
      Node* phi = pairing.fields(row, objects, slot)[0];
      if (run.is_name(phi)) continue;
      row[0] = phi->input(0);
      phi->inputs = run.graph.arena.copy(row);
    }
    auto close_part = [&](Node* ObjectState::*part, Node* otherwise) {
      Node* phi = pairing.state_of(objects, 0).*part;
      if (phi == nullptr) return;
      Node* next = pairing.state_of(objects, 1).*part;
      row[0] = phi->input(0);
      row[1] = next != nullptr ? next : otherwise;
      phi->inputs = run.graph.arena.copy(row);
    };
    close_part(&ObjectState::existing, run.graph.null());
    close_part(&ObjectState::is_null, run.graph.int_constant(0));
  }
}

}  // namespace ijen::ir

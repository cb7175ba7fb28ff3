// Keeps the fields of objects in values, and allocates an object only on the paths where it escapes. The locks of such
// an object are not taken:
//   p = New; Store p.x, a; Branch rare { Call f, p }; Load p.x  =>  Branch rare { p = New; Store p.x, a; Call f, p }; a
// (if p is not needed after the branch).

#include <algorithm>

#include "optimizer/control_flow.h"
#include "optimizer/escape/virtual_heap.h"
#include "optimizer/passes.h"
#include "optimizer/types.h"
#include "runtime/class.h"

namespace ijen::ir {
namespace {

constexpr uint64_t kLongestArray = 32;
constexpr size_t kMostSites = 512;
constexpr int kMostRuns = 12;

void explain_unsuitable(Compilation& compilation, const Node& node) {
  if (node.is(Op::New)) {
    compilation.decide(Verdict::AllocationKept, node, "the collector must know of it", node.klass);
  } else if (node.is(Op::NewArray)) {
    compilation.decide(Verdict::AllocationKept, node, "its length is not a small constant",
                       constant_class(node.input(0)));
  }
}

// The class of a new object that the value may be.
Class* new_class_in(const Node* value, int depth) {
  if (!value->is(Op::Phi)) return value->is(Op::New) ? plain_allocated_class(value, 0) : nullptr;
  for (const Node* input : value->inputs) {
    if (Class* type = depth > 0 ? new_class_in(input, depth - 1) : nullptr) return type;
  }
  return nullptr;
}

// A loop's phi is virtual only if its first value has a site, so a constant such as BigDecimal.ZERO gets one.
void mark_constant_entries(Graph& graph) {
  constexpr int kDeepestPhi = 3;
  for (const Loop* loop : graph.loops) {
    for (Node* phi : loop->header->phis) {
      if (phi->rep != Rep::Ref || !phi->input(0)->is(Op::Constant) || phi->input(0)->is_zero()) continue;
      Class* type = new_class_in(phi->input(1), kDeepestPhi);
      if (type != phi->input(0)->type.klass) continue;
      Node* entry = phi->inputs[0] = graph.new_node(Op::Existing, Rep::Ref, {phi->input(0)});
      entry->type = exact_instance(*type);
      insert_before_terminator(loop->preheader(), entry);
    }
  }
}

// The allocations whose objects are not touched until after a later safepoint.
std::span<bool> find_early_allocations(Graph& graph) {
  std::span<bool> is_early = graph.arena.make_array<bool>(graph.node_count);
  std::span<uint32_t> made_at = graph.arena.make_array<uint32_t>(graph.node_count);
  uint32_t safepoints = 0;
  for (const Block* block : graph.blocks) {
    for_each_node(*block, [&](const Node* node) {
      for (const Node* input : node->inputs) {
        uint32_t made = std::exchange(made_at[input->id], 0);
        if (made != 0) is_early[input->id] = made != safepoints && node->is(Op::Store);
      }
      if (node->has(effect::kSafepoint)) ++safepoints;
      if (node->is(Op::New)) made_at[node->id] = safepoints;
    });
  }
  return is_early;
}

ArenaVector<AllocationSite> find_sites(Compilation& compilation, Aim aim) {
  Graph& graph = compilation.graph;
  std::span<bool> is_early = aim == Aim::Delay ? find_early_allocations(graph) : std::span<bool>();
  ArenaVector<AllocationSite> sites(graph.arena);
  for (const Block* block : graph.blocks) {
    for (Node* node : block->nodes) {
      if (aim == Aim::Delay && !is_early[node->id]) continue;
      bool is_hint = node->is(Op::Boxed) || node->is(Op::Existing);
      Class* type = is_hint ? node->type.klass : plain_allocated_class(node, kLongestArray);
      if (type == nullptr && aim == Aim::Remove) explain_unsuitable(compilation, *node);
      if (type == nullptr || sites.size() == kMostSites) continue;
      int32_t length = node->is(Op::NewArray) ? static_cast<int32_t>(node->input(1)->bits) : 0;
      bool is_box = node->is(Op::Boxed);
      AllocationSite* alike = std::find_if(sites.begin(), sites.end(), [&](const AllocationSite& site) {
        return site.layout->klass == type && site.layout->length == length && site.layout->is_box == is_box;
      });
      Layout* layout =
          alike != sites.end()
              ? alike->layout
              : graph.arena.make<Layout>(Layout{type, length, is_box, ArenaVector<Layout::Slot>(graph.arena)});
      if (is_box && layout->slots.empty()) layout->slots.push_back({node->access.offset, node});
      Node* name = graph.new_node(Op::Virtual, Rep::Ref);
      name->slot = static_cast<int>(sites.size());
      name->type = exact_instance(*type);
      sites.push_back({node, name, layout});
    }
  }
  return sites;
}

// Runs the nodes of the graph, in order, on virtual heaps.
class Walker {
 public:
  Walker(VirtualRun& run, const ObjectLiveness& liveness)
      : run_(run),
        graph_(run.graph),
        liveness_(liveness),
        site_of_(graph_.arena.make_array<AllocationSite*>(graph_.node_count)) {
    for (AllocationSite& site : run.sites) site_of_[site.allocation->id] = site.is_kept ? nullptr : &site;
  }

  void walk() {
    auto at_end = graph_.arena.make_array<VirtualHeap>(graph_.blocks.size());
    auto at_header = graph_.arena.make_array<VirtualHeap>(graph_.blocks.size());
    auto copy_of = [&](const VirtualHeap& heap) { return VirtualHeap{graph_.arena.copy(heap.objects), heap.restart}; };
    for (Block* block : graph_.blocks) {
      if (block->is_loop_header()) {
        at_header[block->id] = enter_loop(run_, liveness_, block, at_end[block->loop->preheader()->id]);
        heap_ = copy_of(at_header[block->id]);
      } else if (block->predecessors.size() > 1 || !block->phis.empty()) {
        heap_ = join_heaps(run_, liveness_, block, at_end);
      } else {
        heap_ = block->id == 0 ? run_.empty_heap() : copy_of(at_end[block->predecessors[0]->id]);
      }
      walk(block);
      at_end[block->id] = heap_;
      if (block->successors.size() == 1 && block->successors[0]->id <= block->id) {
        close_loop(run_, liveness_, block->successors[0], at_header[block->successors[0]->id], at_end[block->id]);
      }
    }
  }

 private:
  void walk(Block* block) {
    block_ = block;
    std::span<Node*> nodes = block->nodes.span();
    if (run_.edits) {
      block->nodes = ArenaVector<Node*>(graph_.arena);
      block->nodes.reserve(nodes.size());
    }
    for (Node* node : nodes) {
      if (!absorb(node)) keep(node);
    }
  }

  Node* input(const Node* node, size_t index) const { return run_.value_in(heap_, node->input(index)); }
  FrameState* translate(FrameState* state) { return run_.edits ? run_.translate(heap_, state) : state; }

  void keep(Node* node) {
    bool is_decided = decide_identity(node);
    for (size_t i = is_decided ? 2 : 0; i < node->inputs.size(); ++i) {
      Node* value = input(node, i);
      if (run_.is_name(value)) value = run_.escape(heap_, value, block_, node);
      if (run_.edits) node->inputs[i] = value;
    }
    if (node->state != nullptr) node->state = translate(node->state);
    if (run_.edits) block_->nodes.push_back(node);
    if (node->has(effect::kWrites) && !node->is(Op::Rebox)) {
      heap_.restart = nullptr;
    } else if (node->state != nullptr) {
      heap_.restart = node->state;
    }
  }

  bool may_exist(const Node* value) const {
    return run_.is_name(value) && heap_.objects[value->slot]->existing != nullptr;
  }

  // A virtual object is no other object. That is not so for a box, which may be the cache's.
  bool decide_identity(Node* node) {
    if (!(node->is(Op::Guard) || node->is(Op::Branch) || node->is(Op::Select)) || node->input(0)->rep != Rep::Ref)
      return false;
    Node* a = input(node, 0);
    Node* b = input(node, 1);
    if (b->is_zero()) std::swap(a, b);
    Node* answer = graph_.int_constant(a == b ? 0 : 1);
    auto is_unique = [&](const Node* value) {
      return run_.is_name(value) && !run_.layout_of(value).is_box && !may_exist(value);
    };
    if (a->is_zero() && run_.is_name(b)) {
      if (may_exist(b)) answer = heap_.objects[b->slot]->is_null;
    } else if (!(is_unique(a) || is_unique(b)) || may_exist(a) || may_exist(b)) {
      return false;
    }
    if (run_.edits) {
      node->inputs[0] = answer;
      node->inputs[1] = graph_.int_constant(may_exist(b) ? 1 : 0);
    }
    return true;
  }

  // Does the node's work on the virtual heap, if it can.
  bool absorb(Node* node) {
    if (AllocationSite* site = site_of_[node->id]) return allocate(*site);
    Node* object = node->inputs.empty() ? nullptr : input(node, 0);
    if (object == nullptr || !run_.is_name(object) || run_.aim == Aim::Delay) return false;
    Layout& layout = *run_.sites[object->slot].layout;
    switch (node->op) {
      case Op::ClassOf: run_.bind(node, graph_.class_constant(*layout.klass)); return true;
      case Op::ArrayLength: run_.bind(node, graph_.int_constant(layout.length)); return true;
      case Op::Load:
      case Op::Store: return access(node, object, layout);
      case Op::MonitorEnter:
        if (layout.is_box || may_exist(object)) return false;
        ++run_.change(heap_, object).locks;
        if (run_.edits) run_.compilation.decide(Verdict::LockRemoved, *node, "no other thread can see the object");
        return true;
      case Op::MonitorExit: --run_.change(heap_, object).locks; return true;
      default: return false;
    }
  }

  bool allocate(AllocationSite& site) {
    Node* node = site.allocation;
    if (node->state != nullptr) heap_.restart = translate(node->state);
    heap_.objects[site.name->slot] = nullptr;
    ObjectState& state = run_.change(heap_, site.name);
    if (site.layout->is_box) state.values[0] = input(node, 1);
    if (node->is(Op::Existing)) {
      state.existing = node->input(0);
      state.is_null = graph_.int_constant(0);
      for (size_t i = 0; i < state.values.size(); ++i)
        state.values[i] = run_.read_constant(block_, state.existing, site.layout->slots[i]);
      run_.has_read_constants = true;
    }
    run_.bind(node, site.name);
    return true;
  }

  // Code that cannot run may use an object as one of another class.
  static bool is_valid_access(const Node* node, const Layout& layout) {
    const Access& access = node->access;
    if (access.is_unsafe || !node->input(1)->is_immediate()) return false;
    if (!layout.klass->is_array()) return node->field != nullptr && layout.klass->is_subtype_of(*node->field->holder);
    return access.alias == alias::of_array(layout.klass->component->kind) && access.offset == kElementsOffset &&
           node->input(1)->bits < static_cast<uint64_t>(layout.length);
  }

  bool access(Node* node, Node* object, Layout& layout) {
    if (!is_valid_access(node, layout) || (layout.is_box && node->is(Op::Store))) return false;
    if (may_exist(object) && (node->is(Op::Store) || !may_read_early(*node))) return false;
    auto offset = static_cast<int32_t>(node->access.offset + (node->input(1)->bits << node->access.shift));
    size_t slot = 0;
    while (slot < layout.slots.size() && layout.slots[slot].offset != offset) ++slot;
    if (slot == layout.slots.size()) {
      layout.slots.push_back({offset, node});
      run_.must_repeat |= run_.has_read_constants;
    }
    if (node->is(Op::Store)) {
      Node* value = input(node, 2);
      run_.change(heap_, object).values[slot] = value;
    } else {
      run_.bind(node, narrowed(node->access.kind, run_.field_in(heap_, object, slot)));
    }
    return true;
  }

  Node* narrowed(Kind kind, Node* value) {
    if (kind >= Kind::Int || !run_.edits || value->is_zero()) return value;
    bool is_signed = kind == Kind::Byte || kind == Kind::Short;
    Node* node = is_signed
                     ? graph_.new_node(Op::Narrow, Rep::Int, {value})
                     : graph_.new_node(Op::And, Rep::Int, {value, graph_.integer(Rep::Int, type_of_kind(kind).max)});
    if (is_signed) node->access.kind = kind;
    node->block = block_;
    block_->nodes.push_back(node);
    return node;
  }

  VirtualRun& run_;
  Graph& graph_;
  const ObjectLiveness& liveness_;
  std::span<AllocationSite*> site_of_;  // By node id.
  Block* block_ = nullptr;
  VirtualHeap heap_;
};

std::string_view reason_to_keep(const AllocationSite& site) {
  if (site.escape == nullptr) return "it meets another object where paths join";
  if (site.escape->is(Op::Return)) return "it is returned";
  if (site.escape->has(effect::kSafepoint) && !site.escape->is(Op::MonitorEnter)) return "it is passed to a call";
  return site.escape->is(Op::Store) ? "it is stored in another object, or at an unknown index"
                                    : "its address is needed";
}

void explain(Compilation& compilation, const AllocationSite& site) {
  if (site.allocation->state == nullptr) return;
  std::string_view reason = site.is_kept       ? reason_to_keep(site)
                            : site.escaped > 0 ? "it is allocated only on a rare path, where it escapes"
                                               : "it never escapes";
  compilation.decide(site.is_kept ? Verdict::AllocationKept : Verdict::AllocationRemoved, *site.allocation, reason,
                     site.layout->klass, site.is_kept || site.escaped > 0 ? site.escape : nullptr);
}

bool run_on_virtual_objects(Compilation& compilation, Aim aim) {
  ArenaVector<AllocationSite> sites = find_sites(compilation, aim);
  if (sites.empty()) return false;
  auto all_are_kept = [&] {
    return std::all_of(sites.begin(), sites.end(), [](const AllocationSite& site) { return site.is_kept; });
  };
  ArenaVector<Node*> allocations(compilation.arena);
  for (const AllocationSite& site : sites) allocations.push_back(site.allocation);
  ObjectLiveness liveness(compilation.graph, allocations.span());
  for (int runs = 1; !all_are_kept(); ++runs) {
    VirtualRun trial(compilation, sites.span(), aim, false);
    Walker(trial, liveness).walk();
    if (!trial.keep_escaping_sites() && !trial.must_repeat) break;
    if (runs == kMostRuns) return false;
  }
  for (const AllocationSite& site : sites) {
    if (aim == Aim::Remove) explain(compilation, site);
  }
  if (all_are_kept()) return false;
  VirtualRun run(compilation, sites.span(), aim, true);
  Walker(run, liveness).walk();
  return true;
}

}  // namespace

bool replace_scalars(Compilation& compilation) {
  mark_constant_entries(compilation.graph);
  return run_on_virtual_objects(compilation, Aim::Remove);
}

// In `new Pair(f(), g())` the pair is allocated after the calls, so its stores need no card marks.
bool delay_allocations(Compilation& compilation) { return run_on_virtual_objects(compilation, Aim::Delay); }

// What only the passes above need.
bool remove_escape_hints(Compilation& compilation) {
  bool has_boxes = false;
  for (Block* block : compilation.graph.blocks) {
    block->nodes.erase_if([&](Node* node) {
      if (node->is(Op::Boxed) || node->is(Op::Existing)) {
        node->replacement = node->input(0);
        has_boxes = true;
      }
      return node->is(Op::Checkpoint);
    });
  }
  if (has_boxes) apply_replacements(compilation.graph);
  return true;
}

}  // namespace ijen::ir

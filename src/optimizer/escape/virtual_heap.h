#pragma once

#include "optimizer/compilation.h"
#include "optimizer/escape/object_liveness.h"

// [DESIGN] Partial escape analysis
// The pass runs the graph on a heap of *virtual* objects, whose fields are nodes. An object is named by the site that
// made it, and becomes real only at the place where it escapes, so a rare path pays for it and the common one does not.
// Where paths join, objects are paired up from the live values; a pair stays virtual if that keeps distinct objects
// distinct. The run is first made without touching the graph. A site whose objects escape often, or where there is no
// frame state to allocate with, is *kept* as it was written, and the run repeats until no more are; the last run edits.
namespace ijen::ir {

// The fields that the graph uses in objects of one class and length.
struct Layout {
  struct Slot {
    int32_t offset;
    Node* store;  // One that writes or reads it; for a box, the Boxed node.
  };

  Class* klass;
  int32_t length;
  bool is_box;
  ArenaVector<Slot> slots;
};

struct AllocationSite {
  Node* allocation;
  Node* name;  // Its Virtual node, whose `slot` is the site's index.
  Layout* layout;
  bool is_kept = false;
  const Node* escape = nullptr;  // The hottest, to explain.
  float escape_frequency = 0;
  // In this run: sites whose objects meet are one group, and are judged together.
  int group = 0;
  float made = 0, escaped = 0;
};

// One object at one place. Never changed once a heap holds it.
struct ObjectState {
  Node* real = nullptr;
  std::span<Node*> values;  // By layout slot; null or missing is zero. A virtual object appears as its name.
  int locks = 0;
  // Both are set once the object has been joined with null or with a constant such as Optional.EMPTY, so that on some
  // paths it only stands for that. Then its final fields can be read, it can be tested for null, and it can escape.
  Node* existing = nullptr;
  Node* is_null = nullptr;
};

// What is known at one place.
struct VirtualHeap {
  std::span<const ObjectState*> objects;  // By site; null if it is dead or not yet made.
  FrameState* restart = nullptr;          // A state from which running again would repeat no effect.
};

enum class Aim : uint8_t {
  Remove,
  Delay,  // An object escapes as soon as it is touched.
};

// One run, and the operations on virtual heaps that the nodes of a block and the joins between blocks share.
class VirtualRun {
 public:
  VirtualRun(Compilation& owner, std::span<AllocationSite> all_sites, Aim wanted, bool edits_graph);

  Compilation& compilation;
  Graph& graph;
  const std::span<AllocationSite> sites;
  const Aim aim;
  const bool edits;
  bool has_read_constants = false;
  bool must_repeat = false;  // It has learned of a field too late to read it from a constant.

  void bind(const Node* node, Node* value) { bindings_[node->id] = value; }
  Node* bound(Node* node) const {
    return node->id < bindings_.size() && bindings_[node->id] != nullptr ? bindings_[node->id] : node;
  }
  bool is_name(const Node* value) const {
    return value->is(Op::Virtual) && static_cast<size_t>(value->slot) < sites.size() &&
           sites[value->slot].name == value;
  }
  // A real value, or the name of an object that is virtual in this heap.
  Node* value_in(const VirtualHeap& heap, Node* node) const;
  Node* field_in(const VirtualHeap& heap, const Node* name, size_t slot) const;
  const Layout& layout_of(const Node* name) const { return *sites[name->slot].layout; }
  static Kind kind_of(const Layout::Slot& slot) { return slot.store->access.kind; }

  // What a field of a virtual object holds where that stands for a constant, at the end of the block so far.
  Node* read_constant(Block* block, Node* constant, const Layout::Slot& field) const;

  VirtualHeap empty_heap() const;
  ObjectState& change(VirtualHeap& heap, const Node* name) const;
  // Stands for any real value while nothing is edited.
  Node* unknown() const { return unknown_; }

  // Allocates the object, and those that it holds, at the end of the block so far. Gives the real object.
  Node* escape(VirtualHeap& heap, Node* name, Block* block, const Node* cause);
  FrameState* translate(const VirtualHeap& heap, FrameState* state);

  void unite(const Node* name, const Node* other);
  // Keeps the sites that this run found not worth replacing. Says whether there were any.
  bool keep_escaping_sites();

 private:
  struct Escape;

  int group_of(int site);
  Node* choose_existing(Block* block, const ObjectState& state, Node* made) const;
  void make_real(Escape& escaping, Node* name);
  void write_field(Escape& escaping, Node* object, const Layout::Slot& slot, Node* value);
  bool translate_values(const VirtualHeap& heap, std::span<Node* const> from, ArenaVector<Node*>& to);
  FrameState* translate_frame(const VirtualHeap& heap, FrameState* frame);
  Node* mention(const VirtualHeap& heap, Node* value);

  std::span<Node*> bindings_;
  Node* const unknown_;
  ArenaVector<Node*> mentioned_;  // The virtual objects that the state being translated reaches.
  ArenaVector<Node*> slots_, locks_;
  ArenaVector<FrameState*> last_copies_;  // By inlining depth, so that neighbouring states go on sharing their callers.
};

// Whether a Load of a field would give the same if it came earlier, as JLS 17.5.3 allows for a final field.
bool may_read_early(const Node& access);

// These give the heap at the start of a block, from those at the ends of its predecessors (by block id).
VirtualHeap join_heaps(VirtualRun& run, const ObjectLiveness& liveness, Block* block, std::span<VirtualHeap> at_end);
VirtualHeap enter_loop(VirtualRun& run, const ObjectLiveness& liveness, Block* header, VirtualHeap& before);
void close_loop(VirtualRun& run, const ObjectLiveness& liveness, Block* header, VirtualHeap& at_header,
                VirtualHeap& at_back_edge);

}  // namespace ijen::ir

// Puts the objects that cannot be split, but that nothing keeps, on the thread's object stack:
//   a = NewArray 16; Store a[i]; Call sum, a  =>  a = NewArray 16 (on the stack); Store a[i]; Call sum, a; Release a
//
// [DESIGN] The object stack
// It is a small piece of Eden that is used over and over, so it stays in the cache and brings no collection nearer. Its
// objects are ordinary young objects, and releasing one only moves the top back if the object is still on top. So not
// releasing is always safe, and nothing has to be moved to the heap: a frame that is unwound, deoptimized or
// invalidated simply leaves its objects where they are, and a collection copies the live ones out like any others.

#include <algorithm>

#include "heap/object_layout.h"
#include "optimizer/control_flow.h"
#include "optimizer/escape/argument_escape.h"
#include "optimizer/escape/object_liveness.h"
#include "optimizer/passes.h"
#include "runtime/class.h"

namespace ijen::ir {
namespace {

// The object must be zeroed by the code that allocates it.
constexpr size_t kLargestObject = 512;
constexpr float kColdAllocation = 0.05F;

class StackAllocator {
 public:
  explicit StackAllocator(Compilation& compilation)
      : compilation_(compilation),
        graph_(compilation.graph),
        by_node_(graph_.arena.make_array<Candidate*>(graph_.node_count)) {}

  bool run() {
    ArenaVector<Node*> objects = find_candidates();
    if (objects.empty()) return false;
    // The cheap reasons first, so that few callees are read.
    for_each_use([](Candidate&, const Node* user, size_t index) { return is_call(user) || is_harmless(user, index); });
    for_each_use([&](Candidate& object, const Node* user, size_t index) {
      return !is_call(user) || only_borrows(*user, index, *object.type, object.assumptions);
    });
    objects.erase_if([&](const Node* object) { return by_node_[object->id] == nullptr; });
    if (objects.empty()) return false;
    for (Node* object : objects) accept(object);
    insert_releases(objects.span());
    return true;
  }

 private:
  struct Candidate {
    Class* type;
    uint16_t bytes;
    ArenaVector<Assumption> assumptions;
  };

  static bool is_call(const Node* node) { return node->is(Op::Call) || node->is(Op::CallVirtual); }

  static bool is_harmless(const Node* user, size_t index) {
    switch (user->op) {
      case Op::Load:
      case Op::Store:
      case Op::ClassOf:
      case Op::ArrayLength:
      case Op::MonitorEnter:
      case Op::MonitorExit: return index == 0;
      case Op::Guard:
      case Op::Branch:
      case Op::Select: return index < 2;
      case Op::ArrayCopy: return true;
      // A leaf cannot keep an address, since objects move; but it may hash one.
      case Op::CallLeaf:
        return user->input(index)->is(Op::NewArray) && user->inputs.size() > 1 && user->rep != Rep::Ref;
      default: return false;
    }
  }

  ArenaVector<Node*> find_candidates() {
    ArenaVector<Node*> objects(graph_.arena);
    for (const Block* block : graph_.blocks) {
      if (block->frequency < kColdAllocation) continue;
      for (Node* node : block->nodes) {
        Class* type = plain_allocated_class(node, kLargestObject);
        if (type == nullptr) continue;
        size_t bytes = size_without_hash(data_end(*type, type->is_array() ? node->input(1)->bits : 0));
        if (bytes > kLargestObject) continue;
        by_node_[node->id] = graph_.arena.make<Candidate>(
            Candidate{type, static_cast<uint16_t>(bytes), ArenaVector<Assumption>(graph_.arena)});
        objects.push_back(node);
      }
    }
    return objects;
  }

  // Drops the candidates with a use that `allows` refuses.
  template <class Allows>
  void for_each_use(Allows allows) {
    for (const Block* block : graph_.blocks) {
      for_each_node(*block, [&](const Node* user) {
        for (size_t i = 0; i < user->inputs.size(); ++i) {
          Candidate*& candidate = by_node_[user->input(i)->id];
          if (candidate != nullptr && !allows(*candidate, user, i)) candidate = nullptr;
        }
      });
    }
  }

  void accept(Node* object) {
    const Candidate& candidate = *by_node_[object->id];
    object->stack_bytes = candidate.bytes;
    // If an assumption broke, a callee could publish the object before this frame had taken its locks.
    object->is_thread_local = candidate.assumptions.empty();
    for (const Assumption& assumption : candidate.assumptions) compilation_.assume(assumption);
    compilation_.decide(Verdict::AllocatedOnStack, *object, "nothing keeps it", candidate.type);
  }

  // Each object goes at the end of the block in which it dies, the newest first.
  void insert_releases(std::span<Node*> objects) {
    ObjectLiveness liveness(graph_, objects);
    auto is_in = [&](const Block* block, const Node* object) {
      return object->block == block || liveness.is_live(block, object);
    };
    auto is_held_to_end = [&](const Block* block, const Node* object) {
      if (!is_in(block, object)) return false;
      if (block->terminator()->is(Op::Try) ||
          (block->terminator()->is(Op::Branch) && block->terminator()->input(0)->rep == Rep::Ref))
        return true;
      return std::any_of(block->successors.begin(), block->successors.end(),
                         [&](const Block* next) { return liveness.is_live(next, object); });
    };
    for (Block* block : graph_.blocks) {
      if (block->terminator()->is(Op::Deoptimize) || block->terminator()->is(Op::Unreachable)) continue;
      for (size_t i = objects.size(); i-- > 0;) {
        Node* object = objects[i];
        bool is_here = is_in(block, object);
        bool died_on_edge =
            !is_here && block->predecessors.size() == 1 && is_held_to_end(block->predecessors[0], object);
        if (!died_on_edge && (!is_here || is_held_to_end(block, object))) continue;
        Node* release = graph_.new_node(Op::Release, Rep::None, {object});
        release->stack_bytes = object->stack_bytes;
        release->access.alias = alias::kThread;
        release->block = block;
        // A call stays next to its Try.
        block->nodes.insert(block->nodes.size() - (block->terminator()->is(Op::Try) ? 2 : 1), release);
      }
    }
  }

  Compilation& compilation_;
  Graph& graph_;
  std::span<Candidate*> by_node_;
};

}  // namespace

bool allocate_on_stack(Compilation& compilation) { return StackAllocator(compilation).run(); }

}  // namespace ijen::ir

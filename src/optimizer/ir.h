#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "base/arena.h"
#include "classfile/descriptor.h"
#include "codegen/runtime_calls.h"
#include "heap/object.h"
#include "optimizer/operations.h"
#include "runtime/observer.h"
#include "runtime/unloading.h"

// [DESIGN] The optimizer's IR
// SSA over a control-flow graph that is always reducible, in one arena. Every node but a constant has a place in a
// block, so there is no scheduling, and nothing records uses: a pass that replaces a node leaves a forwarding pointer,
// and one sweep follows them all. Checks are guards that deoptimize, so the common path stays one long block. The
// graph is low from the start (addresses, class words, fused comparisons): each node is a few machine instructions.
namespace ijen {
class Class;
class Field;
class Method;
enum class Surprise : uint8_t;
}  // namespace ijen

namespace ijen::ir {

struct Block;
struct FrameState;
struct Loop;
class Portability;

constexpr Rep rep_of(Kind kind) {
  constexpr Rep kReps[] = {Rep::Int,   Rep::Int,  Rep::Int,    Rep::Int, Rep::Int,
                           Rep::Float, Rep::Long, Rep::Double, Rep::Ref, Rep::None};
  return kReps[static_cast<int>(kind)];
}
constexpr bool is_floating(Rep rep) { return rep == Rep::Float || rep == Rep::Double; }
constexpr bool is_integral(Rep rep) { return rep == Rep::Int || rep == Rep::Long; }
constexpr int slots_of(Rep rep) { return rep == Rep::None ? 0 : rep == Rep::Long || rep == Rep::Double ? 2 : 1; }

// What is known of a value.
struct Type {
  int64_t min = INT64_MIN, max = INT64_MAX;  // Of an Int or a Long.
  Class* klass = nullptr;                    // A Ref is null or an instance of this, if this is set.
  bool exact = false;                        // Not of a subclass.
  bool non_null = false;

  bool contains(int64_t value) const { return min <= value && value <= max; }
  bool operator==(const Type&) const = default;
};

// Accesses with different aliases never touch the same memory, except that kAny touches everything that can change.
// The rest are one for each array element kind and one for each field.
using Alias = uint16_t;
namespace alias {
constexpr Alias kAny = 0;
constexpr Alias kImmutable = 1;
constexpr Alias kThread = 2;  // The VM's own data, which is never cached.
constexpr Alias kFirstArray = 3;
constexpr Alias kFirstField = kFirstArray + static_cast<Alias>(Kind::Void);
constexpr Alias kCurrentThread = kFirstField, kScopedValueCache = kFirstField + 1;  // Fields of the VM's Thread.
constexpr Alias of_array(Kind element) {
  return kFirstArray + static_cast<Alias>(element == Kind::Boolean ? Kind::Byte : element);
}
}  // namespace alias

struct Access {
  int32_t offset = 0;
  Alias alias = alias::kAny;
  Kind kind = Kind::Void;
  uint8_t shift : 2 = 0;
  bool needs_barrier : 1 = false;
  bool is_ordered : 1 = false;  // A volatile or acquiring load, which later accesses must not pass.
  bool is_final : 1 = false;    // Only a constructor of the object writes here, so calls do not.
  bool is_unsafe : 1 = false;   // The address comes from Unsafe, so no type test can tell whether it is valid.

  bool operator==(const Access&) const = default;
};

struct LeafFunction {
  std::string_view name;
  const void* function;
};

struct Lanes {
  Op op;
  Rep rep;
  Rep from;  // Of a conversion's input.
  uint8_t count;
};

// The instruction that a node was built for: the index of an activation, and a bytecode index in it.
struct Origin {
  uint16_t activation = 0;  // Zero for the nodes that later passes make up.
  uint16_t bci = 0;

  explicit operator bool() const { return activation != 0; }
  bool operator==(const Origin&) const = default;
};

// The compiled method, or one that is inlined.
struct Activation {
  const Method* method;
  Origin call;
};

struct Node {
  Op op;
  Rep rep;
  Condition condition = Condition::Equal;
  bool if_unordered = false;
  Surprise surprise{};
  bool is_full = false;
  bool assumes_failure = false;   // A guard's state is right only if its test has failed.
  uint8_t stable_dimensions = 0;  // Of a constant array whose elements change only from zero.
  bool is_thread_local = false;   // Of an allocation: no other thread ever sees the object.
  uint16_t stack_bytes = 0;       // Of an allocation on the object stack.
  uint32_t group = 0;             // Of a New with room for others: a bit for the word after each object.
  uint32_t id = 0;                // Below Graph::node_count, for side tables.
  uint32_t use_count = 0;         // By nodes and frame states; valid after count_uses.
  Access access;
  Origin origin;
  std::span<Node*> inputs;
  Block* block = nullptr;
  FrameState* state = nullptr;
  Node* replacement = nullptr;
  union {
    uint64_t bits = 0;
    int slot;
    Lanes lanes;
    Class* klass;
    Field* field;  // Of a Load or a Store, if it is known.
    Method* method;
    RuntimeCall runtime_call;
    const LeafFunction* leaf;
    const std::span<uint16_t>* table;
  };
  Ref* root = nullptr;  // For the back end it is below 2 GB and outlives the code.
  Type type;

  Node* input(size_t index) const { return inputs[index]; }
  bool is(Op other) const { return op == other; }
  bool has(uint16_t effects) const { return (effect::kOfOperation[static_cast<int>(op)] & effects) != 0; }
  // A constant whose bits are known: a number, null or a mirror.
  bool is_immediate() const { return op == Op::Constant && root == nullptr; }
  bool is_zero() const { return is_immediate() && bits == 0; }
  // Of an immediate; an Int is sign-extended.
  int64_t integer() const { return rep == Rep::Int ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits); }
};

struct VirtualField {
  uint32_t offset;
  Kind kind;
  Node* value;  // May be a Virtual.
};

// An object that deoptimization must allocate. Fields that are not listed are zero.
struct VirtualObject {
  Node* name;  // Its Virtual node.
  Class* klass;
  int32_t length;  // Of an array.
  std::span<VirtualField> fields;
  bool is_box = false;  // It came from valueOf, and so must come from there again. Its one field is listed.
};

// One interpreter frame. Nodes share states, and states share callers.
struct FrameState {
  Method* method;
  int bci;                 // May be kEntryBci.
  FrameState* caller;      // If the method is inlined; it is in a call and has popped the arguments.
  std::span<Node*> slots;  // As FrameImage::slots; null where nothing is live.
  // The frame's locks, oldest first, its method's own included. In the finished graph an entry is null if the lock is
  // on the thread's lock stack; otherwise it was elided, and deoptimization must lock that object at that position.
  std::span<Node*> locks;
  uint32_t elided_locks = 0;  // A bit for each entry.
  // Only in the state that a node points at: every Virtual that the whole chain reaches.
  std::span<VirtualObject> objects;
  uint32_t mark = 0;  // For visiting each state once.
};

// Shows `visit` each non-null value (a Node*&) that deoptimization needs, constants and Virtual names included.
template <class Visit>
void for_each_value(FrameState& state, Visit visit) {
  for (VirtualObject& object : state.objects) {
    for (VirtualField& field : object.fields) visit(field.value);
  }
  for (FrameState* frame = &state; frame != nullptr; frame = frame->caller) {
    for (Node*& value : frame->slots) {
      if (value != nullptr) visit(value);
    }
    for (Node*& value : frame->locks) {
      if (value != nullptr) visit(value);
    }
  }
}

struct Block {
  explicit Block(Arena& arena) : phis(arena), nodes(arena), predecessors(arena), successors(arena) {}

  uint32_t id = 0;  // Its index in Graph::blocks.
  ArenaVector<Node*> phis;
  ArenaVector<Node*> nodes;          // The last is the terminator.
  ArenaVector<Block*> predecessors;  // A loop header has two: the preheader, then the back edge.
  ArenaVector<Block*> successors;
  float frequency = 0;   // Runs for each entry to the code.
  float likelihood = 1;  // Of coming here from the predecessor, if that has other successors.
  Loop* loop = nullptr;  // The innermost.

  Block* dominator = nullptr;
  uint32_t dominator_depth = 0;

  Node* terminator() const { return nodes.back(); }
  bool is_loop_header() const;
  int loop_depth() const;
  bool dominates(const Block* other) const;
};

// Its blocks are Graph::blocks[header->id] to [last->id].
struct Loop {
  Block* header = nullptr;
  Block* last = nullptr;
  Loop* parent = nullptr;
  int depth = 1;
  bool is_innermost = true;
  float trips = 1;  // Runs of the header for each entry.

  bool contains(const Block* block) const {
    return block != nullptr && header->id <= block->id && block->id <= last->id;
  }
  Block* preheader() const { return header->predecessors[0]; }
  Block* back_edge() const { return header->predecessors[1]; }
};

inline bool Block::is_loop_header() const { return loop != nullptr && loop->header == this; }
inline int Block::loop_depth() const { return loop == nullptr ? 0 : loop->depth; }

// No edge is ever critical: a block with several successors is the only predecessor of each.
class Graph {
 public:
  Graph(Arena& memory, Method& compiled, int entry_bci);

  Arena& arena;
  Method& method;
  const int osr_bci;           // kEntryBci, unless the code is entered at a loop head.
  ArenaVector<Block*> blocks;  // In reverse postorder, with each loop's blocks together. The first is the entry.
  ArenaVector<Block*> layout;  // The same blocks in the order to emit them: likely successors next, cold ones last.
  ArenaVector<Loop*> loops;    // Outer before inner.
  ArenaVector<Node*> constants;
  ArenaVector<Node*> objects;  // The constants that have a root.
  ClassPins
      pins;  // Every class that the code knows: they stay until it is installed, and it goes when one of them does.
  ArenaVector<Activation> activations;  // The first stands for none.
  ArenaVector<CodePosition> positions;  // The back end fills this for an observer.
  Origin origin;                        // Of the nodes that are made now.
  Portability* portability = nullptr;   // Set if the code is for later runs; see portable.h.
  uint32_t node_count = 0;
  Alias alias_count = alias::kScopedValueCache + 1;

  // These put the result in no list.
  Block* new_block() { return arena.make<Block>(arena); }
  Node* new_node(Op op, Rep rep, std::span<Node* const> inputs);
  Node* new_node(Op op, Rep rep, std::initializer_list<Node*> inputs = {}) {
    return new_node(op, rep, std::span(inputs.begin(), inputs.size()));
  }
  Node* clone(const Node& node);

  // Equal constants are one node.
  Node* constant(Rep rep, uint64_t bits);
  Node* integer(Rep rep, int64_t value) {
    return constant(rep, rep == Rep::Int ? static_cast<uint32_t>(value) : value);
  }
  Node* int_constant(int32_t value) { return integer(Rep::Int, value); }
  Node* null() { return constant(Rep::Ref, 0); }
  Node* class_constant(const Class& type) {
    pins.add(type);
    return constant(Rep::Int, low_address(&type));
  }
  Node* object_constant(Ref object);

  uint32_t new_mark() { return ++last_mark_; }

 private:
  std::span<Node*> constant_table_;
  uint32_t last_mark_ = 0;
};

inline Node* resolve(Node* node) {
  while (node->replacement != nullptr) node = node->replacement;
  return node;
}

// Follows every forwarding pointer and takes the replaced nodes out of their blocks.
void apply_replacements(Graph& graph);
void count_uses(Graph& graph);

// Shows `visit` the inputs (as Node*&), and the values of the node's frames that have not been seen under this mark.
template <class Visit>
void for_each_new_use(Node& node, uint32_t mark, Visit visit) {
  for (Node*& input : node.inputs) visit(input);
  for (FrameState* frame = node.state; frame != nullptr && frame->mark != mark; frame = frame->caller) {
    frame->mark = mark;
    for (VirtualObject& object : frame->objects) {
      for (VirtualField& field : object.fields) visit(field.value);
    }
    for (std::span<Node*> values : {frame->slots, frame->locks}) {
      for (Node*& value : values) {
        if (value != nullptr) visit(value);
      }
    }
  }
}

template <class Visit>
void for_each_node(const Block& block, Visit visit) {
  for (Node* phi : block.phis) visit(phi);
  for (Node* node : block.nodes) visit(node);
}

}  // namespace ijen::ir

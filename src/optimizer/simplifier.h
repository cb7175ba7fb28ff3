#pragma once

#include "optimizer/compilation.h"
#include "optimizer/facts.h"
#include "optimizer/known_memory.h"

// [DESIGN] Simplifying on the way in
// Nodes reach a block through one door. It folds constants, finds an equal node that dominates, answers loads from
// earlier accesses, and drops checks that earlier checks imply. The graph builder uses it, so that dead code is never
// parsed and inlining sees folded arguments; the `simplify` pass feeds a finished graph through it again, when it is
// known what each loop writes.
namespace ijen::ir {

class Simplifier {
 public:
  explicit Simplifier(Compilation& owner);

  Compilation& compilation;
  Graph& graph;
  Facts facts;

  // Null in code that cannot be reached, where nothing is added.
  Block* block() const { return block_; }
  // Starts a block whose forward predecessors are finished, and are all of its predecessors but a back edge.
  // `loop_writes` is for a loop header.
  void enter(Block* block, const WriteSet* loop_writes = nullptr);
  void enter_unknown_loop(Block* header, bool may_write_finals);
  // Goes on at the end of a block that was entered before.
  void resume(Block* block);
  // The common input, or null; renews the phi's type. Its block's predecessors must all be finished.
  Node* simplify_phi(Node* phi);

  // Returns the node that stands for the value: this one, appended, or another. Not for guards and terminators.
  Node* add(Node* node);
  Node* append(Node* node);  // As it is.

  // Rewrites the test into its simplest form, and answers it if it can.
  std::optional<bool> decide(Test& test);
  Type type_of(const Node* node) const { return facts.type_of(node); }

  Node* add(Op op, Rep rep, std::initializer_list<Node*> inputs) { return add(graph.new_node(op, rep, inputs)); }
  Node* binary(Op op, Node* a, Node* b) { return add(op, a->rep, {a, b}); }
  Node* binary(Op op, Node* a, int64_t b);
  Node* convert(Rep to, Node* value) { return value->rep == to ? value : add(Op::Convert, to, {value}); }
  Node* narrow(Kind kind, Node* value);  // To what a load of `kind` would give after a store.
  Node* select(const Test& test, Node* if_true, Node* if_false);
  Node* boolean(const Test& test) { return select(test, graph.int_constant(1), graph.int_constant(0)); }
  Node* class_of(Node* object) { return add(Op::ClassOf, Rep::Int, {object}); }
  Node* length_of(Node* array) { return add(Op::ArrayLength, Rep::Int, {array}); }
  Node* load(Node* base, Node* index, const Access& access, const Type& type, Field* field = nullptr);
  Node* load_field(Node* object, Field& field);
  // A part of the VM's own data that does not change. `address` is an Int, a Long or a mirror.
  Node* load_fixed(Node* address, size_t offset, Kind kind, const Type& type);
  void store(Node* base, Node* index, Access access, Node* value, Field* field = nullptr);

 private:
  struct Numbered {
    Node* node;
    Numbered* next;
  };

  void start(Block* block, std::span<Block*> sources);
  KnownMemory merge_memory(Block* block);
  Node* add_pure(Node* node);
  Node* add_load(Node* node);
  Node* add_store(Node* node);
  Node* find_equal(const Node& node) const;
  Node* number(Node* node);
  KnownMemory& memory() { return memories_[block_->id]; }

  Block* block_ = nullptr;
  ArenaVector<KnownMemory> memories_;  // By block id, at the end of what the block has so far.
  std::span<Numbered*> numbered_;
  const bool remembers_memory_;
};

// The rules. Each returns an equal and simpler node that is already in the graph, or null.
Node* fold_arithmetic(Simplifier& simplifier, Node* node);
Node* fold_division(Simplifier& simplifier, Node* node);
Node* fold_object_query(Simplifier& simplifier, Node* node);  // ClassOf, ArrayLength and Load.
void simplify_test(Simplifier& simplifier, Test& test);
// The range of an integer operation, from those of its inputs at the current place.
Type infer_range(const Facts& facts, const Node* node);

Node* constant_at(Graph& graph, Ref object, uint32_t offset, Kind kind);  // What the field holds now.

// The Class (an Int) that a mirror stands for, and the reverse.
Node* class_of_mirror(Simplifier& simplifier, Node* mirror);
Node* mirror_of_class(Simplifier& simplifier, Node* type);
bool is_mirror_load(const Node* node);  // Whether mirror_of_class made it.
// The only class whose instances can be of this type, perhaps by a new assumption; or null.
Class* only_class_of(Compilation& compilation, const Type& type);

constexpr Access element_access(Kind kind) {
  return {.offset = kElementsOffset,
          .alias = alias::of_array(kind),
          .kind = kind,
          .shift = static_cast<uint8_t>(size_shift(kind) & 3)};
}

}  // namespace ijen::ir

#include "optimizer/ir.h"

#include "optimizer/portable.h"
#include "optimizer/types.h"
#include "runtime/class.h"

namespace ijen::ir {
namespace {

constexpr size_t kFirstConstantTableSize = 128;

Node*& find_constant(std::span<Node*> table, Rep rep, uint64_t bits) {
  size_t index = (bits + static_cast<uint64_t>(rep)) * 0x9E3779B97F4A7C15 >> 40;
  for (;; ++index) {
    Node*& entry = table[index & (table.size() - 1)];
    if (entry == nullptr || (entry->rep == rep && entry->bits == bits)) return entry;
  }
}

}  // namespace

std::string_view name_of(Op op) {
  static constexpr std::string_view kNames[] = {
#define IJEN_NAME(name, effects) #name,
      IJEN_OPERATIONS(IJEN_NAME)
#undef IJEN_NAME
  };
  return kNames[static_cast<int>(op)];
}

std::string_view name_of(Condition condition) {
  static constexpr std::string_view kNames[] = {"Equal",   "NotEqual",   "Less",    "GreaterEqual",
                                                "Greater", "LessEqual",  "Below",   "AboveEqual",
                                                "Above",   "BelowEqual", "Subtype", "NotSubtype"};
  return kNames[static_cast<int>(condition)];
}

bool Block::dominates(const Block* other) const {
  while (other->dominator_depth > dominator_depth) other = other->dominator;
  return other == this;
}

Graph::Graph(Arena& memory, Method& compiled, int entry_bci)
    : arena(memory),
      method(compiled),
      osr_bci(entry_bci),
      blocks(memory),
      layout(memory),
      loops(memory),
      constants(memory),
      objects(memory),
      activations(memory),
      positions(memory),
      constant_table_(memory.make_array<Node*>(kFirstConstantTableSize)) {
  activations.push_back({});
}

Node* Graph::new_node(Op op, Rep rep, std::span<Node* const> inputs) {
  Node* node = arena.make<Node>(Node{op, rep});
  node->id = node_count++;
  node->origin = origin;
  node->inputs = arena.copy(inputs);
  node->type = any_value(rep);
  return node;
}

Node* Graph::clone(const Node& node) {
  Node* copy = arena.make<Node>(node);
  copy->id = node_count++;
  copy->inputs = arena.copy(node.inputs);
  return copy;
}

Node* Graph::constant(Rep rep, uint64_t bits) {
  Node*& entry = find_constant(constant_table_, rep, bits);
  if (entry != nullptr) return entry;
  Node* node = entry = new_node(Op::Constant, rep);
  node->bits = bits;
  if (rep == Rep::Ref && bits != 0) {
    node->type = exact_instance(class_of(Ref(bits)));
    pins.add(class_of_mirror(Ref(bits)));
  } else if (!is_floating(rep)) {
    node->type = range(node->integer(), node->integer());
  }
  constants.push_back(node);
  if (2 * constants.size() > constant_table_.size()) {
    constant_table_ = arena.make_array<Node*>(4 * constant_table_.size());
    for (Node* known : constants) {
      if (known->is_immediate()) find_constant(constant_table_, known->rep, known->bits) = known;
    }
  }
  return node;
}

Node* Graph::object_constant(Ref object) {
  if (reinterpret_cast<uintptr_t>(object.address()) < address_map::kHeap) return constant(Rep::Ref, object.bits());
  if (portability != nullptr) {
    portability->refuse();
    return null();
  }
  for (Node* node : objects) {
    if (*node->root == object) return node;
  }
  Node* node = new_node(Op::Constant, Rep::Ref);
  pins.add(class_of(object));
  node->root = arena.make<Ref>(object);
  node->type = exact_instance(class_of(object));
  constants.push_back(node);
  objects.push_back(node);
  return node;
}

void apply_replacements(Graph& graph) {
  uint32_t mark = graph.new_mark();
  auto is_replaced = [](const Node* node) { return node->replacement != nullptr; };
  for (Block* block : graph.blocks) {
    block->phis.erase_if(is_replaced);
    block->nodes.erase_if(is_replaced);
    for_each_node(*block, [&](Node* node) { for_each_new_use(*node, mark, [](Node*& use) { use = resolve(use); }); });
  }
}

void count_uses(Graph& graph) {
  for (Node* constant : graph.constants) constant->use_count = 0;
  for (Block* block : graph.blocks) for_each_node(*block, [](Node* node) { node->use_count = 0; });
  uint32_t mark = graph.new_mark();
  for (Block* block : graph.blocks) {
    for_each_node(*block, [&](Node* node) { for_each_new_use(*node, mark, [](Node* use) { ++use->use_count; }); });
  }
}

}  // namespace ijen::ir

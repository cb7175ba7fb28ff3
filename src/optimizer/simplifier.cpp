#include "optimizer/simplifier.h"

#include <algorithm>

#include "optimizer/control_flow.h"
#include "optimizer/types.h"
#include "runtime/class.h"

namespace ijen::ir {
namespace {

constexpr size_t kValueBuckets = 1024;
constexpr int kMostValuesSearched = 16;
// A wider join has too many cold paths for a phi to beat a load.
constexpr size_t kWidestMemoryPhi = 4;

size_t hash_of(const Node& node) {
  uint64_t hash = static_cast<uint64_t>(node.op) + node.access.offset;
  for (const Node* input : node.inputs) hash = hash * 1021 + input->id;
  return hash * 0x9E3779B97F4A7C15 >> 40;
}

bool are_equal(const Node& a, const Node& b) {
  return a.op == b.op && a.rep == b.rep && a.bits == b.bits && a.condition == b.condition &&
         a.if_unordered == b.if_unordered && a.access == b.access &&
         std::equal(a.inputs.begin(), a.inputs.end(), b.inputs.begin(), b.inputs.end());
}

bool is_cacheable(const Access& access) {
  return access.alias >= alias::kFirstArray && !access.is_unsafe && !access.is_ordered;
}

}  // namespace

Simplifier::Simplifier(Compilation& owner)
    : compilation(owner),
      graph(owner.graph),
      facts(owner.arena),
      memories_(owner.arena),
      numbered_(owner.arena.make_array<Numbered*>(kValueBuckets)),
      remembers_memory_(is_enabled("loads")) {}

void Simplifier::resume(Block* block) {
  block_ = block;
  if (block != nullptr) facts.move_to(block);
}

void Simplifier::start(Block* block, std::span<Block*> sources) {
  if (block->id >= memories_.size()) memories_.resize(block->id + 64);
  if (!sources.empty()) {
    Block* dominator = sources[0];
    for (Block* source : sources) dominator = common_dominator(dominator, source);
    block->dominator = dominator;
    block->dominator_depth = dominator->dominator_depth + 1;
    memories_[block->id] = sources.size() == 1 ? memories_[dominator->id].share() : merge_memory(block);
  }
  resume(block);
}

void Simplifier::enter(Block* block, const WriteSet* loop_writes) {
  std::span<Block*> sources = block->predecessors.span();
  start(block, loop_writes != nullptr ? sources.first(1) : sources);
  if (loop_writes != nullptr) {
    memory().forget_if(graph.arena,
                       [&](const KnownMemory::Entry& entry) { return loop_writes->may_change(entry.access); });
  } else if (sources.size() == 1 && sources[0]->terminator()->is(Op::Branch)) {
    Test test = Test::of(sources[0]->terminator());
    facts.learn(sources[0]->successors[0] == block ? test : test.negated());
  }
}

void Simplifier::enter_unknown_loop(Block* header, bool may_write_finals) {
  start(header, header->predecessors.span());
  memory().forget_if(graph.arena,
                     [&](const KnownMemory::Entry& entry) { return may_write_finals || !entry.access.is_final; });
}

KnownMemory Simplifier::merge_memory(Block* block) {
  std::span<Block*> sources = block->predecessors.span();
  KnownMemory merged = memories_[sources[0]->id].share();
  std::span<const KnownMemory::Entry> candidates = merged.entries();
  auto value_from = [&](const Block* source, const KnownMemory::Entry& entry) {
    return memories_[source->id].find(entry.base, entry.index, entry.access);
  };
  merged.forget_if(graph.arena, [&](const KnownMemory::Entry& entry) {
    return std::any_of(sources.begin() + 1, sources.end(),
                       [&](const Block* source) { return value_from(source, entry) != entry.value; });
  });
  if (merged.entries().size() == candidates.size() || sources.size() > kWidestMemoryPhi) return merged;

  for (const KnownMemory::Entry& entry : candidates) {
    Node* values[kWidestMemoryPhi];
    size_t count = 0;
    while (count < sources.size() && (values[count] = value_from(sources[count], entry)) != nullptr) ++count;
    if (count < sources.size() || std::count(values, values + count, entry.value) == std::ssize(sources)) continue;
    Node* phi = graph.new_node(Op::Phi, entry.value->rep, std::span(values, count));
    phi->block = block;
    block->phis.push_back(phi);
    simplify_phi(phi);
    merged.remember(graph.arena, {entry.base, entry.index, phi, entry.access});
  }
  return merged;
}

Node* Simplifier::simplify_phi(Node* phi) {
  Node* common = nullptr;
  bool varies = false;
  Type type;
  for (size_t i = 0; i < phi->inputs.size(); ++i) {
    Node* input = phi->inputs[i] = resolve(phi->input(i));
    if (input == phi) continue;
    facts.move_to(phi->block->predecessors[i]);
    type = common == nullptr ? type_of(input) : join(type, type_of(input));
    varies |= common != nullptr && common != input;
    common = input;
  }
  resume(block_);
  if (!varies) return common;
  phi->type = meet(phi->type, type);
  return nullptr;
}

Node* Simplifier::append(Node* node) {
  if (block_ == nullptr) return node;
  node->block = block_;
  block_->nodes.push_back(node);
  if (is_write(*node)) memory().forget_written_by(graph.arena, *node);
  return node;
}

Node* Simplifier::find_equal(const Node& node) const {
  int budget = kMostValuesSearched;
  for (const Numbered* entry = numbered_[hash_of(node) % kValueBuckets]; entry != nullptr && budget-- > 0;
       entry = entry->next) {
    if (are_equal(*entry->node, node) && facts.is_dominator(entry->node->block)) return entry->node;
  }
  return nullptr;
}

Node* Simplifier::number(Node* node) {
  if (Node* equal = find_equal(*node)) {
    facts.refine(equal, node->type);
    return equal;
  }
  Numbered*& bucket = numbered_[hash_of(*node) % kValueBuckets];
  bucket = graph.arena.make<Numbered>(Numbered{node, bucket});
  return append(node);
}

Node* Simplifier::add_pure(Node* node) {
  for (Node*& input : node->inputs) {
    if (!is_integral(input->rep) || input->is_immediate()) continue;
    Type type = type_of(input);
    if (is_single(type)) input = graph.integer(input->rep, type.min);
  }
  bool is_query = node->is(Op::ClassOf) || node->is(Op::ArrayLength);
  if (Node* folded = is_query ? fold_object_query(*this, node) : fold_arithmetic(*this, node)) return folded;
  if (is_integral(node->rep)) {
    node->type = meet(node->type, infer_range(facts, node));
    if (is_single(node->type)) return graph.integer(node->rep, node->type.min);
  }
  if (node->is(Op::Rem)) {
    // A second division costs many times a multiplication.
    Node division = *node;
    division.op = Op::Div;
    if (Node* quotient = find_equal(division)) {
      Node* remainder = binary(Op::Sub, node->input(0), binary(Op::Mul, quotient, node->input(1)));
      facts.refine(remainder, node->type);
      return remainder;
    }
  }
  return number(node);
}

Node* Simplifier::add_load(Node* node) {
  if (Node* folded = fold_object_query(*this, node)) return folded;
  if (node->access.alias == alias::kImmutable) return number(node);
  if (!is_cacheable(node->access) || !remembers_memory_) return append(node);
  if (Node* known = memory().find(node->input(0), node->input(1), node->access)) {
    Node* value = narrow(node->access.kind, resolve(known));
    facts.refine(value, node->type);
    return value;
  }
  memory().remember(graph.arena, {node->input(0), node->input(1), node, node->access});
  return append(node);
}

Node* Simplifier::add_store(Node* node) {
  Node*& value = node->inputs[2];
  // A mirror never moves and is never young.
  if (value->is_immediate()) node->access.needs_barrier = false;
  append(node);
  if (is_cacheable(node->access) && remembers_memory_) {
    memory().remember(graph.arena, {node->input(0), node->input(1), value, node->access});
  }
  return node;
}

Node* Simplifier::add(Node* node) {
  if (block_ == nullptr) return node;
  if (node->has(effect::kPure)) return add_pure(node);
  if (node->is(Op::Load)) return add_load(node);
  if (node->is(Op::Store)) return add_store(node);
  if (node->is(Op::NewArray)) {
    if (Class* type = constant_class(node->input(0))) node->type = exact_instance(*type);
  }
  return append(node);
}

std::optional<bool> Simplifier::decide(Test& test) {
  if (block_ == nullptr) return true;
  simplify_test(*this, test);
  return facts.decide(test);
}

Node* Simplifier::binary(Op op, Node* a, int64_t b) {
  bool is_shift = op >= Op::Shl && op <= Op::RotateLeft;
  return binary(op, a, graph.integer(is_shift ? Rep::Int : a->rep, b));
}

Node* Simplifier::narrow(Kind kind, Node* value) {
  if (kind >= Kind::Int) return value;
  if (kind == Kind::Boolean || kind == Kind::Char) return binary(Op::And, value, type_of_kind(kind).max);
  Node* node = graph.new_node(Op::Narrow, Rep::Int, {value});
  node->access.kind = kind;
  return add(node);
}

Node* Simplifier::select(const Test& test, Node* if_true, Node* if_false) {
  Node* node = graph.new_node(Op::Select, if_true->rep, {test.a, test.b, if_true, if_false});
  test.store_in(node);
  return add(node);
}

Node* Simplifier::load(Node* base, Node* index, const Access& access, const Type& type, Field* field) {
  Node* node = graph.new_node(Op::Load, rep_of(access.kind), {base, index});
  node->access = access;
  node->type = type;
  node->field = field;
  return add(node);
}

Node* Simplifier::load_field(Node* object, Field& field) {
  Access access = compilation.access_to(field);
  return load(object, graph.int_constant(0), access, compilation.type_of(field), &field);
}

Node* Simplifier::load_fixed(Node* address, size_t offset, Kind kind, const Type& type) {
  Access access{.offset = static_cast<int32_t>(offset), .alias = alias::kImmutable, .kind = kind, .is_unsafe = true};
  Node* base = address->rep == Rep::Int ? add(Op::ZeroExtend, Rep::Long, {address}) : address;
  return load(base, graph.int_constant(0), access, type);
}

void Simplifier::store(Node* base, Node* index, Access access, Node* value, Field* field) {
  Node* node = graph.new_node(Op::Store, Rep::None, {base, index, value});
  access.needs_barrier = access.kind == Kind::Reference;
  node->access = access;
  node->field = field;
  add(node);
}

}  // namespace ijen::ir

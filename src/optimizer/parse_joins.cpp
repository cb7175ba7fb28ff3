// Jump threading, done while parsing so that SSA never needs repair. Where paths meet, a look ahead finds whether the
// code only moves values about and then branches or leaves. A path that knows how that branch goes parses the stretch
// on its own, where it folds away; the others are joined first. So flags, and results like null or -1 that only steer
// control, never become phis.

#include <algorithm>

#include "classfile/stack_effect.h"
#include "optimizer/parser.h"
#include "optimizer/types.h"

namespace ijen::ir {
namespace {

using enum Bytecode;

constexpr int kLongestLookahead = 10;
constexpr size_t kMostPaths = 24;

// Where a value comes from: a slot of the frame at the join, or a constant.
struct Source {
  size_t slot = 0;
  Node* constant = nullptr;
  Class* instance_of = nullptr;  // If set, the value is the answer of this type test.
};

}  // namespace

class Parser::Lookahead {
 public:
  Lookahead(Parser& parser, int bci, size_t top) : parser_(parser), graph_(parser.graph_), top_(top) {
    for (int count = 0; count < kLongestLookahead && end_ == End::None; ++count) {
      if (bci == parser.code_block_->end) {
        end_ = End::Leaves;
      } else if (Instruction instruction(parser.code_.bytes(), bci); step(instruction)) {
        bci = instruction.next_bci();
      } else {
        return;
      }
    }
  }

  bool is_promising() const { return end_ == End::Branches || (end_ == End::Leaves && !has_cast_); }

  // Whether the path would leave no code behind.
  bool is_free_for(const Edge& edge) const {
    if (end_ == End::Leaves) return true;
    parser_.builder.resume(edge.block);
    Test test{condition_, value_of(left_, edge), value_of(right_, edge)};
    if (test.a == nullptr || test.b == nullptr || (has_cast_ && !value_of(cast_, edge)->is(Op::Constant))) return false;
    return parser_.builder.decide(test).has_value();
  }

 private:
  enum class End : uint8_t { None, Branches, Leaves };

  Node* value_of(const Source& source, const Edge& edge) const {
    Node* value = source.constant != nullptr ? source.constant : edge.slots[source.slot];
    if (source.instance_of == nullptr) return value;
    Type type = parser_.builder.type_of(value);
    if (is_null(type)) return graph_.int_constant(0);
    if (type.klass == nullptr) return nullptr;
    if (type.klass->is_subtype_of(*source.instance_of)) return type.non_null ? graph_.int_constant(1) : nullptr;
    return type.exact || are_disjoint(*type.klass, *source.instance_of) ? graph_.int_constant(0) : nullptr;
  }

  Source read(size_t slot) const {
    for (size_t i = write_count_; i-- > 0;) {
      if (writes_[i].first == slot) return writes_[i].second;
    }
    return {slot};
  }
  bool write(size_t slot, const Source& source) {
    writes_[write_count_++] = {slot, source};
    return true;
  }
  bool push(const Source& source) { return write(top_++, source); }
  Source pop() { return read(--top_); }

  bool push_static(Instruction instruction) {
    if (graph_.portability != nullptr) return false;
    const Class& user = parser_.method.origin();
    PoolEntry entry = pool_slot(user, instruction).load();
    if ((entry.ready & PoolEntry::kGetStatic) == 0 || entry.kind != Kind::Reference) return false;
    Field& field = *field_if_resolved(user, instruction.pool_index());
    return parser_.builder.compilation.access_to(field).is_final &&
           push({.constant = graph_.object_constant(*entry.as<Ref>())});
  }

  bool test_type(Instruction instruction) {
    Class* type = class_if_resolved(parser_.method.origin(), instruction.pool_index());
    Source object = pop();
    if (instruction.raw_bytecode() == checkcast) {
      cast_ = object;
      return type != nullptr && !std::exchange(has_cast_, true) && push(object);
    }
    object.instance_of = type;
    return type != nullptr && push(object);
  }

  bool branch(Bytecode bytecode) {
    condition_ = branch_condition(bytecode);
    right_ = bytecode >= ifnull ? Source{.constant = graph_.null()}
             : bytecode <= ifle ? Source{.constant = graph_.int_constant(0)}
                                : pop();
    left_ = pop();
    end_ = End::Branches;
    return true;
  }

  // False at an instruction that does real work.
  bool step(Instruction instruction) {
    Bytecode bytecode = instruction.bytecode();
    if (is_load(bytecode)) return !is_wide(local_kind(bytecode)) && push(read(instruction.local()));
    if (is_store(bytecode)) return !is_wide(local_kind(bytecode)) && write(instruction.local(), pop());
    if (bytecode == aconst_null) return push({.constant = graph_.null()});
    if (in_range(bytecode, iconst_m1, iconst_5))
      return push({.constant = graph_.int_constant(distance(iconst_0, bytecode))});
    if (bytecode == bipush) return push({.constant = graph_.int_constant(static_cast<int8_t>(instruction.bytes()[1]))});
    if (bytecode == Bytecode::dup) return push(read(top_ - 1));
    if (bytecode == getstatic) return push_static(instruction);
    if (in_range(bytecode, checkcast, Bytecode:: instanceof)) return test_type(instruction);
    if (is_conditional_branch(bytecode)) return branch(bytecode);
    bool returns =
        in_range(bytecode, ireturn, return_) && parser_.caller != nullptr && !parser_.method.is_synchronized();
    if (returns || bytecode == goto_) end_ = End::Leaves;
    return end_ == End::Leaves;
  }

  Parser& parser_;
  Graph& graph_;
  size_t top_;
  std::pair<size_t, Source> writes_[kLongestLookahead];
  size_t write_count_ = 0;
  End end_ = End::None;
  Condition condition_ = Condition::Equal;
  Source left_, right_, cast_;
  bool has_cast_ = false;
};

void Parser::parse_edges(std::span<Edge> edges, int bci) {
  size_t joined = edges.size();
  if (edges.size() > 1 && edges.size() <= kMostPaths && is_enabled("threading")) {
    Lookahead ahead(*this, bci, edges[0].slots.size());
    if (ahead.is_promising()) {
      joined = std::partition(edges.begin(), edges.end(), [&](const Edge& edge) { return !ahead.is_free_for(edge); }) -
               edges.begin();
    }
  }
  for (size_t first = 0, count = 0; first < edges.size(); first += count) {
    count = first < joined ? joined : 1;
    merge_edges(edges.subspan(first, count), bci);
    parse_from(bci);
  }
}

// In `f(n - 1) + f(n - 2)`, the way that the first call has gone tells much about the way that the second will.
bool Parser::decides_next_call(const Invocation& call) const {
  constexpr size_t kMostWays = 4;
  if (call.target != &method || call.outcomes.size() < 2 || call.outcomes.size() > kMostWays ||
      !is_enabled("threading"))
    return false;
  if (std::any_of(call.arguments.begin(), call.arguments.end(),
                  [](const Node* value) { return !is_integral(value->rep); }))
    return false;
  Instruction first(code_.bytes(), bci_), next(code_.bytes(), next_bci_);
  int calls = 0;
  for (int count = 0; next.bci() != code_block_->end; next = Instruction(code_.bytes(), next.next_bci())) {
    if (++count > kLongestLookahead) return false;
    if (next.raw_bytecode() == first.raw_bytecode() && next.pool_index() == first.pool_index()) ++calls;
  }
  return calls == 1;
}

void Parser::continue_with(const Outcomes& outcomes, bool separately) {
  size_t top = top_;
  size_t result_slots = outcomes.empty() || outcomes[0].value == nullptr ? 0 : slots_of(outcomes[0].value->rep);
  if (outcomes.size() <= 1 || (!separately && !Lookahead(*this, next_bci_, top + result_slots).is_promising())) {
    if (Node* value = builder.merge(outcomes.span())) push(value);
    return;
  }
  ArenaVector<Edge> edges(graph_.arena);
  for (const Outcome& outcome : outcomes) {
    builder.resume(outcome.block);
    top_ = top;
    if (outcome.value != nullptr) push(outcome.value);
    edges.push_back(current_edge());
  }
  if (!separately) return parse_edges(edges.span(), next_bci_);
  const int bci = next_bci_;
  for (const Edge& edge : edges) {
    restore(edge);
    parse_from(bci);
  }
}

}  // namespace ijen::ir

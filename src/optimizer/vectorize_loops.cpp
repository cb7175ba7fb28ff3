// Puts a loop over whole vectors before a counted loop that treats each element alike. The original does the rest.
//   for (i = s; i < n; ++i) a[i] += b[i]  =>  for (i = s; i < n - 7; i += 8) a[i..i+7] += b[i..i+7];
//                                             for (; i < n; ++i) a[i] += b[i]
// Narrow elements are widened to Int lanes, as scalar code widens them, unless only their low bits matter. Only
// integers are summed across lanes, since floating-point addition depends on its order.

#include <algorithm>

#include "optimizer/back_end.h"
#include "optimizer/control_flow.h"
#include "optimizer/induction.h"
#include "optimizer/passes.h"
#include "optimizer/types.h"

namespace ijen::ir {
namespace {

constexpr int kVectorBytes = 32;
constexpr float kFewestVectorTrips = 1.5F;
constexpr size_t kMostBodyNodes = 120;
constexpr size_t kMostOverlapChecks = 12;

bool works_on_lanes(Op op, Rep rep) {
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::And:
    case Op::Or:
    case Op::Xor: return true;
    case Op::Mul: return rep != Rep::Long;
    case Op::Min:
    case Op::Max: return rep == Rep::Int;
    case Op::Div:
    case Op::Sqrt:
    case Op::Floor:
    case Op::Ceil:
    case Op::Rint:
    case Op::Fma: return is_floating(rep);
    default: return false;
  }
}

// The others need Java's answers for NaN and overflow, or AVX-512.
bool converts_lanes(Rep from, Rep to) { return from == Rep::Int || (is_floating(from) && is_floating(to)); }

// Nothing is attached to the graph until the whole loop has proved suitable.
class Vectorizer {
 public:
  Vectorizer(Graph& graph, const Loop& loop, int narrowest_lane)
      : graph_(graph),
        loop_(loop),
        body_(*loop.back_edge()),
        before_(graph.arena),
        vectors_(graph.arena),
        accesses_(graph.arena),
        carried_(graph.arena),
        header_(graph.new_block()),
        repeated_(graph.new_block()),
        after_(graph.new_block()),
        narrowest_lane_(narrowest_lane) {}

  bool run() {
    if (!has_simple_shape()) return false;
    counter_ = make(Op::Phi, Rep::Int, {scalar_counter_->input(0), nullptr});
    counter_->type = scalar_counter_->type;
    for (Node* node : body_.nodes) {
      if ((node->is(Op::Load) || node->is(Op::Store)) && !add_access(node)) return false;
    }
    for (Node* phi : loop_.header->phis) {
      if (!as_induction(phi) && !add_reduction(phi)) return false;
    }
    Node* end = find_end();
    if (accesses_.empty() || end == nullptr) return false;
    attach(end);
    return true;
  }

 private:
  struct Translation {
    const Node* scalar;
    Node* vector;
  };
  struct ElementAccess {
    const Node* scalar;
    Node* offset;  // Its index, less the counter.
  };
  struct Reduction {
    Node* scalar;
    Node* vector;
    Op op;
  };

  bool is_invariant(const Node* node) const { return !loop_.contains(node->block); }
  Node* make(Op op, Rep rep, std::initializer_list<Node*> inputs) { return graph_.new_node(op, rep, inputs); }
  static Node* append(Block* block, Node* node) {
    node->block = block;
    (node->is(Op::Phi) ? block->phis : block->nodes).push_back(node);
    return node;
  }
  Node* before(Node* node) {
    before_.push_back(node);
    return node;
  }
  Node* offset_by(Op op, Node* a, Node* b) {
    if (b->is_zero()) return a;
    if (!a->is_immediate() || !b->is_immediate()) return before(make(op, Rep::Int, {a, b}));
    return graph_.integer(Rep::Int, op == Op::Add ? a->integer() + b->integer() : a->integer() - b->integer());
  }
  Node* with_lanes(Node* node, Op op, Rep rep, Rep from = Rep::None) const {
    node->lanes = {op, rep, from, lane_count_};
    return node;
  }
  Node* lanewise(Op op, Rep rep, std::initializer_list<Node*> inputs, Rep from = Rep::None) {
    if (std::find(inputs.begin(), inputs.end(), nullptr) != inputs.end()) return nullptr;
    return append(repeated_, with_lanes(make(Op::Lanewise, Rep::Vector, inputs), op, rep, from));
  }
  Node* broadcast(Node* value) {
    return with_lanes(make(Op::Broadcast, Rep::Vector, {value}), Op::Broadcast, value->rep);
  }

  // Whether the loop has elements of one narrow size, and no bit of a result depends on a higher bit of an operand.
  bool fits_lanes_of(int bytes) const {
    if (loop_.header->phis.size() > 1 || loop_.trips < kFewestVectorTrips * kVectorBytes / bytes) return false;
    return std::all_of(body_.nodes.begin(), body_.nodes.end(), [&](const Node* node) {
      switch (node->op) {
        case Op::Load:
        case Op::Store: return 1 << size_shift(node->access.kind) == bytes;
        case Op::Narrow: return 1 << size_shift(node->access.kind) >= bytes;
        case Op::Mul: return bytes == 2;
        case Op::Add:
        case Op::Sub:
        case Op::Neg:
        case Op::And:
        case Op::Or:
        case Op::Xor:
        case Op::Jump: return true;
        default: return false;
      }
    });
  }

  bool has_simple_shape() {
    if (body_.nodes.size() > kMostBodyNodes) return false;
    for (const LoopBound& bound : find_bounds(graph_.arena, loop_)) {
      if (bound.block != &body_ || bound.offset != 0 || bound.induction.step != 1 || !is_invariant(bound.limit))
        continue;
      scalar_counter_ = bound.induction.phi;
      limit_ = bound.limit;
    }
    if (scalar_counter_ == nullptr || scalar_counter_->rep != Rep::Int) return false;
    for (const Node* node : loop_.header->nodes) {
      if (!node->is(Op::Poll) && !node->is(Op::Branch)) return false;
    }
    for (const Node* node : body_.nodes) {
      if (!node->has(effect::kPure) && !node->is(Op::Load) && !node->is(Op::Store) && !node->is(Op::Jump)) return false;
      Rep rep = node->is(Op::Store) ? node->input(2)->rep : node->rep;
      if (slots_of(rep) == 2) lane_count_ = kVectorBytes / 8;
      for (const Node* input : node->inputs) {
        if (slots_of(input->rep) == 2) lane_count_ = kVectorBytes / 8;
      }
    }
    for (int bytes = narrowest_lane_; bytes < 4; bytes *= 2) {
      if (lane_count_ == kVectorBytes / 4 && fits_lanes_of(bytes)) lane_count_ = kVectorBytes / bytes;
    }
    return loop_.trips >= kFewestVectorTrips * lane_count_;
  }

  // The invariant amount by which the value exceeds the counter, or null.
  Node* offset_from_counter(Node* value) {
    if (value == scalar_counter_) return graph_.int_constant(0);
    if (is_invariant(value) || value->rep != Rep::Int) return nullptr;
    if (value->is(Op::Phi)) {
      std::optional<Induction> other = as_induction(value);
      return other && other->step == 1 ? offset_by(Op::Sub, other->start(), scalar_counter_->input(0)) : nullptr;
    }
    if (!value->is(Op::Add) && !value->is(Op::Sub)) return nullptr;
    bool is_swapped = value->is(Op::Add) && is_invariant(value->input(0));
    Node* term = value->input(is_swapped ? 0 : 1);
    Node* rest = is_invariant(term) ? offset_from_counter(value->input(is_swapped ? 1 : 0)) : nullptr;
    if (rest == nullptr) return nullptr;
    return rest->is_zero() && value->is(Op::Add) ? term : offset_by(value->op, rest, term);
  }

  Node* translate_rotation(const Node* node) {
    Node* count = node->input(1);
    if (!is_invariant(count)) return nullptr;
    Node* rest = offset_by(Op::Sub, graph_.int_constant(0), count);
    return lanewise(Op::Or, node->rep, {translate_shift(Op::Shl, node, count), translate_shift(Op::Ushr, node, rest)});
  }

  Node* translate_shift(Op op, const Node* node, Node* count) {
    Node* mask = graph_.int_constant(32 * slots_of(node->rep) - 1);
    Node* counts = nullptr;
    if (node->rep == Rep::Long && op == Op::Shr) return nullptr;
    if (count->is_immediate()) {
      counts = vector_of(graph_.integer(node->rep, count->integer() & mask->integer()));
    } else if (is_invariant(count)) {
      count = before(make(Op::And, Rep::Int, {count, mask}));
      counts = before(broadcast(node->rep == Rep::Int ? count : before(make(Op::ZeroExtend, Rep::Long, {count}))));
    } else if (node->rep == Rep::Int) {
      counts = lanewise(Op::And, Rep::Int, {vector_of(count), vector_of(mask)});
    }
    return lanewise(op, node->rep, {vector_of(node->input(0)), counts});
  }

  Node* translate(Node* node) {
    Rep rep = node->rep;
    if (rep == Rep::Ref) return nullptr;
    if (is_invariant(node)) return before(broadcast(node));
    if (node->is(Op::Phi)) {
      Node* offset = offset_from_counter(node);
      if (offset == nullptr || lane_count_ > kVectorBytes / 4) return nullptr;
      Node* steps = before(with_lanes(make(Op::LaneIndexes, Rep::Vector, {}), Op::LaneIndexes, Rep::Int));
      Node* counters = lanewise(Op::Add, rep, {append(repeated_, broadcast(counter_)), steps});
      return offset->is_zero() ? counters : lanewise(Op::Add, rep, {counters, vector_of(offset)});
    }
    auto input = [&](size_t index) { return vector_of(node->input(index)); };
    auto all = [&](uint64_t bits) { return vector_of(graph_.constant(rep, bits)); };
    uint64_t sign = uint64_t{1} << (slots_of(rep) == 2 ? 63 : 31);
    switch (node->op) {
      case Op::Shl:
      case Op::Shr:
      case Op::Ushr: return translate_shift(node->op, node, node->input(1));
      case Op::RotateLeft: return translate_rotation(node);
      case Op::Neg:
        return is_floating(rep) ? lanewise(Op::Xor, rep, {input(0), all(sign)})
                                : lanewise(Op::Sub, rep, {all(0), input(0)});
      case Op::Abs:
        if (is_floating(rep)) return lanewise(Op::And, rep, {input(0), all(sign - 1)});
        return rep == Rep::Int ? lanewise(Op::Abs, rep, {input(0)}) : nullptr;
      case Op::Narrow: {
        if (lane_count_ > kVectorBytes / 4) return input(0);
        Node* unused_bits = all(32 - (8 << size_shift(node->access.kind)));
        return lanewise(Op::Shr, rep, {lanewise(Op::Shl, rep, {input(0), unused_bits}), unused_bits});
      }
      case Op::Bits: return input(0);
      case Op::Convert:
      case Op::ZeroExtend:
        return converts_lanes(node->input(0)->rep, rep) ? lanewise(node->op, rep, {input(0)}, node->input(0)->rep)
                                                        : nullptr;
      default:
        if (!works_on_lanes(node->op, rep)) return nullptr;
        if (node->inputs.size() == 1) return lanewise(node->op, rep, {input(0)});
        if (node->is(Op::Fma)) return lanewise(node->op, rep, {input(0), input(1), input(2)});
        return lanewise(node->op, rep, {input(0), input(1)});
    }
  }

  // Null if there is none.
  Node* vector_of(Node* node) {
    for (const Translation& known : vectors_) {
      if (known.scalar == node) return known.vector;
    }
    Node* vector = translate(node);
    vectors_.push_back({node, vector});
    return vector;
  }

  bool add_access(Node* node) {
    Access access = node->access;
    Node* array = node->input(0);
    bool is_element = access.kind < Kind::Reference && access.alias == alias::of_array(access.kind) &&
                      access.offset == kElementsOffset && !access.is_unsafe && !access.is_ordered;
    Node* offset = is_element && is_invariant(array) ? offset_from_counter(node->input(1)) : nullptr;
    if (offset == nullptr) return false;
    Node* index = counter_;
    if (offset->is_immediate() && counter_->type.min >= 0 && offset->integer() == static_cast<int16_t>(offset->bits)) {
      access.offset += static_cast<int32_t>(offset->integer() * (1 << access.shift));
    } else if (!offset->is_zero()) {
      index = append(repeated_, make(Op::Add, Rep::Int, {counter_, offset}));
    }
    Node* value = node->is(Op::Store) ? vector_of(node->input(2)) : nullptr;
    if (node->is(Op::Store) && value == nullptr) return false;
    Node* vector = value != nullptr ? make(Op::VectorStore, Rep::None, {array, index, value})
                                    : make(Op::VectorLoad, Rep::Vector, {array, index});
    vector->access = access;
    vectors_.push_back({node, append(repeated_, with_lanes(vector, vector->op, rep_of(access.kind)))});
    accesses_.push_back({node, offset});
    return true;
  }

  // The lanes of `value`, which is a chain of the reduction's operation that starts at its phi; or null.
  Node* accumulate(const Reduction& reduction, Node* value) {
    if (value == reduction.scalar) return reduction.vector;
    bool subtracts = value->is(Op::Sub) && reduction.op == Op::Add;
    if (is_invariant(value) || (!value->is(reduction.op) && !subtracts)) return nullptr;
    // Whatever depends on the phi has no vector of its own.
    bool is_swapped = !subtracts && vector_of(value->input(1)) == nullptr;
    Node* term = vector_of(value->input(is_swapped ? 0 : 1));
    if (term == nullptr) return nullptr;
    return lanewise(value->op, value->rep, {accumulate(reduction, value->input(is_swapped ? 1 : 0)), term});
  }

  bool add_reduction(Node* phi) {
    Op op = phi->input(1)->is(Op::Sub) ? Op::Add : phi->input(1)->op;
    if (!is_integral(phi->rep) || op == Op::Mul || !works_on_lanes(op, phi->rep)) return false;
    // For the other operations it does no harm that every lane starts with the initial value.
    Node* start = vector_of(op == Op::Add || op == Op::Xor ? graph_.integer(phi->rep, 0) : phi->input(0));
    Reduction reduction{phi, make(Op::Phi, Rep::Vector, {start, nullptr}), op};
    reduction.vector->inputs[1] = accumulate(reduction, phi->input(1));
    carried_.push_back(reduction);
    return reduction.vector->input(1) != nullptr;
  }

  Node* choose(Condition condition, Node* a, Node* b, Node* if_true, Node* if_false) {
    Node* choice = make(Op::Select, Rep::Int, {a, b, if_true, if_false});
    choice->condition = condition;
    return before(choice);
  }

  // What the counter must stay below; null if the loop can never use vectors. It is the least int if the arrays of
  // this run overlap so that an access would overtake a later one of an earlier iteration.
  Node* find_end() {
    Node* never = graph_.int_constant(INT32_MIN);
    Node* last_lane = graph_.int_constant(lane_count_ - 1);
    Node* limit = limit_->type.min >= 0
                      ? limit_
                      : before(make(Op::Max, Rep::Int, {limit_, offset_by(Op::Add, never, last_lane)}));
    Node* end = offset_by(Op::Add, limit, graph_.int_constant(1 - lane_count_));
    size_t checks = 0;
    for (const ElementAccess& later : accesses_) {
      for (const ElementAccess& earlier : accesses_.span().first(&later - accesses_.data())) {
        const Node &a = *earlier.scalar, &b = *later.scalar;
        if (a.access.alias != b.access.alias || (a.is(Op::Load) && b.is(Op::Load)) || earlier.offset == later.offset)
          continue;
        Node* gap = offset_by(Op::Add, offset_by(Op::Sub, later.offset, earlier.offset), graph_.int_constant(-1));
        if (gap->is_immediate() && gap->bits >= last_lane->bits) continue;
        if ((gap->is_immediate() && a.input(0) == b.input(0)) || ++checks > kMostOverlapChecks) return nullptr;
        Node* if_same = gap->is_immediate() ? never : choose(Condition::Below, gap, last_lane, never, end);
        end = a.input(0) == b.input(0) ? if_same : choose(Condition::Equal, a.input(0), b.input(0), if_same, end);
      }
    }
    return end;
  }

  void hand_over_values() {
    for (Node* phi : loop_.header->phis) {
      std::optional<Induction> induction = as_induction(phi);
      if (!induction || phi == scalar_counter_) continue;
      Node* trips = append(after_, make(Op::Sub, Rep::Int, {counter_, counter_->input(0)}));
      if (phi->rep == Rep::Long) trips = append(after_, make(Op::ZeroExtend, Rep::Long, {trips}));
      Node* moved = append(after_, make(Op::Mul, phi->rep, {trips, graph_.integer(phi->rep, induction->step)}));
      phi->inputs[0] = append(after_, make(Op::Add, phi->rep, {moved, induction->start()}));
    }
    scalar_counter_->inputs[0] = counter_;
    for (auto [phi, vector, op] : carried_) {
      Node* total = append(after_, with_lanes(make(Op::Reduce, phi->rep, {append(header_, vector)}), op, phi->rep));
      phi->inputs[0] = append(after_, make(op, phi->rep, {total, phi->input(0)}));
    }
  }

  void attach(Node* end) {
    Block* preheader = loop_.preheader();
    for (Node* node : before_) insert_before_terminator(preheader, node);
    counter_->inputs[1] = append(repeated_, make(Op::Add, Rep::Int, {counter_, graph_.int_constant(lane_count_)}));
    append(header_, make(Op::Branch, Rep::None, {append(header_, counter_), end}))->condition = Condition::Less;
    append(repeated_, make(Op::Jump, Rep::None, {}));
    hand_over_values();
    append(after_, make(Op::VectorsDone, Rep::None, {}));
    append(after_, make(Op::Jump, Rep::None, {}));

    preheader->successors.clear();
    add_edge(preheader, header_);
    add_edge(header_, repeated_);
    add_edge(header_, after_);
    add_edge(repeated_, header_);
    after_->successors.push_back(loop_.header);
    loop_.header->predecessors[0] = after_;
    after_->likelihood = lane_count_ / (loop_.trips + lane_count_);
    repeated_->likelihood = 1 - after_->likelihood;
    for (Block* next : loop_.header->successors) {
      next->likelihood = next == &body_ ? 1 - 2.0F / lane_count_ : 2.0F / lane_count_;
    }
    for (Block* block : {header_, repeated_, after_}) graph_.blocks.push_back(block);
  }

  Graph& graph_;
  const Loop& loop_;
  Block& body_;
  ArenaVector<Node*> before_;  // For the preheader.
  ArenaVector<Translation> vectors_;
  ArenaVector<ElementAccess> accesses_;
  ArenaVector<Reduction> carried_;
  Block *header_, *repeated_, *after_;
  const int narrowest_lane_;  // In bytes.
  Node* scalar_counter_ = nullptr;
  Node* counter_ = nullptr;
  Node* limit_ = nullptr;
  uint8_t lane_count_ = kVectorBytes / 4;
};

}  // namespace

bool vectorize_loops(Compilation& compilation) {
  if (!has_all_operations()) return false;
  Graph& graph = compilation.graph;
  bool changed = false;
  for (const Loop* loop : graph.loops) {
    // Only a loop of two blocks can be simple enough.
    if (loop->last->id != loop->header->id + 1) continue;
    changed |= Vectorizer(graph, *loop, 1).run() || Vectorizer(graph, *loop, 4).run();
  }
  if (changed) analyze_control_flow(graph);
  return changed;
}

}  // namespace ijen::ir

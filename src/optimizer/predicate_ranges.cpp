// A guard on a value that is linear in a loop's counter holds throughout if it holds at both ends:
//   for (i = s; i < n; ++i) Guard i + k Below length  =>  Guard s + k >= 0; Guard n - 1 + k < length; for (...)
// The ends are computed in 64 bits, where nothing wraps; if they fit an int, so does everything between.

#include "optimizer/induction.h"
#include "optimizer/passes.h"
#include "optimizer/preheader.h"
#include "optimizer/types.h"
#include "runtime/feedback.h"

namespace ijen::ir {
namespace {

constexpr int kDeepestExpression = 5;
constexpr float kFewestTrips = 2.5F;

// A value in the first iteration and in the last.
struct Ends {
  Node* first;
  Node* last;
  int direction;  // 1 if it rises, -1 if it falls, 0 if that is not known.
};

class Predicator {
 public:
  Predicator(Compilation& compilation, const Loop& loop)
      : compilation_(compilation),
        graph_(compilation.graph),
        loop_(loop),
        preheader_(graph_, loop, Surprise::OutOfBounds, Surprise::OtherThrow) {}

  bool run() {
    for (const LoopBound& bound : find_bounds(graph_.arena, loop_)) {
      bool is_usable =
          bound.induction.phi->rep == Rep::Int && bound.block != nullptr && preheader_.is_invariant(bound.limit);
      if (is_usable) bound_ = bound;
    }
    if (bound_.limit == nullptr || loop_.trips < kFewestTrips) return false;
    bool changed = false;
    for (uint32_t id = loop_.header->id; id <= loop_.last->id; ++id) {
      Block* block = graph_.blocks[id];
      if (block->loop != &loop_ || !preheader_.may_bet_on(block)) continue;
      is_after_test_ = bound_.block->dominates(block);
      block->nodes.erase_if([&](const Node* node) {
        bool goes = node->is(Op::Guard) && (predicate(Test::of(node)) || (node->condition < Condition::Subtype &&
                                                                          predicate(Test::of(node).mirrored())));
        if (goes) compilation_.decide(Verdict::CheckHoisted, *node, "it is checked for both ends of the loop");
        changed |= goes;
        return goes;
      });
    }
    return changed;
  }

 private:
  Node* number(int64_t value) { return graph_.integer(Rep::Long, value); }
  Node* widen(Node* value) { return preheader_.add(Op::Convert, Rep::Long, {value}); }
  Node* compute(Op op, Node* a, Node* b) { return preheader_.add(op, Rep::Long, {a, b}); }

  // One multiplication, of the counter itself, cannot overflow 64 bits.
  bool is_linear(Node* value, int depth) const {
    if (value->block == loop_.header && value->is(Op::Phi)) return as_induction(value).has_value();
    if (depth == kDeepestExpression || preheader_.is_invariant(value) || value->inputs.size() != 2) return false;
    bool first_varies = !preheader_.is_invariant(value->input(0));
    Node* varying = value->input(first_varies ? 0 : 1);
    if (!preheader_.is_invariant(value->input(first_varies ? 1 : 0))) return false;
    if (value->is(Op::Add) || value->is(Op::Sub)) return is_linear(varying, depth + 1);
    bool scales =
        value->is(Op::Mul) || (value->is(Op::Shl) && value->input(1)->is_immediate() && value->input(1)->bits < 31);
    return scales && varying == bound_.induction.phi;
  }

  // The counter's last value where the current guard is. Before the start if the loop does not get there.
  Node* last_count() {
    Node*& last = last_counts_[is_after_test_ ? 1 : 0];
    if (last != nullptr) return last;
    int64_t step = bound_.induction.step;
    int64_t sign = step > 0 ? 1 : -1;
    Node* start = widen(bound_.induction.start());
    Node* passing = compute(Op::Add, widen(bound_.limit), number(-bound_.offset - (bound_.is_inclusive ? 0 : sign)));
    // Neither the next value nor the tested sum may wrap around.
    int64_t reach = sign * bound_.offset > 0 ? bound_.offset : 0;
    Condition fits = step > 0 ? Condition::LessEqual : Condition::GreaterEqual;
    Node* end = number(step > 0 ? INT32_MAX : INT32_MIN);
    preheader_.add_guard({fits, compute(Op::Add, start, number(reach)), end});
    if (step != sign) {
      Node* trips = compute(Op::Div, compute(Op::Add, compute(Op::Sub, passing, start), number(step)), number(step));
      passing = compute(Op::Add, start, compute(Op::Add, compute(Op::Mul, trips, number(step)), number(-step)));
    }
    preheader_.add_guard({fits, compute(Op::Add, passing, number(step + reach)), end});
    last = is_after_test_ ? passing
                          : compute(step > 0 ? Op::Max : Op::Min, start, compute(Op::Add, passing, number(step)));
    return last;
  }

  Ends ends_of_phi(Node* phi) {
    int64_t step = phi->input(1)->input(1)->integer();
    Ends ends{widen(phi->input(0)), last_count(), step > 0 ? 1 : -1};
    if (phi == bound_.induction.phi) return ends;
    Node* steps =
        compute(Op::Div, compute(Op::Sub, ends.last, widen(bound_.induction.start())), number(bound_.induction.step));
    ends.last = compute(Op::Add, ends.first, compute(Op::Mul, steps, number(step)));
    return ends;
  }

  Ends ends_of(Node* value) {
    if (value->is(Op::Phi)) return ends_of_phi(value);
    bool first_varies = !preheader_.is_invariant(value->input(0));
    Ends ends = ends_of(value->input(first_varies ? 0 : 1));
    Node* fixed = value->input(first_varies ? 1 : 0);
    if (value->is(Op::Sub) && !first_varies) ends.direction = -ends.direction;
    if (value->is(Op::Mul) && fixed->type.min < 0) ends.direction = 0;
    if (!value->is(Op::Shl)) fixed = widen(fixed);
    for (Node** end : {&ends.first, &ends.last})
      *end = first_varies ? compute(value->op, *end, fixed) : compute(value->op, fixed, *end);
    return ends;
  }

  bool predicate(const Test& test) {
    if (test.a->rep != Rep::Int || !preheader_.is_invariant(test.b) || !is_linear(test.a, 0)) return false;
    Condition condition = test.condition;
    bool is_unsigned = condition == Condition::Below || condition == Condition::BelowEqual;
    bool is_lower_bound = condition == Condition::Greater || condition == Condition::GreaterEqual;
    if (!is_unsigned && !is_lower_bound && condition != Condition::Less && condition != Condition::LessEqual)
      return false;

    Ends ends = ends_of(test.a);
    Node* least = ends.direction == 0  ? compute(Op::Min, ends.first, ends.last)
                  : ends.direction > 0 ? ends.first
                                       : ends.last;
    Node* greatest = ends.direction == 0  ? compute(Op::Max, ends.first, ends.last)
                     : ends.direction > 0 ? ends.last
                                          : ends.first;
    if (is_lower_bound) {
      preheader_.add_guard({condition, least, widen(test.b)});
      preheader_.add_guard({Condition::LessEqual, greatest, number(INT32_MAX)});
    } else {
      bool is_strict = condition == Condition::Below || condition == Condition::Less;
      preheader_.add_guard({Condition::GreaterEqual, least, number(is_unsigned ? 0 : INT32_MIN)});
      preheader_.add_guard({is_strict ? Condition::Less : Condition::LessEqual, greatest, widen(test.b)});
    }
    return true;
  }

  Compilation& compilation_;
  Graph& graph_;
  const Loop& loop_;
  Preheader preheader_;
  LoopBound bound_{};
  bool is_after_test_ = false;
  Node* last_counts_[2] = {};
};

}  // namespace

bool predicate_ranges(Compilation& compilation) {
  bool changed = false;
  for (const Loop* loop : compilation.graph.loops) changed |= Predicator(compilation, *loop).run();
  return changed;
}

}  // namespace ijen::ir

// Lets one guard do the work of later ones in its block. Failing early is safe, since it only deoptimizes.
//   Guard i Below n; Guard i+1 Below n; Guard i+2 Below n  =>  Guard i Below n; Guard i+2 Below n
//   Guard n > 0; Guard n > 1; Guard n > 2                  =>  Guard n > 2
//   Guard i >= 0; n = ArrayLength a; Guard i < n           =>  n = ArrayLength a; Guard i Below n

#include <algorithm>

#include "optimizer/facts.h"
#include "optimizer/passes.h"
#include "optimizer/types.h"
#include "runtime/feedback.h"

namespace ijen::ir {
namespace {

constexpr int64_t kLargestOffset = 1 << 16;
constexpr size_t kFarthestUpperBound = 6;

// index + offset Below length, where the index is null if it is all constant.
struct RangeCheck {
  Node* index;
  int64_t offset;
  Node* length;
};

std::optional<RangeCheck> as_range_check(const Node* node) {
  if (!node->is(Op::Guard) || node->surprise != Surprise::OutOfBounds || node->input(0)->rep != Rep::Int)
    return std::nullopt;
  Test test = node->condition == Condition::Above ? Test::of(node).mirrored() : Test::of(node);
  if (test.condition != Condition::Below || test.b->type.min < 0) return std::nullopt;
  RangeCheck check{test.a, 0, test.b};
  if (test.a->is_immediate()) check = {nullptr, test.a->integer(), test.b};
  if (test.a->is(Op::Add) && test.a->input(1)->is_immediate())
    check = {test.a->input(0), test.a->input(1)->integer(), test.b};
  bool is_near = check.offset >= (check.index == nullptr ? 0 : -kLargestOffset) && check.offset <= kLargestOffset;
  return is_near ? std::optional(check) : std::nullopt;
}

// A merged guard may fail where no check would have, as when a call in between throws.
bool may_merge_into(const Node* guard) {
  const FeedbackVector* feedback = guard->state->method->feedback.acquire();
  return feedback != nullptr && !feedback->saw(Surprise::LoopPredicate, guard->state->bci);
}

class GuardMerger {
 public:
  GuardMerger(Graph& graph, Block* block) : graph_(graph), block_(block), families_(graph.arena) {}

  bool run() {
    bool changed = false;
    for (size_t i = 0; i < block_->nodes.size(); ++i) {
      changed |= merge_signed_bounds(i);
      if (std::optional<RangeCheck> check = as_range_check(block_->nodes[i])) enrol(block_->nodes[i], *check);
    }
    for (const Family& family : families_) changed |= merge(family);
    return changed;
  }

 private:
  // The checks of one length at constant distances from one index.
  struct Family {
    Node* first;
    RangeCheck check;
    int64_t least, greatest;
    int count;
  };

  static bool are_related(const RangeCheck& a, const RangeCheck& b) {
    return a.index == b.index && a.length == b.length;
  }

  void enrol(Node* guard, const RangeCheck& check) {
    for (Family& family : families_) {
      if (!are_related(family.check, check)) continue;
      family.least = std::min(family.least, check.offset);
      family.greatest = std::max(family.greatest, check.offset);
      ++family.count;
      return;
    }
    families_.push_back({guard, check, check.offset, check.offset, 1});
  }

  void insert(size_t& position, Node* node) {
    node->block = block_;
    block_->nodes.insert(position++, node);
  }

  // Both ends are below a length that is below 2^31, and they are close, so nothing between them has wrapped around.
  bool merge(const Family& family) {
    const RangeCheck& check = family.check;
    if (family.count < (check.index == nullptr ? 2 : 3) || !may_merge_into(family.first)) return false;
    size_t position = block_->nodes.index_of(family.first);
    block_->nodes.erase_if([&](const Node* node) {
      std::optional<RangeCheck> other = as_range_check(node);
      return other && are_related(*other, check);
    });
    for (int64_t offset : {family.greatest, family.least}) {
      Node* guard = graph_.clone(*family.first);
      guard->surprise = Surprise::LoopPredicate;
      Node* index = graph_.integer(Rep::Int, offset);
      if (check.index == nullptr) {
        Test{Condition::Above, check.length, index}.store_in(guard);
        insert(position, guard);
        break;
      }
      if (offset != check.offset) {
        if (offset != 0) insert(position, index = graph_.new_node(Op::Add, Rep::Int, {check.index, index}));
        Test{Condition::Below, offset != 0 ? index : check.index, check.length}.store_in(guard);
      }
      insert(position, guard);
    }
    return true;
  }

  // The later guards take the earlier one's state, so all between must be safe without it and have no effect.
  bool merge_signed_bounds(size_t position) {
    Node* upper = block_->nodes[position];
    if (!upper->is(Op::Guard) || upper->condition != Condition::Less || upper->input(0)->rep != Rep::Int ||
        upper->input(1)->type.min < 0)
      return false;
    for (size_t i = position; i-- > 0 && position - i <= kFarthestUpperBound;) {
      Node* node = block_->nodes[i];
      if (node->is(Op::Guard) && node->condition == Condition::GreaterEqual && node->input(0) == upper->input(0) &&
          node->input(1)->is_zero()) {
        if (!may_merge_into(node)) return false;
        upper->condition = Condition::Below;
        for (Node* later : block_->nodes.span().subspan(i + 1, position - i)) {
          if (!later->is(Op::Guard)) continue;
          later->state = node->state;
          later->surprise = Surprise::LoopPredicate;
        }
        node->replacement = upper;
        return true;
      }
      bool is_null_check = node->is(Op::Guard) && node->input(0)->rep == Rep::Ref;
      if (!is_null_check && !node->is(Op::ArrayLength)) return false;
    }
    return false;
  }

  Graph& graph_;
  Block* block_;
  ArenaVector<Family> families_;
};

}  // namespace

bool merge_guards(Compilation& compilation) {
  bool changed = false;
  for (Block* block : compilation.graph.blocks) {
    changed |= GuardMerger(compilation.graph, block).run();
    block->nodes.erase_if([](const Node* node) { return node->replacement != nullptr; });
  }
  return changed;
}

}  // namespace ijen::ir

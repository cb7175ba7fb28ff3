#include "optimizer/facts.h"

#include <algorithm>

#include "optimizer/types.h"
#include "runtime/class.h"

namespace ijen::ir {
namespace {

// Two integers are equal, or else they are ordered one way as signed and one way as unsigned numbers.
constexpr uint8_t kSame = 1, kLessBelow = 2, kLessAbove = 4, kGreaterBelow = 8, kGreaterAbove = 16, kAnyOutcome = 31;
constexpr uint8_t kLess = kLessBelow | kLessAbove, kGreater = kGreaterBelow | kGreaterAbove;
constexpr uint8_t kBelow = kLessBelow | kGreaterBelow, kAbove = kLessAbove | kGreaterAbove;

// A value that is tested on hundreds of paths must not make the walk quadratic.
constexpr int kMostFactsSearched = 48;

constexpr uint8_t outcomes_of(Condition condition) {
  constexpr uint8_t kOfPair[] = {kSame, kLess, kGreater, kBelow, kAbove, kSame};
  uint8_t outcomes = kOfPair[static_cast<int>(condition) / 2];
  return static_cast<int>(condition) % 2 == 0 ? outcomes : outcomes ^ kAnyOutcome;
}

uint8_t compare_ranges(const Type& a, const Type& b) {
  uint8_t outcomes = a.min <= b.max && b.min <= a.max ? kSame : 0;
  if (a.min < b.max) outcomes |= kLess;
  if (a.max > b.min) outcomes |= kGreater;
  // The two orders differ exactly when the signs do.
  if (a.min >= 0 || b.max < 0) outcomes &= ~kLessAbove;
  if (a.max < 0 || b.min >= 0) outcomes &= ~kGreaterBelow;
  return outcomes;
}

bool is_subtype_test(Condition condition) { return condition >= Condition::Subtype; }
bool is_class_test(const Test& test) {
  return is_subtype_test(test.condition) || (test.a->is(Op::ClassOf) && test.condition <= Condition::NotEqual);
}

}  // namespace

void Facts::move_to(Block* block) {
  path_.resize(block->dominator_depth + 1);
  for (; block != nullptr && path_[block->dominator_depth] != block; block = block->dominator) {
    path_[block->dominator_depth] = block;
  }
}

// Until `visit` returns true.
template <class Visit>
void Facts::for_each_fact(const Node* node, Visit visit) const {
  if (node->id >= lists_.size()) return;
  int budget = kMostFactsSearched;
  for (const Fact* fact = lists_[node->id]; fact != nullptr && budget-- > 0; fact = fact->next) {
    if (is_dominator(fact->block) && visit(*fact)) return;
  }
}

Type Facts::type_of(const Node* node) const {
  const Type* type = &node->type;
  for_each_fact(node, [&](const Fact& fact) {
    if (fact.other == nullptr) type = &fact.type;
    return fact.other == nullptr;
  });
  return *type;
}

void Facts::add(Node* node, Node* other, Condition condition, const Type& type) {
  if (node->is(Op::Constant)) return;
  if (node->id >= lists_.size()) lists_.resize(node->id + 64);
  lists_[node->id] = arena_.make<Fact>(Fact{lists_[node->id], path_.back(), other, condition, type});
}

void Facts::refine(Node* node, const Type& type) {
  Type known = type_of(node);
  Type better = meet(known, type);
  if (better != known) add(node, nullptr, Condition::Equal, better);
}

void Facts::learn_range(const Test& test) {
  Type a = type_of(test.a);
  Type b = type_of(test.b);
  Type limits = any_value(test.a->rep);
  switch (test.condition) {
    case Condition::Equal: return refine(test.a, b);
    case Condition::NotEqual:
      if (!is_single(b) || is_single(a)) return;
      return refine(test.a, range(a.min + (a.min == b.min ? 1 : 0), a.max - (a.max == b.min ? 1 : 0)));
    case Condition::Less: return refine(test.a, range(limits.min, std::max(b.max, limits.min + 1) - 1));
    case Condition::LessEqual: return refine(test.a, range(limits.min, b.max));
    case Condition::Greater: return refine(test.a, range(std::min(b.min, limits.max - 1) + 1, limits.max));
    case Condition::GreaterEqual: return refine(test.a, range(b.min, limits.max));
    case Condition::Below:
    case Condition::BelowEqual:
      if (b.min >= 0)
        refine(test.a, range(0, std::max<int64_t>(b.max - (test.condition == Condition::Below ? 1 : 0), 0)));
      return;
    case Condition::Above:
      if (a.min >= 0) refine(test.a, range(std::clamp<int64_t>(b.min, 0, limits.max - 1) + 1, limits.max));
      return;
    default: return;
  }
}

void Facts::learn_class(const Test& test) {
  Class* type = constant_class(test.b);
  if (type == nullptr || !test.a->is(Op::ClassOf)) return;
  if (test.condition == Condition::Equal) refine(test.a->input(0), exact_instance(*type));
  if (test.condition == Condition::Subtype) refine(test.a->input(0), instance_or_null(type));
}

void Facts::learn(const Test& test) {
  if (is_floating(test.a->rep)) return;
  if (test.a->rep == Rep::Ref) {
    if (test.condition == Condition::Equal) {
      refine(test.a, type_of(test.b));
      refine(test.b, type_of(test.a));
    }
    if (test.b->is_zero()) {
      if (test.condition == Condition::NotEqual) refine(test.a, kNonNull);
      return;
    }
  } else if (is_class_test(test)) {
    learn_class(test);
  } else {
    learn_range(test);
    if (!test.b->is_immediate()) learn_range(test.mirrored());
    // A range says all there is to say about these.
    if (test.b->is_immediate() && test.condition >= Condition::Less && test.condition <= Condition::LessEqual) return;
  }
  add(test.a, test.b, test.condition, {});
  if (!is_subtype_test(test.condition)) add(test.b, test.a, mirror(test.condition), {});
}

Facts::Outcomes Facts::recorded_outcomes(const Node* a, const Node* b) const {
  if (a == b) return kSame;
  Outcomes outcomes = kAnyOutcome;
  for_each_fact(a, [&](const Fact& fact) {
    if (fact.other == b && !is_subtype_test(fact.condition)) outcomes &= outcomes_of(fact.condition);
    return false;
  });
  return outcomes;
}

Facts::Outcomes Facts::compare_integers(const Node* a, const Node* b) const {
  return recorded_outcomes(a, b) & compare_ranges(type_of(a), type_of(b));
}

Facts::Outcomes Facts::compare_references(const Node* a, const Node* b) const {
  Type first = type_of(a);
  Type second = type_of(b);
  if (a == b || (is_null(first) && is_null(second))) return kSame;
  auto is_allocated = [](const Node* node) { return node->is(Op::New) || node->is(Op::NewArray); };
  auto is_unique = [&](const Node* node) { return node->is(Op::Constant) || is_allocated(node); };
  bool differ = (is_null(first) && second.non_null) || (is_null(second) && first.non_null) ||
                (is_unique(a) && is_unique(b)) || (is_allocated(a) && b->is(Op::Parameter)) ||
                (is_allocated(b) && a->is(Op::Parameter));
  if (!differ && (first.non_null || second.non_null) && first.klass != nullptr && second.klass != nullptr) {
    differ = are_disjoint(*first.klass, *second.klass);
  }
  return differ ? kAnyOutcome ^ kSame : recorded_outcomes(a, b);
}

// The usual reasons why an index is less than a length that it was never compared with.
bool Facts::is_less(const Node* a, const Node* b) const {
  auto at_most = [&](const Node* x, const Node* y) { return (compare_integers(x, y) & kGreater) == 0; };
  auto is_decrement = [&](const Node* x) {
    return x->is(Op::Add) && x->input(1)->is_immediate() && x->input(1)->integer() < 0 &&
           type_of(x->input(0)).min >= any_value(x->rep).min - x->input(1)->integer();
  };
  auto is_below_limit = [&](const Node* x) { return is_decrement(x) && at_most(x->input(0), b); };
  if (is_below_limit(a)) return true;
  if (a->is(Op::Rem) && a->input(1) == b) return type_of(b).min >= 0;
  if (a->is(Op::And)) {
    for (const Node* mask : a->inputs) {
      if (is_below_limit(mask) && type_of(mask->input(0)).min + mask->input(1)->integer() >= 0) return true;
    }
  }
  bool found = false;
  for_each_fact(a, [&](const Fact& fact) {
    if (fact.other == nullptr || fact.other == b || is_subtype_test(fact.condition)) return false;
    Outcomes outcomes = outcomes_of(fact.condition) & compare_ranges(type_of(a), type_of(fact.other));
    found = (outcomes & kGreater) == 0 &&
            (is_below_limit(fact.other) || ((outcomes & kSame) == 0 && at_most(fact.other, b)));
    return found;
  });
  return found;
}

// For Equal and Subtype.
std::optional<bool> Facts::decide_class(const Test& test) const {
  if (test.a == test.b) return true;
  Class* wanted = constant_class(test.b);
  bool is_equality = test.condition == Condition::Equal;
  Type known =
      test.a->is(Op::ClassOf) ? type_of(test.a->input(0)) : Type{.klass = constant_class(test.a), .exact = true};
  if (wanted != nullptr && known.klass != nullptr) {
    if (known.exact) return is_equality ? known.klass == wanted : known.klass->is_subtype_of(*wanted);
    if (is_equality ? !wanted->is_subtype_of(*known.klass) : are_disjoint(*known.klass, *wanted)) return false;
    if (!is_equality && known.klass->is_subtype_of(*wanted)) return true;
  }
  std::optional<bool> answer;
  for_each_fact(test.a, [&](const Fact& fact) {
    if (fact.other != test.b) return false;
    if (fact.condition == test.condition || fact.condition == Condition::Equal) answer = true;
    if (fact.condition == negate(test.condition) || fact.condition == Condition::NotSubtype) answer = false;
    return answer.has_value();
  });
  return answer;
}

std::optional<bool> Facts::decide(const Test& test) const {
  if (is_floating(test.a->rep)) return std::nullopt;
  bool is_negative = test.condition == Condition::NotEqual || test.condition == Condition::NotSubtype;
  if (is_class_test(test)) {
    std::optional<bool> answer = decide_class(is_negative ? test.negated() : test);
    return answer ? std::optional(*answer != is_negative) : std::nullopt;
  }
  Outcomes wanted = outcomes_of(test.condition);
  Outcomes possible = test.a->rep == Rep::Ref ? compare_references(test.a, test.b) : compare_integers(test.a, test.b);
  bool is_open = (possible & wanted) != 0 && (possible & ~wanted) != 0;
  if (is_open && test.a->rep != Rep::Ref && !test.b->is_immediate() && is_less(test.a, test.b)) possible &= kLess;
  if ((possible & ~wanted) == 0) return true;
  if ((possible & wanted) == 0) return false;
  return std::nullopt;
}

}  // namespace ijen::ir

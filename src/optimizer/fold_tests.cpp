// Rewrites the test of a branch, a guard or a select so that it asks its question of the earliest values it can.

#include "optimizer/simplifier.h"
#include "optimizer/types.h"
#include "runtime/known.h"

namespace ijen::ir {
namespace {

bool is_equality(Condition condition) { return condition <= Condition::NotEqual; }
bool is_signed(Condition condition) { return condition <= Condition::LessEqual; }

bool is_widened_int(const Node* node) {
  return node->is(Op::Convert) && node->rep == Rep::Long && node->input(0)->rep == Rep::Int;
}

// Compare(a, b) < 0  =>  a < b
bool open_comparison(Simplifier& s, Test& test) {
  if (!test.a->is(Op::Compare) || !test.b->is_zero() || !is_signed(test.condition)) return false;
  Node* compare = test.a;
  bool holds_for_nan =
      s.facts.decide({test.condition, s.graph.int_constant(compare->if_unordered ? 1 : -1), test.b}) == true;
  test = {test.condition, compare->input(0), compare->input(1), is_floating(compare->input(0)->rep) && holds_for_nan};
  return true;
}

// Select(t, 1, 0) != 0  =>  t
bool open_select(Simplifier& s, Test& test) {
  Node* select = test.a;
  if (!select->is(Op::Select) || !test.b->is(Op::Constant)) return false;
  if (!select->input(2)->is(Op::Constant) || !select->input(3)->is(Op::Constant)) return false;
  std::optional<bool> if_true = s.facts.decide({test.condition, select->input(2), test.b});
  std::optional<bool> if_false = s.facts.decide({test.condition, select->input(3), test.b});
  if (!if_true || !if_false || if_true == if_false) return false;
  test = *if_true ? Test::of(select) : Test::of(select).negated();
  return true;
}

// (long) a < (long) b  =>  a < b;  a - b == 0  =>  a == b
bool open_arithmetic(Simplifier& s, Test& test) {
  if (is_widened_int(test.a) &&
      (is_widened_int(test.b) || (test.b->is_immediate() && any_value(Rep::Int).contains(test.b->integer())))) {
    test.b = test.b->is_immediate() ? s.graph.integer(Rep::Int, test.b->integer()) : test.b->input(0);
    test.a = test.a->input(0);
    return true;
  }
  if (!is_equality(test.condition) || !test.b->is_zero() || !is_integral(test.a->rep)) return false;
  if (!test.a->is(Op::Sub) && !test.a->is(Op::Xor)) return false;
  test = {test.condition, test.a->input(0), test.a->input(1)};
  return true;
}

// a.getClass() == B.class  =>  ClassOf(a) == B
bool open_mirrors(Simplifier& s, Test& test) {
  if (!is_mirror_load(test.a)) return false;
  Ref mirror = constant_object(test.b);
  if (!is_mirror_load(test.b) && !(mirror && &class_of(mirror) == core.class_class)) return false;
  test = {test.condition, class_of_mirror(s, test.a), class_of_mirror(s, test.b)};
  return true;
}

void simplify_subtype_test(Simplifier& s, Test& test) {
  Class* wanted = constant_class(test.b);
  if (wanted == nullptr) return;
  if (wanted == core.object && test.a->is(Op::ClassOf)) test.a = test.b;
  // Only an object's class is sure to be concrete and linked.
  if (!test.a->is(Op::ClassOf) || s.facts.decide(test)) return;
  if (Class* only = only_class_of(s.compilation, instance_or_null(wanted))) {
    test = {test.condition == Condition::Subtype ? Condition::Equal : Condition::NotEqual, test.a,
            s.graph.class_constant(*only)};
  }
}

}  // namespace

void simplify_test(Simplifier& simplifier, Test& test) {
  if (test.condition >= Condition::Subtype) return simplify_subtype_test(simplifier, test);
  do {
    bool is_backwards =
        test.a->is(Op::Constant) ? !test.b->is(Op::Constant) : test.b->is(Op::ClassOf) && !test.a->is(Op::ClassOf);
    if (is_backwards) test = test.mirrored();
  } while (open_comparison(simplifier, test) || open_select(simplifier, test) || open_arithmetic(simplifier, test) ||
           open_mirrors(simplifier, test));
  if (test.condition >= Condition::Subtype) simplify_subtype_test(simplifier, test);
}

}  // namespace ijen::ir

// Moves what does not change in a loop to before it. The graph does not record which checks protect a load, so one
// that moves takes along checks of its own, unless what is known before the loop makes them needless:
//   loop { Guard a != null; n = ArrayLength a; ... }  =>  Guard a != null; n = ArrayLength a; loop { ... }

#include <algorithm>

#include "optimizer/control_flow.h"
#include "optimizer/known_memory.h"
#include "optimizer/passes.h"
#include "optimizer/portable.h"
#include "optimizer/preheader.h"
#include "optimizer/types.h"
#include "runtime/feedback.h"
#include "runtime/known.h"

namespace ijen::ir {
namespace {

bool is_element(const Access& access) {
  return access.alias >= alias::kFirstArray && access.alias < alias::kFirstField;
}

// What the verifier has proved of the base of an access that it has seen.
Class* class_of_base(const Node* access) {
  if (access->field != nullptr) return access->field->is_static() ? nullptr : access->field->holder.get();
  if (!is_element(access->access) || access->access.is_unsafe || access->access.kind == Kind::Byte) return nullptr;
  return access->access.kind == Kind::Reference ? core.object_array : &primitive_array_class(access->access.kind);
}

void learn_everything(Facts& facts, const Graph& graph) {
  for (Block* block : graph.blocks) {
    facts.move_to(block);
    if (const Block* source = block->dominator;
        block->predecessors.size() == 1 && source->terminator()->is(Op::Branch)) {
      Test test = Test::of(source->terminator());
      facts.learn(source->successors[0] == block ? test : test.negated());
    }
    for (const Node* node : block->nodes) {
      if (node->is(Op::Guard)) facts.learn(Test::of(node));
      if (node->is(Op::Load) || node->is(Op::Store))
        facts.refine(node->input(0), instance_or_null(class_of_base(node)));
    }
  }
}

class Hoister {
 public:
  Hoister(Compilation& compilation, Facts& facts, const Loop& loop)
      : compilation_(compilation),
        graph_(compilation.graph),
        facts_(facts),
        loop_(loop),
        preheader_(graph_, loop, Surprise::LoopPredicate, Surprise::WrongValue),
        writes_(WriteSet::of_loop(graph_, loop)),
        is_optional_(graph_.arena.make_array<bool>(loop.last->id + 1 - loop.header->id)) {}

  bool run() {
    facts_.move_to(loop_.preheader());
    bool changed = false;
    for (uint32_t id = loop_.header->id; id <= loop_.last->id; ++id) {
      Block* block = graph_.blocks[id];
      bool is_optional = is_optional_[id - loop_.header->id] = follows_invariant_branch(block);
      if (block->loop != &loop_ || !preheader_.is_hot(block)) continue;
      may_bet_ = !is_optional && preheader_.may_bet_on(block);
      block->nodes.erase_if([&](Node* node) {
        bool moves = hoist(node);
        changed |= moves;
        return moves;
      });
    }
    return changed;
  }

 private:
  bool has_invariant_inputs(const Node* node) const {
    return std::all_of(node->inputs.begin(), node->inputs.end(),
                       [&](const Node* input) { return preheader_.is_invariant(input); });
  }

  // Some runs of the loop never come here, and those are the ones in which its checks would fail.
  bool follows_invariant_branch(const Block* block) const {
    if (block == loop_.header) return false;
    const Node* choice = block->dominator->terminator();
    return is_optional_[block->dominator->id - loop_.header->id] ||
           (block->predecessors.size() == 1 && !choice->inputs.empty() && has_invariant_inputs(choice));
  }

  bool ensure(const Test& test) {
    if (std::optional<bool> answer = facts_.decide(test)) return *answer;
    if (!may_bet_) return false;
    preheader_.add_guard(test);
    facts_.learn(test);
    return true;
  }

  bool ensure_object(Node* object) { return ensure({Condition::NotEqual, object, graph_.null()}); }

  bool ensure_instance(Node* object, Class& type) {
    if (!ensure_object(object)) return false;
    if (const Class* known = facts_.type_of(object).klass; known != nullptr && known->is_subtype_of(type)) return true;
    return may_bet_ &&
           ensure({Condition::Subtype, preheader_.add(Op::ClassOf, Rep::Int, {object}), graph_.class_constant(type)});
  }

  bool ensure_array(Node* object) {
    if (!ensure_object(object)) return false;
    if (const Class* known = facts_.type_of(object).klass; known != nullptr && known->is_array()) return true;
    if (!may_bet_) return false;
    Node* type = preheader_.add(Op::ZeroExtend, Rep::Long, {preheader_.add(Op::ClassOf, Rep::Int, {object})});
    Node* component = preheader_.add(Op::Load, Rep::Int, {type, graph_.int_constant(0)});
    component->access = {
        .offset = offsetof(Class, component), .alias = alias::kImmutable, .kind = Kind::Int, .is_unsafe = true};
    return ensure({Condition::NotEqual, component, graph_.int_constant(0)});
  }

  bool ensure_loadable(Node* load) {
    Node* base = load->input(0);
    const Access& access = load->access;
    if (access.alias == alias::kImmutable) {
      bool is_in_class = base->is(Op::ZeroExtend) && base->input(0)->is(Op::ClassOf) &&
                         access.offset < static_cast<int32_t>(sizeof(Class));
      return is_in_class;
    }
    if (access.alias < alias::kFirstArray || access.is_unsafe || access.is_ordered || writes_.may_change(access))
      return false;
    if (base->is(Op::ThreadPointer)) return true;
    // In portable code a gate in the loop may be what says that a static has its value.
    if (load->field != nullptr && load->field->is_static())
      return graph_.portability == nullptr || graph_.portability->is_ready_at_entry(*load->field->holder);
    if (load->field != nullptr) return ensure_instance(base, *load->field->holder);
    Class* array = class_of_base(load);
    if (array == nullptr) array = facts_.type_of(base).klass;
    if (!may_bet_ || array == nullptr || !array->is_array() || alias::of_array(array->component->kind) != access.alias)
      return false;
    if (!ensure_instance(base, *array)) return false;
    Node* length = preheader_.add(Op::ArrayLength, Rep::Int, {base});
    length->type = range(0, kMaxArrayLength);
    return ensure({Condition::Below, load->input(1), length});
  }

  bool ensure_safe(Node* node) {
    switch (node->op) {
      case Op::Load: return ensure_loadable(node);
      case Op::ClassOf: return ensure_object(node->input(0));
      case Op::ArrayLength: return ensure_array(node->input(0));
      case Op::Div:
      case Op::Rem:
        return is_floating(node->rep) || ensure({Condition::NotEqual, node->input(1), graph_.integer(node->rep, 0)});
      case Op::CallPure: return false;  // A leaf routine may trust its arguments.
      default: return node->has(effect::kPure) && !node->has(effect::kGuarded);
    }
  }

  bool hoist(Node* node) {
    if (!has_invariant_inputs(node)) return false;
    if (node->is(Op::Guard)) {
      if (!ensure(Test::of(node))) return false;
      compilation_.decide(Verdict::CheckHoisted, *node, "its answer does not change in the loop");
      return true;
    }
    if (!ensure_safe(node)) return false;
    // Its type may have come from tests in the loop.
    if (node->is(Op::Load) && node->access.alias != alias::kImmutable && !node->input(0)->is(Op::ThreadPointer)) {
      node->type = node->field != nullptr ? compilation_.type_of(*node->field) : type_of_kind(node->access.kind);
    } else if (!node->is(Op::Load) && !node->is(Op::ArrayLength)) {
      node->type = any_value(node->rep);
    }
    insert_before_terminator(loop_.preheader(), node);
    return true;
  }

  Compilation& compilation_;
  Graph& graph_;
  Facts& facts_;
  const Loop& loop_;
  Preheader preheader_;
  WriteSet writes_;
  std::span<bool> is_optional_;
  bool may_bet_ = false;
};

}  // namespace

bool hoist_invariants(Compilation& compilation) {
  Graph& graph = compilation.graph;
  if (graph.loops.empty()) return false;
  Facts facts(graph.arena);
  learn_everything(facts, graph);
  bool changed = false;
  for (size_t i = graph.loops.size(); i-- > 0;) changed |= Hoister(compilation, facts, *graph.loops[i]).run();
  return changed;
}

}  // namespace ijen::ir

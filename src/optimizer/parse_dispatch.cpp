// Virtual and interface calls: bound by the receiver's exact type, by the class hierarchy, or by tests for the classes
// that the site has seen.

#include <algorithm>

#include "optimizer/parser.h"
#include "optimizer/portable.h"
#include "optimizer/types.h"
#include "runtime/member_lookup.h"

namespace ijen::ir {
namespace {

constexpr float kAlmostAlways = 0.9999F;
constexpr size_t kMostComparedClasses = 2;
// A test must catch this share of the calls that reach it, or it only delays the dispatch...
constexpr float kWorthwhileShare = 0.25F;
// ...unless it is one of several for small methods that inline, which together catch this share.
constexpr float kWorthwhileTail = 0.7F;
constexpr size_t kSmallMethod = 64;
// Where a call is rare, a table look-up is smaller than a chain of tests and hardly slower.
constexpr float kRareCall = 0.02F;
constexpr float kFewestPortableCalls = 500;
constexpr size_t kLongestChain = 3;

Method* select_for(Class& receiver, Method& resolved) {
  if (receiver.state == ClassState::Loaded || !receiver.is_subtype_of(*resolved.holder)) return nullptr;
  Method* target = select_method(receiver, resolved);
  return target != nullptr && !target->is_abstract() ? target : nullptr;
}

}  // namespace

class Parser::ReceiverTests {
 public:
  ReceiverTests(Parser& parser, const Invocation& call)
      : parser_(parser),
        builder_(parser.builder),
        graph_(parser.graph_),
        call_(call),
        groups_(graph_.arena),
        missed_(graph_.arena),
        actual_(builder_.class_of(call.arguments[0])) {}

  // Leaves the builder where no test has matched, if that can happen.
  void build(const ReceiverSlot& profile) {
    form_groups(profile);
    std::span<Group*> chosen = choose_groups();
    is_exhaustive_ = graph_.portability == nullptr && others_ == 0 && chosen.size() == groups_.size() &&
                     !parser_.saw(Surprise::WrongClass);
    test_groups(chosen);
    for (Group* group : chosen) {
      builder_.merge(group->matched.span());
      parser_.call_direct(call_for(*group));
    }
    builder_.merge(missed_.span());
  }

 private:
  // The receivers that run one method.
  struct Group {
    Group(Arena& arena, Method* selected) : target(selected), classes(arena), matched(arena) {}

    Method* target;
    float count = 0;
    ArenaVector<ReceiverCount> classes;
    Outcomes matched;
  };
  struct Candidate {
    Node* tested;  // The receiver's class, or the method that it selects.
    uint32_t address;
    float count;
    Group* group;
  };

  void form_groups(const ReceiverSlot& profile) {
    const Class* known = builder_.type_of(call_.arguments[0]).klass;
    total_ = others_ = static_cast<float>(profile.megamorphic_count());
    for (ReceiverCount seen : builder_.compilation.receivers_of(profile)) {
      if (known != nullptr && !seen.type->is_subtype_of(*known)) continue;
      seen.count = std::max(seen.count, 1U);
      total_ += static_cast<float>(seen.count);
      Method* target = select_for(*seen.type, *call_.target);
      if (target == nullptr) {
        others_ += static_cast<float>(seen.count);
        continue;
      }
      size_t index = 0;
      while (index < groups_.size() && groups_[index]->target != target) ++index;
      if (index == groups_.size()) groups_.push_back(graph_.arena.make<Group>(graph_.arena, target));
      groups_[index]->count += static_cast<float>(seen.count);
      groups_[index]->classes.push_back(seen);
    }
    std::sort(groups_.begin(), groups_.end(), [](const Group* a, const Group* b) { return a->count > b->count; });
  }

  Invocation call_for(const Group& group) const {
    Invocation part = call_;
    part.target = group.target;
    part.frequency *= group.count / total_;
    return part;
  }

  bool is_small_and_inlined(const Group* group) const {
    return choose_inlining(parser_, call_for(*group)).inlines && group->target->code().bytes().size() <= kSmallMethod;
  }

  std::span<Group*> choose_groups() {
    Group** next = groups_.begin();
    // A look-up is smaller than a test and a call, and it suits any other input.
    if (const Portability* portability = graph_.portability) {
      return {next, std::stable_partition(next, groups_.end(), [&](const Group* group) {
                return group->count >= kWorthwhileShare * total_ &&
                       portability->count_of(call_for(*group).frequency) >= kFewestPortableCalls &&
                       choose_inlining(parser_, call_for(*group)).inlines;
              })};
    }
    float remaining = total_;
    for (; next != groups_.end(); remaining -= (*next++)->count) {
      bool ends_list = next + 1 == groups_.end() && others_ == 0 && !parser_.saw(Surprise::WrongClass);
      if (!ends_list && ((*next)->count < kWorthwhileShare * remaining || call_for(**next).frequency < kRareCall))
        break;
    }
    if (call_.frequency * remaining / total_ < kRareCall) return {groups_.begin(), next};
    Group** tail_end =
        std::stable_partition(next, groups_.end(), [&](const Group* group) { return is_small_and_inlined(group); });
    float caught = 0;
    for (const Group* group : std::span(next, tail_end)) caught += group->count;
    return {groups_.begin(), caught >= kWorthwhileTail * remaining ? tail_end : next};
  }

  void test_groups(std::span<Group*> chosen) {
    ArenaVector<Candidate> candidates(graph_.arena);
    uint16_t index = call_.target->vtable_index;
    bool compares_methods =
        index != Method::kNoVtableIndex && std::any_of(chosen.begin(), chosen.end(), [](const Group* group) {
          return group->classes.size() > kMostComparedClasses;
        });
    for (Group* group : chosen) {
      if (compares_methods) {
        Node* selected =
            builder_.load_fixed(actual_, sizeof(Class) + index * sizeof(Low<Method>), Kind::Int, any_value(Rep::Int));
        candidates.push_back({selected, low_address(group->target), group->count, group});
        continue;
      }
      for (ReceiverCount seen : group->classes) {
        candidates.push_back({actual_, low_address(seen.type), static_cast<float>(seen.count), group});
      }
    }
    search(candidates.span(), total_);
  }

  // `weight` counts the calls that come here, those that will match no candidate too.
  void search(std::span<Candidate> candidates, float weight) {
    if (candidates.empty() || !builder_.is_live()) return builder_.yield(missed_);
    std::sort(candidates.begin(), candidates.end(),
              [](const Candidate& a, const Candidate& b) { return a.count > b.count; });
    const Candidate& first = candidates[0];
    if (candidates.size() > kLongestChain && first.count < kWorthwhileShare * weight) return bisect(candidates, weight);
    Test matches{Condition::Equal, first.tested, graph_.constant(Rep::Int, first.address)};
    Block* others = nullptr;
    if (is_exhaustive_ && candidates.size() == 1) {
      parser_.guard(matches, Surprise::WrongClass);
    } else {
      others = builder_.fork(matches, std::min(first.count / std::max(weight, first.count), kAlmostAlways));
    }
    builder_.yield(first.group->matched);
    builder_.resume(others);
    search(candidates.subspan(1), weight - first.count);
  }

  void bisect(std::span<Candidate> candidates, float weight) {
    std::sort(candidates.begin(), candidates.end(),
              [](const Candidate& a, const Candidate& b) { return a.address < b.address; });
    float listed = 0;
    for (const Candidate& candidate : candidates) listed += candidate.count;
    size_t middle = 1;
    float below = candidates[0].count;
    while (middle + 1 < candidates.size() && below + candidates[middle].count / 2 < listed / 2)
      below += candidates[middle++].count;
    const Candidate& pivot = candidates[middle];
    Block* above =
        builder_.fork({Condition::Less, pivot.tested, graph_.constant(Rep::Int, pivot.address)}, below / listed);
    search(candidates.first(middle), weight * below / listed);
    builder_.resume(above);
    search(candidates.subspan(middle), weight * (1 - below / listed));
  }

  Parser& parser_;
  GraphBuilder& builder_;
  Graph& graph_;
  const Invocation& call_;
  ArenaVector<Group*> groups_;
  Outcomes missed_;
  Node* actual_;
  float total_ = 0;
  float others_ = 0;  // Calls whose receivers are in no group.
  bool is_exhaustive_ = false;
};

Method* Parser::devirtualize(Method& resolved, Node* receiver) {
  Type type = builder.type_of(receiver);
  if (type.exact) return select_for(*type.klass, resolved);
  if (resolved.vtable_index != Method::kNoVtableIndex || (type.klass != nullptr && !type.klass->is_interface())) {
    bool is_narrower =
        type.klass != nullptr && !type.klass->is_interface() && type.klass->is_subtype_of(*resolved.holder);
    Class& bound = is_narrower ? *type.klass : *resolved.holder;
    Method* target = bound.is_interface() || bound.is_array() ? nullptr : select_for(bound, resolved);
    if (target != nullptr && !target->holder->is_interface() && is_enabled("hierarchy")) {
      if (target->is_final()) return target;
      if (!target->is_overridden) {
        builder.compilation.assume(Assumption::not_overridden(*target));
        return target;
      }
    }
  }
  Class* only = only_class_of(builder.compilation, type);
  if (only == nullptr) return nullptr;
  builder.facts.refine(receiver, exact_instance(*only));
  return select_for(*only, resolved);
}

void Parser::call_virtual(Invocation call, const ReceiverSlot* profile) {
  if (!builder.is_live()) return;
  if (Method* own = private_method_behind(*call.target); own != nullptr && !saw(Surprise::WrongClass)) {
    guard({Condition::Subtype, builder.class_of(call.arguments[0]), graph_.class_constant(*own->holder)},
          Surprise::WrongClass);
    call.target = own;
    return call_direct(call);
  }
  if (Method* target = devirtualize(*call.target, call.arguments[0])) {
    call.target = target;
    return call_direct(call);
  }
  if (profile != nullptr && is_enabled("receivers")) ReceiverTests(*this, call).build(*profile);
  if (!builder.is_live()) return;
  builder.compilation.decide({Verdict::NotInlined, &method, bci_, "its receivers vary", call.target});
  emit_call(Op::CallVirtual, call);
}

}  // namespace ijen::ir

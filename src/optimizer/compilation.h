#pragma once

#include <string_view>

#include "optimizer/ir.h"
#include "runtime/assumptions.h"
#include "runtime/feedback.h"

namespace ijen::ir {

enum class Verdict : uint8_t {
  Inlined,
  NotInlined,
  Intrinsic,
  CheckRemoved,
  CheckHoisted,
  AllocationRemoved,
  AllocationKept,
  AllocatedOnStack,
  LockRemoved,
};

// Something that the optimizer chose and that a Java programmer may care about.
struct Decision {
  Verdict verdict;
  const Method* method;  // With `bci`, where in the source.
  int bci;
  std::string_view reason;
  const Method* callee = nullptr;
  const Class* allocated = nullptr;
  Origin origin;                 // Says which inlined copy of the method it is.
  const Node* escape = nullptr;  // The store or call through which an allocated object gets away.
};

// One attempt to compile one method. It runs on the compiler's thread, which may read the heap between its polls.
class Compilation {
 public:
  Compilation(Thread& compiler, Method& method, int osr_bci);

  Thread& thread;
  Arena arena;
  Graph graph;
  ArenaVector<Assumption> assumptions;
  ArenaVector<Decision> decisions;
  const bool is_printed;

  void assume(const Assumption& assumption) {
    if (!assumptions.contains(assumption)) assumptions.push_back(assumption);
  }
  // Decisions are kept only if someone will read them. One without an origin is about the instruction being parsed.
  void decide(const Decision& decision) {
    if (!is_printed && observer == nullptr) return;
    decisions.push_back(decision);
    if (!decision.origin) decisions.back().origin = graph.origin;
  }
  // The node has a state.
  void decide(Verdict verdict, const Node& node, std::string_view reason, const Class* allocated = nullptr,
              const Node* escape = nullptr) {
    decide({verdict, node.state->method, node.state->bci, reason, nullptr, allocated, node.origin, escape});
  }

  // Feedback and the hierarchy name classes that the method does not keep loaded. Each must pass through one of these.
  void depend_on(const Class& type) { graph.pins.add(type); }
  std::vector<ReceiverCount> receivers_of(const ReceiverSlot& slot);
  void recall(Method& method);  // Before its feedback or its constants are read.
  Ref* new_root(Ref constant);  // For the code, which does not keep the object alive.
  void visit_roots(SlotVisitor visitor);
  void record_dependencies(OptimizedCode& code) const;

  // Gives up because of `culprit`, which is then neither optimized nor inlined again.
  void fail(Method& culprit, std::string_view reason);
  bool has_failed() const { return !failure_.empty(); }
  std::string_view failure() const { return failure_; }

  // The address and the declared type of a field; the access has no barrier.
  Access access_to(Field& field);
  const Type& type_of(Field& field) { return describe(field).type; }

 private:
  struct FieldFacts {
    Field* field;
    Type type;
    Alias alias;
    bool is_final;
  };

  const FieldFacts& describe(Field& field);

  ArenaVector<FieldFacts> fields_;
  std::string_view failure_;
  ArenaVector<Low<Ref>> code_roots_{arena};
  ArenaVector<Ref> kept_constants_{arena};  // Their objects, until the code is installed.
};

// Whether options.disabled_passes leaves this pass or optimization on.
bool is_enabled(std::string_view pass);

}  // namespace ijen::ir

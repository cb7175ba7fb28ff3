// JVMS 4.10.2: data-flow analysis for class files without stack maps. Subroutines are expanded first, so the code that
// is verified is the code that will run.
#include <algorithm>

#include "classfile/stack_effect.h"
#include "classfile/subroutines.h"
#include "classfile/verification/method_checker.h"

namespace ijen::verification {
namespace {

constexpr size_t kMaxInferredTypes = 64 * kMegabyte;

// What is known at a jump target.
struct Junction {
  std::vector<Type> locals, stack;
  bool this_is_uninitialized;
  bool changed = true;
};

class Inference {
 public:
  explicit Inference(MethodChecker& checker)
      : checker_(checker),
        types_(checker.types()),
        code_(checker.code()),
        bytes_(code_.bytes()),
        junction_at_(bytes_.size()) {}

  bool run() {
    flow_to(0, checker_.frame());
    // Lowest first, so that most code is passed once or twice.
    while (!pending_.empty() && !checker_.failed()) {
      std::pop_heap(pending_.begin(), pending_.end(), std::greater());
      int bci = pending_.back();
      pending_.pop_back();
      walk_from(bci);
    }
    return !checker_.failed();
  }

 private:
  bool merge_into(std::vector<Type>& known, std::span<const Type> arriving) {
    bool changed = false;
    for (size_t i = 0; i < known.size(); ++i) {
      if (known[i] == arriving[i]) continue;
      Type merged = types_.merge(known[i], arriving[i]);
      changed |= merged != known[i];
      known[i] = merged;
    }
    return changed;
  }

  void flow_to(int bci, const FrameView& frame) {
    if (checker_.failed()) return;
    if (junction_at_[bci] == 0) {
      stored_types_ += frame.locals.size() + frame.stack.size();
      if (stored_types_ > kMaxInferredTypes) return void(checker_.reject("Method is too complex to verify"));
      junctions_.push_back({{frame.locals.begin(), frame.locals.end()},
                            {frame.stack.begin(), frame.stack.end()},
                            frame.this_is_uninitialized});
      junction_at_[bci] = junctions_.size();
    } else {
      Junction& known = junctions_[junction_at_[bci] - 1];
      if (known.stack.size() != frame.stack.size()) return void(checker_.reject("Inconsistent stack height"));
      bool changed = merge_into(known.stack, frame.stack);
      if (std::count(known.stack.begin(), known.stack.end(), Type::Top) != 0) checker_.reject("Mismatched stack types");
      changed |= merge_into(known.locals, frame.locals);
      changed |= frame.this_is_uninitialized && !known.this_is_uninitialized;
      known.this_is_uninitialized |= frame.this_is_uninitialized;
      if (!changed || known.changed) return;
      known.changed = true;
    }
    pending_.push_back(bci);
    std::push_heap(pending_.begin(), pending_.end(), std::greater());
  }

  void flow_to_handlers(int bci, bool this_is_uninitialized) {
    for (int i = 0, count = code_.handler_count(); i < count; ++i) {
      Handler row = code_.handler(i);
      if (bci < row.from || bci >= row.to) continue;
      if (code_.max_stack() == 0) checker_.reject("Operand stack overflow");
      Type caught = checker_.caught_type(row);
      flow_to(row.target, {checker_.frame().locals, {&caught, 1}, this_is_uninitialized});
    }
  }

  void walk_from(int bci) {
    Junction& junction = junctions_[junction_at_[bci] - 1];
    junction.changed = false;
    checker_.set_frame({junction.locals, junction.stack, junction.this_is_uninitialized});
    for (bool locals_changed = true; !checker_.failed();) {
      const Instruction instruction(bytes_, bci);
      checker_.move_to(bci);
      const bool was_uninitialized = checker_.frame().this_is_uninitialized;
      if (locals_changed || (checker_.marks(bci) & MethodChecker::kRangeStart) != 0)
        flow_to_handlers(bci, was_uninitialized);
      locals_changed = checker_.execute(instruction);
      // A constructor that throws may have done any part of its work.
      if (checker_.calls_constructor(instruction)) flow_to_handlers(bci, was_uninitialized);
      for_each_target(instruction, [&](int target) { flow_to(target, checker_.frame()); });
      if (!instruction.falls_through()) return;
      bci = instruction.next_bci();
      if (bci == std::ssize(bytes_)) return void(checker_.reject("Falling off the end of the code"));
      if ((checker_.marks(bci) & MethodChecker::kJumpTarget) != 0) return flow_to(bci, checker_.frame());
    }
  }

  MethodChecker& checker_;
  TypeSystem& types_;
  const Code code_;
  const Bytes bytes_;
  std::vector<uint16_t> junction_at_;  // An index into `junctions_` plus one, or zero.
  std::vector<Junction> junctions_;
  std::vector<int> pending_;
  size_t stored_types_ = 0;
};

}  // namespace

bool infer_types(MethodChecker& checker, const MemberInfo& method) {
  const ClassFile& file = checker.types().file();
  const Code code = file.code(method);
  if (!checker.begin(method, code) || !checker.check_all_operands() || !checker.check_catch_types()) return false;
  if (!has_subroutines(code)) return Inference(checker).run();
  ExpandedCode expanded = expand_subroutines(file, code);
  if (!expanded.error.empty()) return checker.reject(expanded.error);
  if (!checker.begin(method, Code(expanded.body.data())) || !checker.check_all_operands()) return false;
  checker.set_return_addresses(std::move(expanded.return_addresses));
  return Inference(checker).run();
}

}  // namespace ijen::verification

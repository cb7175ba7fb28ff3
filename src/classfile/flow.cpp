#include "classfile/flow.h"

#include <algorithm>

#include "classfile/stack_effect.h"

namespace ijen {
namespace {

class FlowWalk {
 public:
  FlowWalk(const ClassFile& file, Code code) : file_(file), code_(code), points_(code.bytes().size()) {}

  std::vector<FlowPoint> run() && {
    walk_from(0, 0);
    std::vector<Handler> waiting(code_.handler_count());
    for (size_t i = 0; i < waiting.size(); ++i) waiting[i] = code_.handler(i);
    while (std::erase_if(waiting, [this](const Handler& row) { return enter_if_reachable(row); }) != 0) {
    }
    return std::move(points_);
  }

 private:
  bool enter_if_reachable(const Handler& row) {
    auto is_reachable = [](const FlowPoint& point) { return point.reachable; };
    if (std::none_of(points_.begin() + row.from, points_.begin() + row.to, is_reachable)) return false;
    points_[row.target].jump_target = true;
    points_[row.target].handler = true;
    walk_from(row.target, 1);
    return true;
  }

  // Gives true the first time.
  bool reach(int bci, int depth) {
    FlowPoint& point = points_[bci];
    if (point.reachable) return false;
    point.reachable = true;
    point.stack_depth = depth;
    return true;
  }

  void walk_from(int start, int depth) {
    if (!reach(start, depth)) return;
    walk_straight(start);
    while (!pending_.empty()) {
      int bci = pending_.back();
      pending_.pop_back();
      walk_straight(bci);
    }
  }

  void walk_straight(int bci) {
    const Bytes bytes = code_.bytes();
    int depth = points_[bci].stack_depth;
    do {
      Instruction instruction(bytes, bci);
      if (const BytecodeTraits& fixed = traits(instruction.bytecode()); fixed.pops >= 0) {
        depth += fixed.pushes - fixed.pops;
      } else {
        StackEffect effect = variable_stack_effect(file_, instruction);
        depth += effect.pushes() - effect.pops;
      }
      for_each_target(instruction, [&](int target) {
        points_[target].jump_target = true;
        if (target <= bci) points_[target].loop_head = true;
        if (reach(target, depth)) pending_.push_back(target);
      });
      if (!instruction.falls_through()) return;
      bci = instruction.next_bci();
    } while (reach(bci, depth));
  }

  const ClassFile& file_;
  Code code_;
  std::vector<FlowPoint> points_;
  std::vector<int> pending_;
};

}  // namespace

std::vector<FlowPoint> analyze_flow(const ClassFile& file, Code code) { return FlowWalk(file, code).run(); }

}  // namespace ijen

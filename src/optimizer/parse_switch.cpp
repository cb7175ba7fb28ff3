// A switch becomes tests for its hottest cases, jump tables for dense runs of keys, and a search by weight between.

#include <algorithm>

#include "optimizer/parser.h"
#include "optimizer/types.h"

namespace ijen::ir {
namespace {

constexpr int kDeoptimize = -1;
constexpr uint64_t kFewestSwitchSamples = 32;
constexpr float kUnseenWeight = 0.01F;
constexpr size_t kFewestTableRuns = 5;
constexpr int64_t kMostEntriesPerRun = 16;
constexpr int64_t kLargestTable = 4096;
// A case this likely is predicted better by a branch of its own than through a table.
constexpr float kDominantShare = 0.55F;

// Adjacent keys with one target.
struct Run {
  int64_t first, last;
  int target;
  float weight;
};

float weight_of(std::span<const Run> runs) {
  float sum = 0;
  for (const Run& run : runs) sum += run.weight;
  return sum;
}

}  // namespace

class Parser::SwitchBuilder {
 public:
  SwitchBuilder(Parser& parser, Node* key)
      : parser_(parser), builder_(parser.builder), graph_(parser.graph_), key_(key) {}

  void build(Instruction instruction) {
    ArenaVector<Run> runs = collect_runs(instruction);
    search(runs.span());
  }

 private:
  // They cover all that the key can be.
  ArenaVector<Run> collect_runs(Instruction instruction) {
    int count = instruction.case_count();
    const uint32_t* counts =
        parser_.feedback_ != nullptr ? parser_.feedback_->switch_counts(instruction.bci()) : nullptr;
    uint64_t total = 0;
    for (int i = 0; counts != nullptr && i <= count; ++i) total += counts[i];
    bool prunes = total >= kFewestSwitchSamples && !parser_.saw(Surprise::Unreached) && is_enabled("pruning");
    // A target that any key has reached is compiled anyway.
    std::span<bool> is_reached = graph_.arena.make_array<bool>(parser_.code_.bytes().size(), !prunes);
    auto target_of = [&](int index) {
      return index == count ? instruction.default_target() : instruction.case_target(index);
    };
    for (int i = 0; prunes && i <= count; ++i) is_reached[target_of(i)] |= counts[i] != 0;

    Type keys = builder_.type_of(key_);
    ArenaVector<Run> runs(graph_.arena);
    auto add = [&](int64_t first, int64_t last, int index) {
      Run run{std::max(first, keys.min), std::min(last, keys.max),
              is_reached[target_of(index)] ? target_of(index) : kDeoptimize,
              counts != nullptr ? static_cast<float>(counts[index]) : 0};
      if (run.first > run.last) return;
      if (runs.empty() || runs.back().target != run.target) return runs.push_back(run);
      runs.back().last = run.last;
      runs.back().weight += run.weight;
    };
    int64_t next = INT32_MIN;
    for (int i = 0; i < count; ++i) {
      add(next, int64_t{instruction.case_key(i)} - 1, count);
      add(instruction.case_key(i), instruction.case_key(i), i);
      next = int64_t{instruction.case_key(i)} + 1;
    }
    add(next, INT32_MAX, count);

    // The default's count is shared among the gaps.
    auto is_default = [&](const Run& run) { return run.target == instruction.default_target(); };
    auto gaps = static_cast<float>(std::count_if(runs.begin(), runs.end(), is_default));
    for (Run& run : runs) run.weight = (is_default(run) ? run.weight / gaps : run.weight) + kUnseenWeight;
    return runs;
  }

  void go_to(int target) {
    if (target != kDeoptimize) return parser_.go_to(target);
    builder_.deoptimize(Surprise::Unreached, parser_.state());
  }

  Test is_in(int64_t first, int64_t last) {
    if (first == last) return {Condition::Equal, key_, graph_.integer(Rep::Int, first)};
    return {Condition::BelowEqual, builder_.binary(Op::Add, key_, -first), graph_.integer(Rep::Int, last - first)};
  }

  static bool suits_table(std::span<const Run> runs) {
    int64_t entries = runs.back().last - runs.front().first + 1;
    return runs.size() >= kFewestTableRuns && entries <= std::min(kLargestTable, kMostEntriesPerRun * std::ssize(runs));
  }

  // The key is in one of the runs.
  void search(std::span<Run> runs) {
    if (!builder_.is_live()) return;
    if (runs.size() == 1) return go_to(runs[0].target);
    float total = weight_of(runs);
    Run& hottest =
        *std::max_element(runs.begin(), runs.end(), [](const Run& a, const Run& b) { return a.weight < b.weight; });
    bool is_inner = &hottest != &runs.front() && &hottest != &runs.back();
    bool has_like_ends = runs.size() >= 3 && runs.front().target == runs.back().target;
    std::span<Run> inner = runs.subspan(1, runs.size() - 2);
    if (is_inner && (hottest.weight > kDominantShare * total || (runs.size() == 3 && has_like_ends))) {
      builder_.resume(split(is_in(hottest.first, hottest.last), {&hottest, 1}, total));
      return search(without(runs, hottest));
    }
    if (suits_table(runs)) return jump_through_table(runs, total);
    if (has_like_ends && suits_table(inner)) {
      builder_.resume(split(is_in(inner.front().first, inner.back().last), inner, total));
      return go_to(runs.front().target);
    }
    size_t middle = 1;
    if (runs.size() > 2 && suits_table(inner)) {
      middle = runs.front().last - runs.front().first > kLargestTable ? 1 : runs.size() - 1;
    } else {
      for (float below = runs[0].weight; middle + 1 < runs.size() && below + runs[middle].weight / 2 < total / 2;) {
        below += runs[middle++].weight;
      }
    }
    builder_.resume(
        split({Condition::Less, key_, graph_.integer(Rep::Int, runs[middle].first)}, runs.first(middle), total));
    search(runs.subspan(middle));
  }

  Block* split(const Test& test, std::span<Run> if_true, float total) {
    Block* otherwise = builder_.fork(test, std::min(weight_of(if_true) / total, 0.99999F));
    search(if_true);
    return otherwise;
  }

  // The key cannot be in the run, so a neighbour may cover it.
  std::span<Run> without(std::span<Run> runs, const Run& gone) {
    ArenaVector<Run> rest(graph_.arena);
    for (const Run& run : runs) {
      if (&run != &gone && (rest.empty() || rest.back().target != run.target)) {
        rest.push_back(run);
      } else {
        rest.back().last = run.last;
        if (&run != &gone) rest.back().weight += run.weight;
      }
    }
    return rest.span();
  }

  void jump_through_table(std::span<const Run> runs, float total) {
    int64_t first = runs.front().first;
    std::span<uint16_t> table = graph_.arena.make_array<uint16_t>(runs.back().last - first + 1);
    ArenaVector<int> targets(graph_.arena);
    ArenaVector<float> weights(graph_.arena);
    for (const Run& run : runs) {
      size_t index = targets.index_of(run.target);
      if (index == targets.size()) targets.push_back(run.target);
      weights.resize(targets.size());
      weights[index] += run.weight;
      std::fill(table.begin() + (run.first - first), table.begin() + (run.last - first + 1), index);
    }
    Node* jump = graph_.new_node(Op::JumpTable, Rep::None, {builder_.binary(Op::Add, key_, -first)});
    jump->table = graph_.arena.make<std::span<uint16_t>>(table);
    builder_.terminate(jump);
    for (size_t i = 0; i < targets.size(); ++i) {
      builder_.add_successor(jump->block, weights[i] / total);
      go_to(targets[i]);
    }
  }

  Parser& parser_;
  GraphBuilder& builder_;
  Graph& graph_;
  Node* key_;
};

void Parser::parse_switch(Instruction instruction) { SwitchBuilder(*this, pop()).build(instruction); }

}  // namespace ijen::ir

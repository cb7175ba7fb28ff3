#include <algorithm>
#include <cstdio>

#include "base/bits.h"
#include "base/check.h"
#include "base/options.h"
#include "base/text.h"
#include "optimizer/optimizer.h"
#include "optimizer/passes.h"
#include "runtime/method.h"

namespace ijen::ir {
namespace {

enum class When : uint8_t {
  Always,
  Enabled,      // Unless options.disabled_passes names it.
  AfterChange,  // The same, and only if the pass before it has run and changed the graph.
};

struct Pass {
  std::string_view name;
  bool (*run)(Compilation&);
  When when = When::Enabled;
};

// Several times what the largest compilations of real programs need.
bool is_over_budget(const Compilation& compilation) { return compilation.arena.bytes_reserved() > 128 * kMegabyte; }

// Each feeds the other: a field that becomes a value may bound a loop, and an unrolled loop has constant indexes.
// Removing a box frees the object that valueOf made, too.
bool unroll_and_replace_scalars(Compilation& compilation) {
  constexpr int kMostRounds = 4;
  auto run = [&](std::string_view name, bool (*pass)(Compilation&)) {
    if (!is_enabled(name) || is_over_budget(compilation) || !pass(compilation)) return false;
    simplify(compilation);
    remove_dead_code(compilation);
    return true;
  };
  constexpr int kMostPeeledRounds = 8;
  bool peeled = false;
  for (int round = 0; round < kMostPeeledRounds && run("peeling", peel_loops); ++round) peeled = true;
  for (int round = 0; round < kMostRounds; ++round) {
    bool replaced = run("escape", replace_scalars);
    if (!run("unrolling", unroll_loops) && (!replaced || round > 0)) return peeled || replaced || round > 0;
  }
  return true;
}

// A loop without its other side has more that is invariant, and perhaps another such choice.
bool unswitch_and_hoist(Compilation& compilation) {
  constexpr int kMostRounds = 3;
  int round = 0;
  for (; round < kMostRounds && unswitch_loops(compilation); ++round) {
    simplify(compilation);
    if (is_enabled("hoisting") && hoist_invariants(compilation)) simplify(compilation);
  }
  return round > 0;
}

constexpr Pass kPipeline[] = {
    {"build", build_graph, When::Always},
    {"simplify", simplify},
    {"dead-code", remove_dead_code},
    {"objects", unroll_and_replace_scalars, When::Always},
    {"late-objects", delay_allocations},
    {"hints", remove_escape_hints, When::Always},
    {"hoisting", hoist_invariants},
    {"simplify", simplify, When::AfterChange},
    {"unswitching", unswitch_and_hoist},
    {"predication", predicate_ranges},
    {"simplify", simplify, When::AfterChange},
    {"tiny-loops", unroll_tiny_loops},
    {"simplify", simplify, When::AfterChange},
    {"selects", convert_branches},
    {"guards", merge_guards},
    {"polls", remove_polls},
    {"stack", allocate_on_stack},
    {"locks", remove_locks},
    {"groups", merge_allocations},
    {"barriers", remove_barriers},
    {"vectors", vectorize_loops},
    {"late-polls", sink_polls},
    {"finish", finish_graph, When::Always},
    {"layout", lay_out_blocks, When::Always},
};

// What can be switched off within the passes above.
constexpr std::string_view kParts[] = {"inlining", "quick-exits", "hierarchy", "receivers", "callers", "reflection",
                                       "pruning",  "threading",   "loads",     "peeling",   "escape",  "unrolling"};

// The modes that test the compiler check its work too.
bool validates(const Compilation& compilation) { return compilation.is_printed || !options.background_compilation; }

void explain(const Compilation& compilation) {
  std::string text =
      concat("method ", compilation.graph.method.qualified_name(), " @", compilation.graph.osr_bci, '\n');
  for (const Decision& decision : compilation.decisions) text += print_decision(decision);
  text += print_graph(compilation.graph);
  std::fputs(text.c_str(), stderr);
}

}  // namespace

std::string check_disabled_passes() {
  for (std::string_view rest = options.disabled_passes; !rest.empty();) {
    std::string_view name = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    std::vector<std::string_view> names(std::begin(kParts), std::end(kParts));
    for (const Pass& pass : kPipeline) {
      if (pass.when == When::Enabled) names.push_back(pass.name);
    }
    if (std::find(names.begin(), names.end(), name) != names.end()) continue;
    std::string message = concat("Unknown pass '", name, "' in -Xdisable-pass. The passes are:");
    for (std::string_view known : names) message += concat(' ', known);
    return message;
  }
  return "";
}

void run_pipeline(Compilation& compilation) {
  bool changed = false;
  for (const Pass& pass : kPipeline) {
    bool runs = pass.when == When::Always || (is_enabled(pass.name) && (pass.when == When::Enabled || changed));
    changed = runs && pass.run(compilation);
    if (is_over_budget(compilation)) compilation.fail(compilation.graph.method, "compiling it takes too much memory");
    if (compilation.has_failed()) return;
    compilation.thread.poll();
    if (!changed || !validates(compilation)) continue;
    if (std::string flaw = validate(compilation.graph); !flaw.empty()) {
      explain(compilation);
      fatal(concat("after ", pass.name, " in ", compilation.graph.method.qualified_name(), ": ", flaw));
    }
  }
  if (compilation.is_printed) explain(compilation);
}

}  // namespace ijen::ir

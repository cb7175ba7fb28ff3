#pragma once

#include <string>

#include "optimizer/compilation.h"

// Each pass is the file of its name. It takes and leaves a valid, analyzed graph, and says whether it changed it.
namespace ijen::ir {

bool build_graph(Compilation& compilation);  // In parser.cpp.
bool simplify(Compilation& compilation);
bool remove_dead_code(Compilation& compilation);
bool replace_scalars(Compilation& compilation);  // These three are in escape/replace_scalars.cpp.
bool delay_allocations(Compilation& compilation);
bool remove_escape_hints(Compilation& compilation);
bool hoist_invariants(Compilation& compilation);
bool predicate_ranges(Compilation& compilation);
bool convert_branches(Compilation& compilation);
bool allocate_on_stack(Compilation& compilation);
bool remove_locks(Compilation& compilation);
bool merge_guards(Compilation& compilation);
bool unroll_loops(Compilation& compilation);
bool unroll_tiny_loops(Compilation& compilation);  // Also in unroll_loops.cpp.
bool peel_loops(Compilation& compilation);
bool unswitch_loops(Compilation& compilation);
bool merge_allocations(Compilation& compilation);
bool remove_polls(Compilation& compilation);
bool vectorize_loops(Compilation& compilation);
bool sink_polls(Compilation& compilation);
bool remove_barriers(Compilation& compilation);
bool lay_out_blocks(Compilation& compilation);
bool finish_graph(Compilation& compilation);

// Runs them all, unless the compilation fails.
void run_pipeline(Compilation& compilation);

std::string print_graph(const Graph& graph);
std::string print_decision(const Decision& decision);
// What is wrong with the graph, or "".
std::string validate(const Graph& graph);

}  // namespace ijen::ir

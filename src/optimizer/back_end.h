#pragma once

namespace ijen {

class OptimizedCode;
namespace ir {
class Graph;
}

// Whether the processor runs the vector operations, Fma, LeadingZeros, TrailingZeros and the leaf routines.
bool has_all_operations();

// Makes the stubs that optimized code shares, now, so that they are where saved code expects them.
void prepare_back_end();

// Turns a finished graph, whose uses are counted, into code that is ready for install_code. Null if the code space is
// full. It does not touch the heap, so it may run in a safe region.
OptimizedCode* generate_code(ir::Graph& graph);

}  // namespace ijen

#pragma once

#include "optimizer/ir.h"

// Edits to the shape of a graph, and the analysis that must follow them.
namespace ijen::ir {

void add_edge(Block* from, Block* to);  // The caller extends the phis.
// Takes the edge out of both blocks, and its inputs out of the phis. The caller mends the terminator.
void remove_edge(Block* from, Block* to);
// Gives the block's terminator another operation and no inputs.
void replace_terminator(Graph& graph, Block* block, Op op);
void insert_before_terminator(Block* block, Node* node);
Block* common_dominator(Block* a, Block* b);

// Drops unreachable blocks and joins straight runs; then renews the order, ids, loops, dominators and frequencies.
// Graph::blocks must hold every block, the entry first.
void analyze_control_flow(Graph& graph);

}  // namespace ijen::ir

#pragma once

#include <optional>

#include "optimizer/facts.h"

namespace ijen::ir {

// A phi of a loop's header that moves by a constant in each iteration.
struct Induction {
  Node* phi;
  int64_t step;

  Node* start() const { return phi->input(0); }
};
std::optional<Induction> as_induction(Node* phi);

// A test that must hold for the loop to go round again: `phi + offset` has not reached `limit` in the direction of
// the step. The limit may change, unless the caller checks that it does not.
struct LoopBound {
  Induction induction;
  int64_t offset;
  Node* limit;
  bool is_inclusive;  // The limit itself passes.
  Block* block;       // It and all that it dominates come after the test; null if the test is a guard.
};

ArenaVector<LoopBound> find_bounds(Arena& arena, const Loop& loop);

}  // namespace ijen::ir

#pragma once

namespace ijen {

// Generates the stubs and the interpreter and fills their part of `engine`. The heap must exist.
void start_baseline_tiers();

}  // namespace ijen

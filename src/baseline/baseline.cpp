#include "baseline/baseline.h"

#include "baseline/x64/tiers.h"
#include "codegen/x64/stubs.h"
#include "runtime/engine.h"

namespace ijen {

void start_baseline_tiers() {
  generate_stubs();
  generate_interpreter();
  engine.compile_baseline = compile_baseline;
}

}  // namespace ijen

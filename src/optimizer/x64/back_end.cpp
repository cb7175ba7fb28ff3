#include "optimizer/back_end.h"

#include "optimizer/x64/target.h"

namespace ijen {

bool back_end_supports_processor() {
  __builtin_cpu_init();
  // Every processor with these has LZCNT, which not every compiler can ask about.
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
}

OptimizedCode* generate_code(ir::Graph& graph) {
  lir::Function function(graph, x64::kRegisterFile);
  x64::select_instructions(function);
  lir::analyze_liveness(function);
  lir::allocate_registers(function);
  return x64::emit_code(function);
}

}  // namespace ijen

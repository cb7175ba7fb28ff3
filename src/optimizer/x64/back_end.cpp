#include "optimizer/back_end.h"

#include "codegen/x64/scalar_assembler.h"
#include "optimizer/x64/target.h"

namespace ijen {

bool has_all_operations() { return has_modern_instructions(); }

OptimizedCode* generate_code(ir::Graph& graph) {
  lir::Function function(graph, x64::kRegisterFile);
  x64::select_instructions(function);
  lir::analyze_liveness(function);
  lir::allocate_registers(function);
  return x64::emit_code(function);
}

}  // namespace ijen

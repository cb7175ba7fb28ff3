#!/bin/bash
# Without AVX2, optimized code has only SSE instructions, and gives the same results.
set -euo pipefail
source "$SOURCE_DIR/tests/scripts/expectations.sh"

vector_instructions() {
  "$IJEN" -Xbatch -Xprint-code:VectorLoops -cp "$TEST_CLASSES" VectorLoops 2> code > results
  cmp results "$SOURCE_DIR/tests/java/optimizer/VectorLoops.out"
  grep -q '^Code of' code || fail "nothing was optimized"
  grep -cE '^  [0-9a-f]{8}  (v[a-z]|shlx|shrx|sarx|rorx|lzcnt)' code || true
}
if grep -qw avx2 /proc/cpuinfo; then (($(vector_instructions) > 0)) || fail "AVX2 is not used where it exists"; fi

export GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2
prints 0 vector_instructions
"$IJEN" -Xstress:optimizer -cp "$TEST_CLASSES" ArithmeticEdges
"$IJEN" -Xbatch -cp "$TEST_CLASSES" NumberRoutines | cmp - "$SOURCE_DIR/tests/java/optimizer/NumberRoutines.out"

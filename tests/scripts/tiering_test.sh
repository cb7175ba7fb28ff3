#!/bin/bash
# A method moves up a tier when it is warm, and not before.
set -euo pipefail
source "$SOURCE_DIR/tests/scripts/expectations.sh"

"$IJEN" -Xtier:baseline -verbose:compilation -cp "$TEST_CLASSES" ArithmeticEdges 2> log
grep -qx '\[baseline] ArithmeticEdges.divide' log || fail "a method with 121 calls stayed in the interpreter"
grep -qx '\[baseline] ArithmeticEdges.main' log || fail "a running loop stayed in the interpreter"
! grep -q 'ArithmeticEdges.unordered' log || fail "a method with 12 calls was compiled"

"$IJEN" -Xint -verbose:compilation -cp "$TEST_CLASSES" ArithmeticEdges 2> log
[[ ! -s log ]] || fail "-Xint compiled something"

exits 1 "Unknown pass 'hoist'" "$IJEN" -Xdisable-pass:loads,hoist -cp "$TEST_CLASSES" ArithmeticEdges

#!/bin/bash
# Optimized code that uses a class during its initialization tests the thread instead of calling the runtime.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"

count() {
  "$IJEN" -Xbatch -Xoptimize-only:"$2" -Xprint-ir:"$2" -cp "$TEST_CLASSES" InitializationOrder > ir 2>&1
  grep -q "^method .*$2" ir || fail "$2 was not optimized"
  grep -c -- "$1" ir || true
}
(($(count ThreadPointer Looping.add) > 0)) || fail "no test of the thread: $(cat ir)"
prints 0 count 'CallRuntime\|Deoptimize' Looping.add
prints 0 count ThreadPointer Looping.total

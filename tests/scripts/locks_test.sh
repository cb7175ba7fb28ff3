#!/bin/bash
# The optimizer merges nested and adjacent locks on one object, and no others.
set -euo pipefail
source "$SOURCE_DIR/tests/scripts/expectations.sh"

locks_taken() {
  "$IJEN" -Xbatch -Xoptimize-only:"MergedLocks.$1" -Xprint-ir:"MergedLocks.$1" -cp "$TEST_CLASSES" MergedLocks 2>&1 | grep -c MonitorEnter
}
prints 1 locks_taken nested
prints 1 locks_taken adjacent
prints 3 locks_taken different

#!/bin/bash
# Loops over elements use vectors, unless each iteration needs the one before; library loops become leaf calls.
set -euo pipefail
source "$SOURCE_DIR/tests/scripts/expectations.sh"

# count PATTERN PROGRAM METHOD: how often the pattern is in the method's first graph.
count() {
  "$IJEN" -Xbatch "-Xoptimize-only:$2.$3" "-Xprint-ir:$2.$3" -cp "$TEST_CLASSES:${TEST_CLASSES}21" "$2" 2>&1 |
    awk -v pattern="$1" '/^method / { ++graphs } graphs == 1 && $0 ~ pattern { ++found } END { print found + 0 }'
}
for method in integers narrow wide crowded overlapping; do prints 1 count VectorsDone VectorLoops "$method"; done
for method in reals reductions; do prints 2 count VectorsDone VectorLoops "$method"; done
prints 3 count VectorsDone VectorLoops packed
prints 0 count VectorsDone VectorLoops sequential
prints 2 count 'CallLeaf fill' TextRoutines fillAndCopy
prints 1 count 'CallPure acos' NumberRoutines exactMathematics
prints 1 count 'CallPure pow' NumberRoutines quickMathematics
prints 1 count 'CallLeaf clone_if_simple' HotClones main

export JAVA_HOME=$JDK_25
prints 4 count 'CallPure (compress|expand)' NewerRoutines bits
prints 4 count 'CallLeaf vectorizedHashCode' TextRoutines hashElements
sort_steps() {
  "$IJEN" -Xbatch -Xoptimizer-threshold:500 -Xprint-ir:DualPivotQuicksort.sort -cp "$TEST_CLASSES:${TEST_CLASSES}21" \
    NewerRoutines 2>&1 | grep -oE 'CallLeaf (sort|partition)' | sort -u | xargs
}
prints 'CallLeaf partition CallLeaf sort' sort_steps

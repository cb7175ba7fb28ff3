#!/bin/bash
# Under any ulimit a program runs, or ends with an error that names the cause. It never crashes.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"
program=("$IJEN" -cp "$TEST_CLASSES" Appetite)
mega=$((1 << 20))

# survives CAUSE COMMAND...: the command succeeds, or fails with status 1 and words that match CAUSE.
survives() {
  local status=0
  "${@:2}" > said 2>&1 || status=$?
  ((status == 0)) || { ((status == 1)) && grep -qE -- "$1" said; } || fail "${*:2}: status $status, and: $(cat said)"
}

for limit in as data; do
  for megabytes in 100 1700 1800 1850 1900 2100; do
    survives 'ulimit -v|Cannot allocate memory|OutOfMemoryError' prlimit --$limit=$((megabytes * mega)) "${program[@]}"
  done
  prints 'kept 100000' prlimit --$limit=$((2300 * mega)) "${program[@]}"
  prints 'kept 100000' prlimit --$limit=$((4000 * mega)) "${program[@]}" 200
done
refuses 'with a heap of 2048 MB, Ijen needs' prlimit --as=$((4000 * mega)) "$IJEN" -Xmx2g -version
survives 'ulimit -v|unable to create native thread' prlimit --as=$((2300 * mega)) "${program[@]}" 3000

refuses 'ulimit -s must be at least 64' prlimit --stack=$((32 << 10)) "${program[@]}"
prints 'kept 100000' prlimit --stack=$((64 << 10)) "${program[@]}"

# The test runner may have left files open, and the dynamic linker needs one.
exec 3>&- 4>&- 5>&-
for files in 4 5 6; do
  survives 'Too many open files|Error loading java.security' prlimit --nofile=$files "${program[@]}"
done
prints 'kept 100000' prlimit --nofile=16 "${program[@]}"

for threads in $(seq 0 11); do
  survives 'unable to create native thread' \
    env THREADS="$threads" LD_PRELOAD="$TEST_CLASSES/../lib/libfew_threads.so" "${program[@]}"
done

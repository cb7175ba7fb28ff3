#!/bin/bash
# shellcheck disable=SC2016 # The dollar signs belong to the names of nested classes.
# Shared code is inlined with the receivers that one caller brings, although the other callers make it megamorphic.
set -euo pipefail
source "$SOURCE_DIR/tests/scripts/expectations.sh"

inlined_steps() {
  "$IJEN" -Xbatch -Xoptimize-only:SharedCallee.single "$@" -cp "$TEST_CLASSES" SharedCallee 2>&1 | grep -E '^ *inlined' | grep -oE 'SharedCallee\$S[0-9]+' | sort -u | xargs
}
prints 'SharedCallee$S9' inlined_steps -Xprint-ir:SharedCallee.single
[[ $(inlined_steps -Xprint-ir:SharedCallee.single -Xdisable-pass:callers) != 'SharedCallee$S9' ]] || fail "the shared profile was enough"
"$IJEN" -Xbatch -verbose:compilation -cp "$TEST_CLASSES" SharedCallee 2> log
! grep -q 'SharedCallee.plain for' log || fail "a callee with one receiver class was copied"

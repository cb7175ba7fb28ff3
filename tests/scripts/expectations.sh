#!/bin/bash
# Sourced by the tests of the command.

fail() {
  echo "$*" >&2
  exit 1
}

# prints TEXT COMMAND...: the command succeeds and its output is TEXT.
prints() {
  local output
  output=$("${@:2}") || fail "failed: ${*:2}"
  [[ $output == "$1" ]] || fail "${*:2}: expected '$1' but got '$output'"
}

# exits STATUS TEXT COMMAND...: the command ends with STATUS and says TEXT on either stream.
exits() {
  local status=0
  "${@:3}" > said 2>&1 || status=$?
  if ((status != $1)) || ! grep -qF -- "$2" said; then fail "${*:3}: status $status, and: $(cat said)"; fi
}

# says TEXT...: the last command of `exits` has printed each.
says() {
  for text; do grep -qF -- "$text" said || fail "no '$text' in: $(cat said)"; done
}

# refuses TEXT COMMAND...: the command fails with one line, which has TEXT.
refuses() {
  exits 1 "$@"
  (($(wc -l < said) == 1)) || fail "${*:2}: more than one line: $(cat said)"
}

#!/bin/bash
# Each layer includes only itself and the layers before it.
set -euo pipefail
layers=(base classfile heap runtime codegen baseline optimizer cache jdk explain launcher)

# Prints the includes and the directories under $1 that break the order.
violations() (
  cd "$1"
  allowed=
  for layer in "${layers[@]}"; do
    allowed+="${allowed:+|}$layer"
    [[ ! -d $layer ]] || grep -rn '^#include "' "$layer" | grep -vE "#include \"($allowed)/" || true
  done
  find . -mindepth 1 -maxdepth 1 | grep -vE "^\./($allowed)$" || true
)

mkdir -p sample/heap
printf '#include "base/bits.h"\n#include "runtime/thread.h"\n' > sample/heap/upward.h
[[ $(violations sample) == 'heap/upward.h:2:#include "runtime/thread.h"' ]]

found=$(violations "$SOURCE_DIR/src")
echo "$found"
[[ -z $found ]]

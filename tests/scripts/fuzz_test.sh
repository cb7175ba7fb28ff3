#!/bin/bash
# A quick, fixed sample of what tests/fuzz can explore.
set -euo pipefail
export FUZZ_DIR=$PWD

"$SOURCE_DIR/tests/fuzz/fuzz" programs 1 20
"$SOURCE_DIR/tests/fuzz/fuzz" mutants 1 3000

#!/bin/bash
# The summary, the files and the JSON of -Xexplain.
set -euo pipefail
PYTHONPATH=$SOURCE_DIR/tests/explain python3 -B -m unittest test_command

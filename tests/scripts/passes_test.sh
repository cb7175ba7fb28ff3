#!/bin/bash
# Each optimization happens where it should, and not in its near miss.
set -euo pipefail
python3 "$SOURCE_DIR/tests/check_passes.py" "$IJEN" "$TEST_CLASSES" "$SOURCE_DIR"/tests/java/passes/*.java

#!/bin/bash
# A class path of 2,000 jars, given in full and by a wildcard, with the program in the last.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"

mkdir lib
python3 - "$TEST_CLASSES/Probe.class" << 'PYTHON'
import sys, zipfile
for number in range(2000):
    with zipfile.ZipFile(f"lib/library-{number:04}.jar", "w") as jar:
        jar.writestr(f"resource{number}.txt", "")
        if number == 1999:
            jar.write(sys.argv[1], "Probe.class")
PYTHON
for _ in cold warm; do
  prints '[1]' "$IJEN" -Xmx64m -cp "$(printf '%s:' lib/*.jar)" Probe arguments 1
  prints '[2]' "$IJEN" -Xmx64m -cp 'lib/*' Probe arguments 2
done

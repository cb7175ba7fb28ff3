#!/bin/bash
# -verbose:gc prints a line for each collection, and the options that turn collections off or end the VM do so.
set -euo pipefail

line='^\[[0-9]+\.[0-9]{3}s\]\[info\]\[gc\] GC\([0-9]+\) Pause'
sizes='[0-9]+M->[0-9]+M\([0-9]+M\) [0-9]+\.[0-9]{3}ms$'
"$IJEN" -verbose:gc -cp "$TEST_CLASSES" ArrayCopyRules > log
grep -Eq "$line Full \(System\.gc\(\)\) $sizes" log
grep -Eq "$line Young \(Allocation Failure\) $sizes" log

"$IJEN" -verbose:gc -XX:+DisableExplicitGC -cp "$TEST_CLASSES" CloneRules > log
test ! -s log

status=0
"$IJEN" -Xms16m -Xmx24m -XX:+ExitOnOutOfMemoryError -cp "$TEST_CLASSES" HeapLimit > log || status=$?
test "$status" = 3
grep -qx 'Terminating due to java.lang.OutOfMemoryError: Java heap space' log

#!/bin/bash
# The logs of collections, and the options that act when memory runs out.
set -euo pipefail

line='^\[[0-9]+\.[0-9]{3}s\]\[info\]\[gc\] GC\([0-9]+\) Pause'
sizes='[0-9]+M->[0-9]+M\([0-9]+M\) [0-9]+\.[0-9]{3}ms$'
"$IJEN" -verbose:gc -cp "$TEST_CLASSES" ArrayCopyRules > log
grep -Eq "$line Full \(System\.gc\(\)\) $sizes" log
grep -Eq "$line Young \(Allocation Failure\) $sizes" log

"$IJEN" '-Xlog:safepoint,gc*=info:file="gc:%p.log":uptime:filecount=2' -cp "$TEST_CLASSES" CloneRules > log
test ! -s log
for area in Eden Survivor Old Metaspace; do
  grep -Eq "GC\(0\) $area: [0-9]+K\([0-9]+K\)->[0-9]+K\([0-9]+K\)$" gc:[0-9]*.log
done
if "$IJEN" -Xlog:gc:missing/gc.log -cp "$TEST_CLASSES" CloneRules > log 2>&1; then exit 1; fi
grep -q "Error opening log file 'missing/gc.log': No such file" log

"$IJEN" -Xlog:gc=off,safepoint -cp "$TEST_CLASSES" CloneRules > log
"$IJEN" -Xlog:gc -XX:+DisableExplicitGC -cp "$TEST_CLASSES" CloneRules >> log
test ! -s log

mkdir dumps
status=0
"$IJEN" -Xms16m -Xmx24m -XX:+ExitOnOutOfMemoryError -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=dumps \
  -cp "$TEST_CLASSES" HeapLimit > log || status=$?
test "$status" = 3
grep -qx 'Terminating due to java.lang.OutOfMemoryError: Java heap space' log
grep -q '^Heap dump file created' log
test "$(stat -c %s dumps/java_pid*.hprof)" -gt 20000000

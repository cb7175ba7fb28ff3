#!/bin/bash
# A crash prints native and Java frames, and SIGQUIT prints every thread's stack.
set -euxo pipefail
ulimit -c 0

for tier in -Xint -Xstress:baseline; do
  status=0
  "$IJEN" $tier -cp "$TEST_CLASSES" Misbehave crash 2> report || status=$?
  cat report
  ((status == 134))
  grep -F 'Ijen crashed: SIGSEGV for address 0x40 in thread "main"' report
  grep -E 'native .*ijen::' report
  grep -F 'Misbehave.crash(Misbehave.java:' report
  grep -F 'Misbehave.main(Misbehave.java:' report
done

coproc vm { exec "$IJEN" -cp "$TEST_CLASSES" Misbehave dump; }
trap 'kill $!' EXIT
read -r line <&"${vm[0]}"
[[ $line == ready ]]
kill -QUIT $!
timeout 60 sed '/- waiting to lock/q' <&"${vm[0]}" > dump
cat dump
grep -F 'java.lang.Thread.State: BLOCKED' dump
grep -E 'waiting to lock <0x[0-9a-f]+> \(a java.lang.Class for Misbehave\)' dump
grep -E 'locked <0x[0-9a-f]+> \(a java.lang.Class for Misbehave\)' dump
grep -F 'at Misbehave.main(Misbehave.java:' dump

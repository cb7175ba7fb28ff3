#!/bin/bash
# jps, jstack, jmap, jcmd, dynamic agents and a JMX client, on a program that is running.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"
export CLASSPATH=$TEST_CLASSES:/usr/share/java/asm.jar
tools=$("$IJEN" --home)/bin

start_patient() {
  coproc patient { exec "$IJEN" -Djava.rmi.server.hostname=127.0.0.1 "$@" Patient some words; }
  read -r pid <&"${patient[0]}"
  # The VM lists itself a moment after it has started, and a tool can be quicker than that.
  for _ in {1..500}; do [[ -s /tmp/hsperfdata_$(id -un)/$pid ]] && break; sleep 0.01; done
}

stop_patient() {
  local input=${patient[1]}
  exec {input}>&-
  wait "$pid"
  [[ ! -e /tmp/.java_pid$pid && ! -e /tmp/hsperfdata_$(id -un)/$pid ]] || fail "files are left in /tmp"
}

start_patient -Xmx64m
# The tools work whichever VM runs them.
for bin in "$JAVA_HOME/bin" "$tools"; do
  exits 0 'Found one Java-level deadlock' "$bin/jstack" -l "$pid"
  says '"first" #' 'which is held by "second"' 'which is held by "first"' 'waiting for ownable synchronizer' \
    '- parking to wait for' '- locked <0x' 'at Patient.main(Patient.java:' 'Locked ownable synchronizers' 'Found 1 deadlock.'
  exits 0 "$pid Patient some words -Djava.rmi.server.hostname=127.0.0.1 -Xmx64m" "$bin/jps" -lmv
done

exits 0 Total "$tools/jmap" -histo:live "$pid"
grep -qE ' 12345 +98760 +Patient.Specimen$' said || fail "$(cat said)"
exits 0 'Heap dump file created' "$tools/jmap" -dump:live,format=b,file=first.hprof "$pid"
exits 0 'Heap dump file created' "$tools/jcmd" "$pid" GC.heap_dump "'$PWD/second one.hprof'"
for dump in first.hprof 'second one.hprof'; do prints 'JAVA PROFILE' head -c 12 "$dump"; done
exits 1 'File exists' "$tools/jcmd" "$pid" GC.heap_dump "$PWD/first.hprof"

while read -r command text; do
  exits 0 "$text" "$tools/jcmd" "$pid" "$command"
done <<'END'
help Thread.print
VM.version Ijen version
VM.flags -XX:MaxHeapSize=67108864
VM.command_line java_command: Patient some words
VM.system_properties java.vm.name=Ijen
VM.uptime s
GC.run successfully
GC.heap_info Metaspace
GC.class_histogram Patient$Specimen
Thread.print Found 1 deadlock.
ManagementAgent.status disabled
END
exits 1 'Ijen does not support flight recordings' "$tools/jcmd" "$pid" JFR.start
exits 1 'Unknown diagnostic command' "$tools/jcmd" "$pid" VM.absent
exits 1 'Ijen does not support debuggers' "$tools/jcmd" "$pid" JVMTI.agent_load "$JAVA_HOME/lib/libjdwp.so"

exits 0 'return code: 0' "$tools/jcmd" "$pid" JVMTI.agent_load "$TEST_CLASSES/../agent.jar" late
echo >&"${patient[1]}"
read -r line <&"${patient[0]}"
[[ $line == 'agent: late' ]] || fail "the patient says: $line"
"$IJEN" Monitor "$pid"

prints "600 $(id -u)" stat -c '%a %u' "/tmp/.java_pid$pid"
if ((EUID == 0)); then
  # Even if the file's mode lets another user connect, the VM hangs up on them.
  chmod 666 "/tmp/.java_pid$pid"
  ask='import socket, sys
s = socket.socket(socket.AF_UNIX)
s.connect(sys.argv[1])
try:
    s.sendall(b"1\0jcmd\0VM.version\0\0\0")
    print(s.recv(6).decode(), end="")
except ConnectionError:
    pass'
  prints $'0\nIjen' /usr/bin/python3 -c "$ask" "/tmp/.java_pid$pid"
  prints '' setpriv --reuid=65534 --regid=65534 --clear-groups /usr/bin/python3 -c "$ask" "/tmp/.java_pid$pid"
fi
rm "/tmp/.java_pid$pid"
exits 0 'Ijen version' "$tools/jcmd" "$pid" VM.version
stop_patient

start_patient -Xrs -XX:-EnableDynamicAgentLoading -Dcom.sun.management.jmxremote
exits 0 'Connection Type: local' "$tools/jcmd" "$pid" ManagementAgent.status
exits 1 'not enabled' "$tools/jcmd" "$pid" JVMTI.agent_load "$TEST_CLASSES/../agent.jar"
stop_patient

JAVA_HOME=$JDK_25 start_patient
exits 0 'Found 1 deadlock.' "$JDK_25/bin/jstack" "$pid"
exits 0 Created "$JDK_25/bin/jcmd" "$pid" Thread.dump_to_file -format=json "$PWD/threads.json"
grep -qF '"name": "second"' threads.json
JAVA_HOME=$JDK_25 "$IJEN" Monitor "$pid"
stop_patient

start_patient -XX:+DisableAttachMechanism
exits 1 'does not support the attach mechanism' "$tools/jcmd" "$pid" VM.version
stop_patient

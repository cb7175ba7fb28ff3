#!/bin/bash
# Native agents, an agent that attaches to cached code, and the agents and recordings that Ijen refuses.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"
export CLASSPATH=$TEST_CLASSES
libraries=$TEST_CLASSES/../lib
program=(Probe property java.specification.version)

expected=$("$JAVA_HOME/bin/java" "-agentpath:$libraries/libevent_printer.so=Probe" "${program[@]}")
[[ $expected == started*'loaded under'*'known thread'*'prepared Probe.java'*'is over'*ended*unloaded ]] || fail "the agent says: $expected"
prints $'no breakpoints\n'"$expected" "$IJEN" "-agentpath:$libraries/libevent_printer.so=Probe" "${program[@]}"
LD_LIBRARY_PATH=$libraries exits 0 'prepared Probe.java' "$IJEN" -agentlib:event_printer=Probe "${program[@]}"

late=(-Xcache:dir=cache -Djdk.attach.allowAttachSelf -cp "$TEST_CLASSES:/usr/share/java/asm.jar" LateAgent)
"$IJEN" -Xcache:train "${late[@]}"
AGENT=$TEST_CLASSES/../agent.jar exits 0 'saved methods were installed' "$IJEN" -verbose:cache "${late[@]}"
! grep -E '\] 0 of|own image was not used' said || fail "the cache was not used"

refuses 'failed to start' "$IJEN" "-agentpath:$libraries/libevent_printer.so" "${program[@]}"
refuses 'Could not load agent library absent' "$IJEN" -agentlib:absent "${program[@]}"
exits 1 'absent.jar' "$IJEN" -javaagent:absent.jar "${program[@]}"
for debugger in -agentlib:jdwp=transport=dt_socket -Xrunjdwp:transport=dt_socket "-agentpath:$JAVA_HOME/lib/libjdwp.so"; do
  refuses 'Ijen does not support debuggers' "$IJEN" "$debugger" "${program[@]}"
done
refuses 'Ijen does not support flight recordings' "$IJEN" -XX:StartFlightRecording=duration=1s "${program[@]}"

#!/bin/bash
# JaCoCo reports the coverage that it reports on HotSpot; Byte Buddy and Mockito's inline mocks work.
# shellcheck source=tests/apps/apps.sh
source "$SOURCE_DIR/tests/apps/apps.sh"
use_ijen

export CLASSPATH=.
for name in junit4 org.jacoco.core asm-all byte-buddy byte-buddy-agent mockito-core; do CLASSPATH+=:$jars/$name.jar; done
javac -d . "$apps"/ledger/src/*/java/ledger/*.java "$apps"/programs/{Coverage,Mocks}.java
jar --extract --file "$jars/org.jacoco.agent.jar" jacocoagent.jar

coverage() {
  exits 0 'OK (3 tests)' java "-javaagent:jacocoagent.jar=destfile=$1.exec,includes=ledger.*" org.junit.runner.JUnitCore ledger.LedgerTest
  java Coverage "$1.exec" ledger/Ledger.class
}
expected=$(use_jdk "$reference_jdk" && coverage hotspot)
[[ $expected == 'missed '[1-5]' of 11 branches'* ]] || fail "on HotSpot: $expected"
prints "$expected" coverage ijen

mkdir mockito-extensions
echo mock-maker-inline > mockito-extensions/org.mockito.plugins.MockMaker
prints '1000000 2000000 1000000 7 9 0 12' java Mocks

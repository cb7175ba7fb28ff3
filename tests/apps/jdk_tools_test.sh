#!/bin/bash
# The JDK's own tools.
# shellcheck source=tests/apps/apps.sh
source "$SOURCE_DIR/tests/apps/apps.sh"
use_ijen

cat > session.jsh <<'JAVA'
int square(int x) { return x + x; }
int square(int x) { return x * x; }
record Answer(int value, String vm) {}
System.out.println(new Answer(square(7), System.getProperty("java.vm.name")))
/exit
JAVA
prints 'Answer[value=49, vm=Ijen]' jshell "-J-Djava.util.prefs.userRoot=$PWD" session.jsh

sources=("$apps"/ledger/src/main/java/ledger/*.java)
javac -d classes "${sources[@]}"
jar --create --file ledger.jar -C classes .
exits 0 "ledger/Ledger\$Transfer.class" jar --list --file ledger.jar
javadoc -quiet -Xdoclint:none -d pages "${sources[@]}"
grep -qF 'Accounts and the transfers between them.' pages/ledger/Ledger.html

make_key_store keys.p12
exits 0 'Owner: CN=localhost' keytool -list -v -keystore keys.p12 -storepass password
jarsigner -keystore keys.p12 -storepass password ledger.jar server > /dev/null
exits 0 'jar verified' env -u JAVA_TOOL_OPTIONS "$reference_jdk/bin/jarsigner" -verify ledger.jar

#!/bin/bash
# The ways to start a program, its options, and how it ends.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"
probe() { "$IJEN" -cp "$TEST_CLASSES" "$@"; }
tools=$("$IJEN" --home)/bin

exits 0 'Ijen (build' "$IJEN" -version
prints Ijen probe Probe property java.vm.name
prints '[a b, , --home, @x, 日本]' probe Probe arguments 'a b' '' --home @x 日本
prints 'é=日本' probe '-Dclé=é=日本' Probe property clé
prints Ijen env CLASSPATH="$TEST_CLASSES" "$IJEN" Probe property java.vm.name
prints false probe Probe assertions
prints true probe -ea Probe assertions
prints false probe -ea -da:Probe Probe assertions
prints '[]' bash -c 'ulimit -f 100 && "$@"' - "$IJEN" -cp "$TEST_CLASSES" Probe arguments
prints 7 probe -XX:ActiveProcessorCount=7 Probe processors
prints '[]' probe -server -client -Xms512M -Xmx512M -Xss2m -XX:+UseG1GC -XX:TieredStopAtLevel=1 -Xshare:auto Probe arguments

JAVA_TOOL_OPTIONS='-Dp="tool option"' prints 'tool option' probe Probe property p
JAVA_TOOL_OPTIONS=-Dp=tool prints line probe -Dp=line Probe property p
_JAVA_OPTIONS=-Dp=last prints last probe -Dp=line Probe property p
JDK_JAVA_OPTIONS=-Dp=launcher prints launcher probe Probe property p

folder='mes données 日本'
mkdir -p "$folder/source/p"
"$tools/jar" --create --file "$folder/my app.jar" --main-class Probe -C "$TEST_CLASSES" Probe.class
prints '[1]' "$IJEN" -jar "$folder/my app.jar" arguments 1
prints '[2]' "$IJEN" -cp "$folder/*" Probe arguments 2
printf '# A comment\r\n-Dp="x y"\r\n-jar\r\n"%s"\r\nproperty p\r\n' "$folder/my app.jar" > "$folder/options"
prints 'x y' "$IJEN" "@$folder/options"

echo 'module m {}' > "$folder/source/module-info.java"
cat > "$folder/source/p/Main.java" << 'JAVA'
package p;
public class Main {
    public static void main(String[] args) {
        System.out.println(Main.class.getModule().getName() + " " + Object.class.getModule().isOpen("java.lang", Main.class.getModule()));
    }
}
JAVA
"$tools/javac" -d "$folder/modules/m" "$folder/source/module-info.java" "$folder/source/p/Main.java"
prints 'm false' "$IJEN" -p "$folder/modules" -m m/p.Main
prints 'm true' "$IJEN" -p "$folder/modules" --add-opens java.base/java.lang=m -m m/p.Main
prints 'null false' "$IJEN" "$folder/source/p/Main.java"
prints '[3]' "$IJEN" "-Xbootclasspath/a:$folder/my app.jar" Probe arguments 3

prints 'worker hook' probe Probe outlive
exits 42 hook probe Probe exit 42
exits 1 'Exception in thread "main" java.lang.IllegalStateException: on purpose' probe Probe throw

exits 1 'Could not find or load main class Absent' probe Absent
exits 1 'Module absent not found' "$IJEN" --add-modules absent -version
printf '\xca\xfe\xba\xbe\0\0\0\x63\0\1' > Newer.class
exits 1 'class file version 99.0' "$IJEN" -cp . Newer
refuses 'Unable to access jarfile absent.jar' "$IJEN" -jar absent.jar
refuses 'absent' "$IJEN" @absent
printf '\xef\xbb\xbf-ea Probe' > marked
refuses '@marked starts with a byte-order mark' probe @marked
refuses 'Unrecognized option: -XX:+UseMagic' probe -XX:+UseMagic Probe
refuses 'Invalid option -Xmx512MB' probe -Xmx512MB Probe
refuses '-Xmx' probe -Xmx64g Probe

#!/bin/bash
# Classes that the boot loader takes from outside the JDK image, and the log of loaded classes.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"

mkdir -p source/base/java/util source/extra/p
cat > source/base/java/util/Added.java <<'JAVA'
package java.util;
public class Added {}
JAVA
cat > source/extra/p/Where.java <<'JAVA'
package p;
public class Where {
    public static void main(String[] args) throws Exception {
        Class<?> type = Class.forName(args[0]);
        System.out.println(type.getClassLoader() + " " + type.getModule().getName() + " " + type.getPackage().getName());
    }
}
JAVA
"$JAVA_HOME/bin/javac" --patch-module java.base=source/base -d 'patch é' source/base/java/util/Added.java
"$JAVA_HOME/bin/javac" -d extra source/extra/p/Where.java
"$JAVA_HOME/bin/jar" --create --file patch.jar -C 'patch é' .

for patch in 'patch é' patch.jar absent:patch.jar; do
  prints 'null java.base java.util' "$IJEN" --patch-module "java.base=$patch" -cp extra p.Where java.util.Added
done
prints 'null null p' "$IJEN" -Xbootclasspath/a:absent.jar:extra p.Where p.Where
# A package of a named module cannot be added to from the boot class path.
exits 1 ClassNotFoundException "$IJEN" -Xbootclasspath/a:patch.jar:extra p.Where java.util.Added

mkdir -p broken/p
head -c 100 extra/p/Where.class > broken/p/Cut.class
exits 1 ClassFormatError "$IJEN" -Xbootclasspath/a:broken:extra p.Where p.Cut

exits 0 'java.lang.Object source: jrt:/java.base' "$IJEN" -verbose:class -cp extra p.Where p.Where
exits 0 "p.Where source: file:$PWD/extra/" "$IJEN" -verbose:class -cp extra p.Where p.Where

export XDG_CACHE_HOME=$PWD/cache
"$JAVA_HOME/bin/jlink" --add-modules java.base --compress=2 --output compressed
JAVA_HOME=$PWD/compressed prints 'null java.base java.util' "$IJEN" -cp extra p.Where java.util.BitSet
truncate --size=1000 compressed/lib/modules
JAVA_HOME=$PWD/compressed exits 1 'lib/modules is truncated' "$IJEN" -cp extra p.Where java.util.BitSet

#!/bin/bash
# On the newer JDKs reflection makes no method handle, unless it has something to refuse.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"

cat > Reflects.java <<'END'
public class Reflects {
    public long total;

    public void add(int amount) {
        total += amount;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 40; i++) {
            Object made = Reflects.class.getConstructor().newInstance();
            Reflects.class.getMethod("add", int.class).invoke(made, args.length == 0 ? (Object) i : "text");
            Reflects.class.getField("total").get(made);
        }
    }
}
END
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 Reflects.java
count() { JAVA_HOME=$jdk "$IJEN" -verbose:class Reflects "${@:2}" 2> /dev/null | grep -c "$1" || true; }
for jdk in "$JDK_21" "$JDK_25"; do
  prints 0 count 'java\.lang\.invoke\.LambdaForm '
  prints 2 count 'reflect\.MemberAccessor'
  prints 1 count 'java\.lang\.invoke\.LambdaForm ' wrong
done

#!/bin/bash
# On the newer JDKs reflection, records and pattern switches need no method handle, unless something is unusual.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"

cat > Reflects.java <<'END'
public class Reflects {
    record Point(int x, String label) {}

    enum Mark { DOT }

    static int classify(Object subject) {
        return switch (subject) {
            case Point point -> point.toString().length() + point.hashCode();
            default -> 0;
        };
    }

    static int classifyWithConstant(Object subject) {
        return switch (subject) {
            case Mark.DOT -> 1;
            default -> 0;
        };
    }

    public long total;

    public void add(int amount) {
        total += amount;
    }

    public static void main(String[] args) throws Exception {
        String mode = args.length > 0 ? args[0] : "";
        classify(new Point(1, "one"));
        if (mode.equals("constant")) classifyWithConstant(Mark.DOT);
        for (int i = 0; i < 40; i++) {
            Object made = Reflects.class.getConstructor().newInstance();
            Reflects.class.getMethod("add", int.class).invoke(made, mode.equals("refused") ? "text" : (Object) i);
            Reflects.class.getField("total").get(made);
        }
    }
}
END
"$JDK_21/bin/javac" -J-XX:TieredStopAtLevel=1 Reflects.java
count() { JAVA_HOME=$jdk "$IJEN" -verbose:class Reflects "${@:2}" 2> /dev/null | grep -c "$1" || true; }
for jdk in "$JDK_21" "$JDK_25"; do
  prints 0 count 'java\.lang\.invoke\.LambdaForm '
  prints 2 count 'reflect\.MemberAccessor'
  prints 1 count 'java\.lang\.invoke\.LambdaForm ' refused
  prints 1 count 'java\.lang\.invoke\.LambdaForm ' constant
done

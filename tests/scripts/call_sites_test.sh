#!/bin/bash
# The VM links ordinary lambdas and concatenations without java.lang.invoke, and leaves unusual ones to it.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"

cat > Sites.java <<'END'
import java.util.function.IntFunction;

public class Sites {
    interface Finalizable {
        void finalize();
    }

    public static void main(String[] args) {
        int count = args.length;
        IntFunction<String> first = n -> "n=" + n + count;
        IntFunction<String> second = n -> "n=" + count + n;
        System.out.println(first.apply(1).concat(second.apply(2)));
        if (count > 0) {
            Finalizable unusual = () -> {};
            unusual.finalize();
        }
    }
}
END
"$JAVA_HOME/bin/javac" -nowarn Sites.java

"$IJEN" -verbose:class Sites > ordinary
grep -qx 'n=10n=02' ordinary || fail "wrong text: $(grep n= ordinary)"
! grep -E 'LambdaMetafactory|LambdaForm' ordinary || fail "java.lang.invoke ran"
(($(grep -cF "String\$\$Concat" ordinary) == 1)) || fail "two sites of one shape did not share a class"

"$IJEN" -verbose:class Sites yes > unusual
grep -q LambdaMetafactory unusual || fail "the factory did not run"

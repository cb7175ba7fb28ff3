import java.util.function.IntUnaryOperator;

/** One caller of megamorphic code always brings the same class, until it does not. See caller_profiles_test.sh. */
public class SharedCallee {
    static class S0 implements IntUnaryOperator { public int applyAsInt(int x) { return x; } }
    static class S1 extends S0 { public int applyAsInt(int x) { return x + 1; } }
    static class S2 extends S0 { public int applyAsInt(int x) { return x + 2; } }
    static class S3 extends S0 { public int applyAsInt(int x) { return x + 3; } }
    static class S4 extends S0 { public int applyAsInt(int x) { return x + 4; } }
    static class S5 extends S0 { public int applyAsInt(int x) { return x + 5; } }
    static class S6 extends S0 { public int applyAsInt(int x) { return x + 6; } }
    static class S7 extends S0 { public int applyAsInt(int x) { return x + 7; } }
    static class S8 extends S0 { public int applyAsInt(int x) { return x + 8; } }
    static class S9 extends S0 { public int applyAsInt(int x) { return x + 9; } }

    static final S0[] STEPS = {new S0(), new S1(), new S2(), new S3(), new S4(), new S5(), new S6(), new S7(), new S8()};
    static IntUnaryOperator chosen = new S9();
    static CharSequence text = "text";

    static int inner(IntUnaryOperator step, int x) {
        return step.applyAsInt(x);
    }

    static int shared(IntUnaryOperator step, int x) {
        return inner(step, x);
    }

    static int plain() {
        return text.length();
    }

    static int single(int x) {
        return shared(chosen, x) + plain();
    }

    public static void main(String[] args) {
        for (int i = 0; i < 9_000; i++) Check.that(shared(STEPS[i % 9], i) == i + i % 9 && plain() == 4, "any class");
        for (int i = 0; i < 9_000; i++) Check.that(single(i) == i + 13, "one class");
        chosen = STEPS[2];
        Check.equal(6, single(0));
    }
}

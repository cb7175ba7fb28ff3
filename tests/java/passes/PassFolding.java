/** Constant folding, algebraic rules, value numbering, dead code and constants in the heap. */
public class PassFolding {
    record Range(int low, int high) {}

    static final class Plain {
        final int value = Integer.parseInt("5");
    }

    static final int LATE_CONSTANT = Integer.parseInt("6");
    static int variable = 6;
    static final Range RANGE = new Range(3, 10);
    static final Plain PLAIN = new Plain();
    static final int[] TABLE = {1, 2, 3};

    // expect: Return 42
    static int testStaticFinal() { return LATE_CONSTANT * 7; }

    // expect: Load variable
    static int testStaticVariable() { return variable * 7; }

    // expect: Return 16
    static int testTrustedFinals() { return RANGE.high() + RANGE.low() + TABLE.length; }

    // expect: Load value
    // expect: Load I
    static int testChangeableFinals() { return PLAIN.value + TABLE[1]; }

    // expect: Return 0
    static int testValueNumbering(int a, int b) { return (a * b + 1) - (1 + b * a); }

    // expect: Sub
    static double testNotANumber(double a) { return a - a; }

    // never: Div|Rem
    static int testDivision(int a) { return a / 7 + a % 10 + a / -4 + a / 2; }

    // never: Div|Rem
    static long testLongDivision(long a) { return a / 1000000007L + a % -3 + a / 16; }

    // expect: Div
    static int testVariableDivision(int a, int b) { return a / b; }

    // expect: RotateLeft
    static int testRotation(int a) { return a << 5 | a >>> 27; }

    // never: RotateLeft
    static int testSignedShifts(int a) { return a << 5 | a >> 27; }

    // never: Mul
    static int testDeadCode(int a, int count) {
        int unused = a;
        for (int i = 0; i < count; i++) unused *= a;
        return a;
    }

    // never: Compare
    static int testFusedComparison(double a, double b) { return a < b ? a > -b ? 1 : 2 : 3; }

    static int divide(int a, int b) { return a / b; }

    static long divide(long a, long b) { return a / b; }

    public static void main(String[] args) throws Throwable {
        long[] numbers = {0, 1, -1, 6, -7, 8, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE};
        Warm.up(i -> {
            long x = numbers[i % numbers.length] + i / 500;
            int a = (int) x;
            Warm.equal(42, testStaticFinal());
            Warm.equal(42, testStaticVariable());
            Warm.equal(16, testTrustedFinals());
            Warm.equal(7, testChangeableFinals());
            Warm.equal(0, testValueNumbering(a, i));
            Check.that(testNotANumber(i) == 0 && Double.isNaN(testNotANumber(Double.POSITIVE_INFINITY)), "inf - inf");
            Warm.equal(divide(a, 7) + a - 10 * divide(a, 10) + divide(a, -4) + divide(a, 2), testDivision(a));
            Warm.equal(divide(x, 1000000007L) + x + 3 * divide(x, -3) + divide(x, 16), testLongDivision(x));
            Warm.equal(-a, testVariableDivision(a, -1));
            Warm.equal(Integer.rotateLeft(a, 5), testRotation(a));
            Warm.equal(a * 32 | Math.floorDiv(a, 1 << 27), testSignedShifts(a));
            Warm.equal(a, testDeadCode(a, 2));
            Warm.equal(1 + i % 3, testFusedComparison(i % 3 == 0 ? 0 : i % 3 == 1 ? -9 : Double.NaN, 5));
        });
        variable = 1;
        TABLE[1] = 20;
        Warm.equal(7, testStaticVariable());
        Warm.equal(25, testChangeableFinals());
    }
}

/** Runs code until the tests' thresholds have had it optimized, or optimized again after a deoptimization. */
public final class Warm {
    private static final int RUNS = 1000;

    private Warm() {}

    public interface Step {
        void run(int i) throws Throwable;
    }

    public static void up(Step step) throws Throwable {
        for (int i = 0; i < RUNS; i++) step.run(i);
    }

    /** Unlike Check.equal it does not allocate, which keeps the stress modes of the collector quick. */
    public static void equal(long expected, long actual) {
        if (expected != actual) throw new AssertionError("expected " + expected + " but got " + actual);
    }
}

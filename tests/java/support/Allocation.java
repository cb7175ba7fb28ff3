import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.IntToLongFunction;

/** Tells whether warmed-up code allocates. Tests that use it run with -Xbatch, so that warming up is certain. */
public final class Allocation {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int CALLS = 4_000;

    private Allocation() {}

    private static long sum(IntToLongFunction work) {
        long sum = 0;
        for (int i = 0; i < CALLS; i++) sum = sum * 31 + work.applyAsLong(i);
        return sum;
    }

    /** Also checks that optimized code gives the results that the lower tiers gave. */
    public static double bytesPerCall(IntToLongFunction work) {
        long expected = sum(work);
        for (int round = 0; round < 6; round++) Check.equal(expected, sum(work));
        long before = THREADS.getCurrentThreadAllocatedBytes();
        long result = sum(work);
        long bytes = THREADS.getCurrentThreadAllocatedBytes() - before;
        Check.equal(expected, result);
        return (double) bytes / CALLS;
    }

    public static void none(String what, IntToLongFunction work) {
        double bytes = bytesPerCall(work);
        Check.that(bytes < 0.1, what + " allocates " + bytes + " bytes a call");
    }

    public static void some(String what, IntToLongFunction work) {
        double bytes = bytesPerCall(work);
        Check.that(bytes >= 4, what + " allocates only " + bytes + " bytes a call");
    }
}

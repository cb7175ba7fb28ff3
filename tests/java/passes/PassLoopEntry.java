/** Entering compiled code in the middle of nested loops, with locks held and a class half initialized. */
public class PassLoopEntry {
    static final Object LOCK = new Object();

    static class Initializing {
        static final int SIZE = Integer.parseInt("40000");
        static long total;

        // expect: Store total
        // never: Call|Deoptimize
        static void testStatics(int i) { total += i < SIZE ? i : 0; }

        static {
            for (int i = 0; i < 2000; i++) testStatics(i);
        }
    }

    static synchronized long nested(int rounds, int count) {
        long sum = 0;
        for (int round = 0; round < rounds; round++) {
            if (round % 3 == 2) continue;
            synchronized (LOCK) {
                for (int i = 0; i < count; i++) {
                    if (i == count - 1 && round == rounds - 2) return -sum;
                    sum += i ^ round;
                }
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        Warm.equal(1999 * 1000, Initializing.total);
        long all = 32768L * 32767 / 2;
        Warm.equal(3 * all, nested(4, 32768));
        Warm.equal(-(3 * all - (32767 ^ 3)), nested(5, 32768));
        Check.that(!Thread.holdsLock(LOCK) && !Thread.holdsLock(PassLoopEntry.class), "the locks are released");
    }
}

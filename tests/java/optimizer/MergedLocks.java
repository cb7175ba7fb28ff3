/** Locks that are nested or adjacent, and their near misses. See locks_test.sh. */
public class MergedLocks {
    static final Object FIRST = new Object();
    static final Object SECOND = new Object();
    static int count;

    static void bump(Object lock) {
        synchronized (lock) {
            count++;
        }
    }

    static void nested() {
        synchronized (FIRST) {
            bump(FIRST);
        }
    }

    static void adjacent() {
        bump(FIRST);
        bump(FIRST);
    }

    static void different() {
        synchronized (FIRST) {
            bump(SECOND);
        }
        bump(SECOND);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 8_000; i++) {
            nested();
            adjacent();
            different();
        }
        Check.equal(40_000, count);
        Check.that(!Thread.holdsLock(FIRST) && !Thread.holdsLock(SECOND), "a lock was left held");
    }
}

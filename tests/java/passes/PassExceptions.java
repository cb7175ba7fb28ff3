/** Throws that become jumps, handlers that are left out, and implicit exceptions that stop deoptimizing. */
public class PassExceptions {
    static final RuntimeException STOP = new IllegalStateException();
    static final Object LOCK = new Object();
    static int caught;

    static int check(int x) {
        if (x % 3 == 0) throw STOP;
        return x;
    }

    static synchronized int checkLocked(int x) { return check(x); }

    // never: Call|Catch
    static int testLocalThrow(int x) {
        try {
            return check(x);
        } catch (IllegalStateException e) {
            return -1;
        }
    }

    // expect: CallRuntime Throw
    static int testOtherHandler(int x) {
        try {
            return check(x);
        } catch (ArithmeticException e) {
            return -1;
        }
    }

    // never: Call|Catch
    static int testThroughLocks(int x) {
        try {
            synchronized (LOCK) {
                return checkLocked(x);
            }
        } catch (IllegalStateException e) {
            return Thread.currentThread() == null ? 0 : -1;
        }
    }

    // never: Catch|Store caught
    static boolean testUnusedHandler(Object object) {
        try {
            return Thread.holdsLock(object);
        } catch (NullPointerException e) {
            caught++;
            return true;
        }
    }

    // expect: CallRuntime ThrowOutOfBounds
    // expect: Catch
    // never: Guard OutOfBounds Below
    static int testHotImplicit(int[] array, int index) {
        try {
            return array[index];
        } catch (ArrayIndexOutOfBoundsException e) {
            return -e.getStackTrace()[0].getMethodName().length();
        }
    }

    public static void main(String[] args) throws Throwable {
        int[] array = {7};
        Warm.up(i -> {
            Warm.equal(i % 3 == 0 ? -1 : i, testLocalThrow(i));
            try {
                Warm.equal(i, testOtherHandler(i));
            } catch (IllegalStateException e) {
                Warm.equal(0, i % 3);
            }
            Warm.equal(i % 3 == 0 ? -1 : i, testThroughLocks(i));
            Check.that(!Thread.holdsLock(PassExceptions.class) && !testUnusedHandler(LOCK), "the locks are released");
            int index = i > 400 && i % 100 == 0 ? 1 : 0;
            Warm.equal(index == 0 ? 7 : -"testHotImplicit".length(), testHotImplicit(array, index));
        });
        Check.that(testUnusedHandler(null) && caught == 1, "a handler that was left out still runs");
    }
}

// flags: -Xbatch -XX:-OmitStackTraceInFastThrow
import java.io.IOException;

/** A throw across compiled frames runs each finally block, releases each lock and finds the nearest handler. */
public class HotThrows {
    static final Object LOCK = new Object();
    static int cleanups;
    static int[] missing;

    /** The recursion keeps the frames from being inlined into one. */
    static int descend(int depth, Exception thrown) throws Exception {
        if (depth == 0) throw thrown;
        switch (depth % 4) {
            case 0:
                return descend(depth - 1, thrown) + 1;
            case 1:
                try {
                    return descend(depth - 1, thrown);
                } finally {
                    cleanups++;
                }
            case 2:
                return locked(depth - 1, thrown);
            default:
                try {
                    return descend(depth - 1, thrown);
                } catch (IOException e) {
                    return -depth;
                }
        }
    }

    static synchronized int locked(int depth, Exception thrown) throws Exception {
        synchronized (LOCK) {
            return descend(depth, thrown);
        }
    }

    static int length() {
        return missing.length;
    }

    static void unwinding() throws Exception {
        Exception passing = new IllegalStateException();
        for (int i = 1; i <= 4_000; i++) {
            try {
                throw new AssertionError(descend(12, passing));
            } catch (IllegalStateException e) {
                Check.that(e == passing && cleanups == 3 * i, "every finally block ran");
            }
            Check.that(!Thread.holdsLock(LOCK) && !Thread.holdsLock(HotThrows.class), "the locks were released");
        }
        // Until now this handler had never matched, so its frames only passed exceptions on.
        Check.equal(-3 + 3, descend(12, new IOException()));
    }

    static void implicit() {
        for (int i = 0; i < 20_000; i++) {
            try {
                throw new AssertionError(length());
            } catch (NullPointerException e) {
                if (i % 4_999 != 0) continue;
                Check.equal("Cannot read the array length because \"HotThrows.missing\" is null", e.getMessage());
                Check.equal("length", e.getStackTrace()[0].getMethodName());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        unwinding();
        implicit();
    }
}

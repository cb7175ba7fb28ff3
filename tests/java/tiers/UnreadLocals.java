// skip: optimizer deopt
import java.lang.ref.WeakReference;

/** In cold code a local keeps its object alive until it is overwritten, although nothing reads it again. */
public class UnreadLocals {
    static boolean survives(WeakReference<Object> watcher) {
        System.gc();
        return !watcher.refersTo(null);
    }

    public static void main(String[] args) {
        Object held = new Object();
        WeakReference<Object> watcher = new WeakReference<>(held);
        Check.that(survives(watcher), "the local let go at once");
        for (int i = 0; i < 100; i++) {
            try {
                long wide = 10 / (i % 50);
            } catch (ArithmeticException e) {
                Check.that(survives(watcher), "the local let go in a handler");
            }
        }
        held = null;
        Check.that(!survives(watcher), "the object outlived the local");
    }
}

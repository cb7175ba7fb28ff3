import java.lang.ref.WeakReference;

/** Causes collections the way a program does, by allocating. */
public final class Churn {
    static volatile Object sink;

    private Churn() {}

    /** Allocates garbage until a collection has happened, which is nearly always a young one. */
    public static void untilCollected() {
        // A collection that promotes the reference at once leaves it set, so each attempt is bounded.
        for (int limit = 1; ; limit *= 2) {
            WeakReference<Object> canary = new WeakReference<>(new Object());
            for (int i = 0; i < limit; i++) {
                sink = new byte[8000];
                if (canary.refersTo(null)) return;
            }
        }
    }
}

// jdk: 21 25
// flags: --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// collect-every: 20
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import jdk.internal.vm.Continuation;
import jdk.internal.vm.ContinuationScope;

/** The continuations beneath virtual threads, where a test can decide when and where each one runs. */
public class Continuations {
    static final ContinuationScope OUTER = new ContinuationScope("outer"), INNER = new ContinuationScope("inner");
    static final boolean IS_IJEN = System.getProperty("java.vm.name").equals("Ijen");

    static void pause() { Continuation.yield(OUTER); }

    /** Returns how often it yielded. */
    static int finish(Runnable body, Runnable between) {
        Continuation continuation = new Continuation(OUTER, body);
        for (int yields = 0; ; yields++) {
            continuation.run();
            if (continuation.isDone()) return yields;
            between.run();
        }
    }

    static int finish(Runnable body) { return finish(body, () -> {}); }

    static double mix(int a, long b, float c, double d, String e, int[] f, Object g, byte h, String ninth, long tenth) {
        StringBuilder made = new StringBuilder(e);
        double before = a * c + d;
        pause();
        Check.that(g == null && made.toString().equals(e) && ninth.equals("ninth"), "references survive");
        return before + b + f[0] + h + tenth;
    }

    static void keepsValues() {
        int[] count = {0};
        Runnable collectSometimes = () -> {
            if (++count[0] % 500 == 0) System.gc();
            if (count[0] % 500 == 250) Churn.untilCollected();
        };
        Check.equal(1500, finish(() -> {
            for (int i = 0; i < 1500; i++) {
                double sum = 1 + mix(i, 1L << 40, 0.5f, 0.25, "e" + i, new int[] {i}, null, (byte) -1, "ninth", 7);
                Check.that(sum == i * 1.5 + (1L << 40) + 7.25, "the sum is right");
            }
        }, collectSometimes));
    }

    /** Each result is returned into frames that are still frozen. */
    static String nest(int depth, int period) {
        String own = Integer.toString(depth);
        if (depth % period == 0) pause();
        String below = depth == 0 ? "0" : nest(depth - 1, period);
        if (depth % period == 1) pause();
        return Integer.toString(Integer.parseInt(below) + Integer.parseInt(own));
    }

    static void thawsDeepStacks() {
        for (int period : new int[] {2, 7, 1000}) {
            finish(() -> Check.equal("45150", nest(300, period)), () -> Churn.sink = new int[100]);
        }
    }

    static int unwound;

    static void throwFrom(int depth) {
        try {
            if (depth != 0) throwFrom(depth - 1);
            pause();
            throw new IllegalStateException();
        } finally {
            if (depth % 10 == 0) unwound++;
        }
    }

    static long count(StackTraceElement[] trace, String method) {
        return Arrays.stream(trace).filter(element -> element.getMethodName().equals(method)).count();
    }

    static void throwsThroughFrozenFrames() {
        for (int i = 0; i < 20; i++) {
            unwound = 0;
            finish(() -> Check.equal(100L, count(Check.thrown(IllegalStateException.class, () -> throwFrom(99)).getStackTrace(), "throwFrom")));
            Check.equal(10, unwound);
        }
        Continuation failing = new Continuation(OUTER, () -> throwFrom(99));
        failing.run();
        Check.equal(100L, count(failing.getStackTrace(), "throwFrom"));
        Check.equal(1L, count(Check.thrown(IllegalStateException.class, failing::run).getStackTrace(), "throwsThroughFrozenFrames"));
        Check.that(failing.isDone(), "it has ended");
    }

    static void nests() {
        List<String> steps = new ArrayList<>();
        finish(() -> {
            Continuation inner = new Continuation(INNER, () -> {
                steps.add("a");
                pause();
                steps.add("b");
                Continuation.yield(INNER);
                steps.add("c");
            });
            inner.run();
            steps.add("middle");
            inner.run();
        }, () -> steps.add("outside"));
        Check.equal(List.of("a", "outside", "b", "middle", "c"), steps);
    }

    static void expectPin(String reason) {
        Check.that(Continuation.isPinned(OUTER), "it knows that it is pinned");
        Check.equal("Pinned: " + reason, Check.thrown(IllegalStateException.class, Continuations::pause).getMessage());
    }

    static class Initializer {
        static { expectPin("NATIVE"); }
    }

    static void pins() {
        Check.equal(1, finish(() -> {
            new Initializer();
            synchronized (OUTER) {
                // The lock is the thread's, which HotSpot 25 overlooks.
                if (IS_IJEN) expectPin("MONITOR");
            }
            Continuation.pin();
            expectPin("CRITICAL_SECTION");
            Continuation.unpin();
            Check.thrown(IllegalStateException.class, Continuation::unpin);
            if (IS_IJEN) Check.that(!Continuation.isPinned(OUTER), "it is free");
            pause();
        }));
    }

    static void runHolding(int locks, Continuation continuation) {
        if (locks == 0) {
            continuation.run();
            return;
        }
        synchronized (INNER) {
            runHolding(locks - 1, continuation);
        }
    }

    static void lockAfterPausing(int depth) {
        if (depth != 0) lockAfterPausing(depth - 1);
        pause();
        synchronized (OUTER) {
            unwound++;
        }
    }

    static void runsAboveOtherLocks() {
        Continuation continuation = new Continuation(OUTER, () -> lockAfterPausing(60));
        for (int i = 0; !continuation.isDone(); i++) runHolding(i % 4, continuation);
        Check.that(!Thread.holdsLock(OUTER) && !Thread.holdsLock(INNER), "no lock is left");
    }

    static WeakReference<Object> watched;

    static void holdOnce() {
        Object held = new Object();
        watched = new WeakReference<>(held);
        pause();
        Check.same(held, watched.get());
    }

    static void holdsObjectsExactlyAsLongAsItsFrames() {
        Check.equal(2, finish(() -> {
            holdOnce();
            pause();
            Check.same(null, watched.get());
        }, System::gc));
    }

    static int descend(int depth) {
        if (depth % 64 == 0) pause();
        return descend(depth + 1) + 1;
    }

    public static void main(String[] args) {
        keepsValues();
        thawsDeepStacks();
        throwsThroughFrozenFrames();
        nests();
        pins();
        if (IS_IJEN) runsAboveOtherLocks();
        holdsObjectsExactlyAsLongAsItsFrames();
        // HotSpot lets a stack that keeps yielding grow until the heap is full.
        if (IS_IJEN) finish(() -> Check.thrown(StackOverflowError.class, () -> descend(0)));
    }
}

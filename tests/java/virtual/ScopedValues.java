// jdk: 25
// flags: -Xss256k -Djdk.virtualThreadScheduler.parallelism=2
// collect-every: 200
/** Bindings follow their thread from carrier to carrier, and are right again after an overflow. */
public class ScopedValues {
    static final ScopedValue<Object> NAME = ScopedValue.newInstance();
    static final ScopedValue<Integer> DEPTH = ScopedValue.newInstance();

    static void followTheirThread() {
        Check.that(!NAME.isBound(), "another thread's cache is not seen");
        ScopedValue.where(NAME, Thread.currentThread()).run(() -> {
            for (int i = 0; i < 50; i++) {
                int own = i;
                ScopedValue.where(DEPTH, i).run(() -> {
                    Thread.yield();
                    Check.same(Thread.currentThread(), NAME.get());
                    Check.equal(own, DEPTH.get());
                });
                Check.that(!DEPTH.isBound(), "the binding has ended");
            }
        });
    }

    static void bindForever(int depth) { ScopedValue.where(DEPTH, depth).run(() -> bindForever(depth + 1)); }

    static int recurse() { return recurse() + 1; }

    static void overflowBelow(int frames) {
        if (frames != 0) {
            overflowBelow(frames - 1);
            return;
        }
        // The frame with the binding is then frozen.
        Thread.yield();
        Check.thrown(StackOverflowError.class, ScopedValues::recurse);
        Check.equal("name", NAME.get());
        Check.thrown(StackOverflowError.class, () -> bindForever(0));
        Check.equal("name", NAME.get());
        Check.that(!DEPTH.isBound(), "the inner bindings have ended");
    }

    static void surviveOverflows() {
        for (int i = 0; i < 4; i++) ScopedValue.where(NAME, "name").run(() -> overflowBelow(100));
        Check.thrown(StackOverflowError.class, ScopedValues::recurse);
        Check.that(!NAME.isBound(), "nothing is bound");
    }

    public static void main(String[] args) throws Exception {
        Virtual.race(40, ScopedValues::followTheirThread);
        Threads.start(ScopedValues::surviveOverflows).finish();
        Virtual.start(ScopedValues::surviveOverflows).finish();
    }
}

import java.util.concurrent.atomic.AtomicInteger;

/** Threads start, end and are listed correctly, also while others collect. */
public class ThreadLifecycle {
    static int depth;

    public static void main(String[] args) throws Exception {
        mainThread();
        states();
        churn();
        stackSizes();
    }

    static void mainThread() {
        Thread main = Thread.currentThread();
        Check.equal("Thread[main,5,main]", main.toString().replaceFirst("#\\d,", ""));
        Check.equal(Check.JDK == 25 ? 3L : 1L, main.getId());
        Check.equal("system", main.getThreadGroup().getParent().getName());
        Check.that(main.isAlive() && !main.isDaemon(), "alive and not a daemon");
        Check.that(Thread.getAllStackTraces().containsKey(main), "listed");
    }

    static void states() throws Exception {
        Thread[] seen = new Thread[1];
        Thread thread = new Thread(() -> seen[0] = Thread.currentThread());
        Check.equal(Thread.State.NEW, thread.getState());
        Check.that(!thread.isAlive(), "not alive before start");
        thread.start();
        thread.join();
        Check.same(thread, seen[0]);
        Check.equal(Thread.State.TERMINATED, thread.getState());
        Check.equal(null, thread.getThreadGroup());
        Check.that(!Thread.getAllStackTraces().containsKey(thread), "no longer listed");
        Check.thrown(IllegalThreadStateException.class, thread::start);
    }

    static void churn() throws Exception {
        AtomicInteger runs = new AtomicInteger();
        Threads.race(3, () -> {
            for (int i = 0; i < 60; i++) {
                Threads.Worker worker = Threads.start(runs::incrementAndGet);
                if (i % 30 == 0) System.gc();
                if (i % 20 == 1) Check.that(!Thread.getAllStackTraces().containsKey(null), "no holes in the list");
                worker.interrupt();
                worker.finish();
            }
        });
        Check.equal(180, runs.get());
    }

    static void recurse() {
        depth++;
        recurse();
    }

    static int depthWith(long stackBytes) throws Exception {
        depth = 0;
        Thread thread = new Thread(null, () -> Check.thrown(StackOverflowError.class, ThreadLifecycle::recurse), "deep",
                stackBytes);
        thread.start();
        thread.join();
        return depth;
    }

    static void stackSizes() throws Exception {
        int tiny = depthWith(1);
        int large = depthWith(16 << 20);
        Check.that(tiny > 100, "the least stack is usable");
        Check.that(large > 10 * tiny, "a larger stack goes deeper");

        Thread impossible = new Thread(null, () -> {}, "impossible", 1L << 60);
        Check.thrown(OutOfMemoryError.class, impossible::start);
        Check.equal(Thread.State.NEW, impossible.getState());
    }
}

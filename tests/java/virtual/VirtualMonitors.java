// jdk: 25
// flags: --add-opens=java.base/java.lang=ALL-UNNAMED --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// flags: -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
// collect-every: 100
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import jdk.internal.vm.Continuation;

/** With two carriers, none of this could end unless virtual threads unmounted at monitors. */
public class VirtualMonitors {
    static final Object LOCK = new Object();
    static long counter;
    static int turn;

    /** The arguments are live, some in registers, where the thread blocks. */
    static double add(int a, long b, double c, String text) {
        double product = a * c;
        synchronized (LOCK) {
            long seen = counter;
            if (a % 16 == 0) Thread.yield();
            counter = seen + 1;
        }
        return product + b + text.length();
    }

    static synchronized void nest(int depth) {
        if (depth == 0) {
            Thread.yield();
            turn++;
        } else {
            nest(depth - 1);
        }
    }

    static void exclude() throws Exception {
        Check.Action work = () -> {
            for (int i = 0; i < 500; i++) {
                Check.that(add(i, 1L << 40, 0.5, "x" + i % 10) == i * 0.5 + (1L << 40) + 2, "the values survive");
                if (i % 100 == 0) nest(50);
            }
        };
        Threads.Worker platform = Threads.start(work);
        Virtual.race(19, work);
        platform.finish();
        Check.equal(20L * 500, counter);
        Check.equal(20 * 5, turn);
    }

    static void takeTurns() throws Exception {
        turn = 0;
        List<Virtual> players = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            int own = i;
            players.add(Virtual.start(() -> {
                for (int round = 0; round < 100; round++) {
                    synchronized (LOCK) {
                        while (turn % 5 != own) LOCK.wait(own % 2);
                        turn++;
                        LOCK.notifyAll();
                    }
                }
            }));
        }
        for (Virtual player : players) player.finish();
        Check.equal(500, turn);
    }

    static void waitOnManyObjects() throws Exception {
        boolean[][] flags = new boolean[1500][1];
        List<Virtual> waiters = new ArrayList<>();
        for (boolean[] flag : flags) {
            waiters.add(Virtual.start(() -> {
                synchronized (flag) {
                    while (!flag[0]) flag.wait();
                }
            }));
            if (waiters.size() == 500) System.gc();
        }
        for (Virtual waiter : waiters) waiter.await(Thread.State.WAITING);
        Churn.untilCollected();
        System.gc();
        for (boolean[] flag : flags) {
            synchronized (flag) {
                flag[0] = true;
                flag.notify();
            }
        }
        for (Virtual waiter : waiters) waiter.finish();
    }

    static void interruptAWait() throws Exception {
        Virtual waiter = Virtual.start(() -> {
            synchronized (LOCK) {
                var thrown = Check.thrown(InterruptedException.class, LOCK::wait);
                Check.equal("wait0", thrown.getStackTrace()[0].getMethodName());
                Check.that(Thread.holdsLock(LOCK) && !Thread.interrupted(), "it has the lock and no interrupt");
            }
        });
        waiter.await(Thread.State.WAITING);
        synchronized (LOCK) {
            waiter.thread.interrupt();
            waiter.await(Thread.State.BLOCKED);
        }
        waiter.finish();
    }

    /** The first in the queue cannot run until the pinned thread behind it has had the lock. */
    static void letAPinnedThreadPass() throws Exception {
        Check.Action enter = () -> {
            synchronized (LOCK) {
                counter++;
            }
        };
        try (ExecutorService carrier = Executors.newSingleThreadExecutor()) {
            Virtual unmounted, pinned;
            synchronized (LOCK) {
                unmounted = Virtual.start(carrier, enter).await(Thread.State.BLOCKED);
                pinned = Virtual.start(carrier, () -> {
                    Continuation.pin();
                    enter.run();
                    Continuation.unpin();
                }).await(Thread.State.BLOCKED);
            }
            pinned.finish();
            unmounted.finish();
        }
    }

    public static void main(String[] args) throws Exception {
        exclude();
        takeTurns();
        waitOnManyObjects();
        interruptAWait();
        letAPinnedThreadPass();
    }
}

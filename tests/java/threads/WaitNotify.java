/** Object.wait and notify, as JLS 17.2 describes them. */
public class WaitNotify {
    static int turn;
    static int woken;

    public static void main(String[] args) throws Exception {
        refusals();
        takingTurns();
        notifyWakesOne();
        timeoutRestoresNesting();
        interruptDoesNotSwallowANotification();
    }

    static void refusals() {
        Object lock = new Object();
        Check.equal("current thread is not owner",
                Check.thrown(IllegalMonitorStateException.class, lock::wait).getMessage());
        Check.thrown(IllegalMonitorStateException.class, lock::notify);
        Check.thrown(IllegalMonitorStateException.class, lock::notifyAll);
        Check.thrown(NullPointerException.class, () -> Thread.holdsLock(null));
        synchronized (lock) {
            Check.equal("timeout value is negative",
                    Check.thrown(IllegalArgumentException.class, () -> lock.wait(-1)).getMessage());
        }
    }

    static void takingTurns() throws Exception {
        Object lock = new Object();
        Threads.Worker[] players = new Threads.Worker[3];
        for (int i = 0; i < players.length; i++) {
            int seat = i;
            players[i] = Threads.start(() -> {
                for (int round = 0; round < 300; round++) {
                    synchronized (lock) {
                        while (turn % 3 != seat) lock.wait();
                        if (++turn % 400 == 0) System.gc();
                        lock.notifyAll();
                    }
                }
            });
        }
        for (Threads.Worker player : players) player.finish();
        Check.equal(900, turn);
    }

    static Threads.Worker waiterOn(Object lock) {
        return Threads.start(() -> {
            synchronized (lock) {
                lock.wait();
                woken++;
            }
        }).await(Thread.State.WAITING);
    }

    static void notifyWakesOne() throws Exception {
        Object lock = new Object();
        Threads.Worker first = waiterOn(lock);
        Threads.Worker second = waiterOn(lock);
        System.gc();
        synchronized (lock) {
            lock.notify();
            first.await(Thread.State.BLOCKED);
            System.gc();
        }
        first.finish();
        Check.equal(Thread.State.WAITING, second.getState());
        synchronized (lock) {
            Check.equal(1, woken);
            lock.notify();
        }
        second.finish();
    }

    static void timeoutRestoresNesting() throws Exception {
        Object lock = new Object();
        synchronized (lock) {
            synchronized (lock) {
                long start = System.nanoTime();
                lock.wait(10);
                Check.that(System.nanoTime() - start >= 10_000_000, "waited its whole time");
            }
            Check.that(Thread.holdsLock(lock), "the outer entry remains");
        }
        Check.that(!Thread.holdsLock(lock), "released");
    }

    static void interruptDoesNotSwallowANotification() throws Exception {
        for (int round = 0; round < 20; round++) {
            Object lock = new Object();
            boolean[] threw = {false};
            Threads.Worker first = Threads.start(() -> {
                synchronized (lock) {
                    try {
                        lock.wait(Long.MAX_VALUE);
                        Check.that(Thread.interrupted(), "the interrupt stays pending");
                    } catch (InterruptedException e) {
                        Check.that(Thread.holdsLock(lock), "the lock is taken again before the throw");
                        threw[0] = true;
                    }
                }
            }).await(Thread.State.TIMED_WAITING);
            Threads.Worker second = waiterOn(lock);
            synchronized (lock) {
                first.interrupt();
                if (round % 2 == 0) first.await(Thread.State.BLOCKED);
                lock.notify();
            }
            first.finish();
            if (!threw[0]) {
                synchronized (lock) {
                    lock.notify();
                }
            }
            second.finish();
        }
    }
}

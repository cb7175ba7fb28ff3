// jdk: 17
/** The deprecated Thread.stop and Thread.suspend reach a thread wherever it is. */
@SuppressWarnings({"deprecation", "removal"})
public class StopAndSuspend {
    static final Object LOCK = new Object();
    static volatile long progress;

    public static void main(String[] args) throws Exception {
        Check.thrown(ThreadDeath.class, Thread.currentThread()::stop);
        stopSleeper();
        stopSpinner();
        suspendSpinner();
    }

    static void stopSleeper() throws Exception {
        Threads.Worker sleeper = Threads.start(() -> Check.thrown(ThreadDeath.class, () -> Thread.sleep(1_000_000)));
        sleeper.await(Thread.State.TIMED_WAITING).stop();
        sleeper.finish();
    }

    static void spin() {
        synchronized (LOCK) {
            while (true) progress++;
        }
    }

    static Threads.Worker startSpinner() {
        progress = 0;
        Threads.Worker spinner = Threads.start(() -> {
            Check.thrown(ThreadDeath.class, StopAndSuspend::spin);
            Check.that(!Thread.holdsLock(LOCK), "unwinding released the lock");
        });
        while (progress < 1_000_000) Thread.yield();
        return spinner;
    }

    static void stopSpinner() throws Exception {
        Threads.Worker spinner = startSpinner();
        spinner.stop();
        spinner.finish();
    }

    static void suspendSpinner() throws Exception {
        Threads.Worker spinner = startSpinner();
        spinner.suspend();
        long frozen = progress;
        System.gc();
        Thread.sleep(20);
        Check.equal(frozen, progress);
        spinner.resume();
        while (progress == frozen) Thread.yield();
        spinner.stop();
        spinner.finish();
    }
}

/** Threads whose failures fail the test. */
public final class Threads {
    private Threads() {}

    public static final class Worker extends Thread {
        private final Check.Action action;
        private volatile Throwable failure;

        Worker(Check.Action action) {
            this.action = action;
            setDaemon(true);
        }

        @Override
        public void run() {
            try {
                action.run();
            } catch (Throwable thrown) {
                failure = thrown;
            }
        }

        /** Joins the thread and rethrows what it threw. */
        public void finish() throws InterruptedException {
            join();
            if (failure != null) throw new AssertionError("in " + getName(), failure);
        }

        public Worker await(State state) {
            while (getState() != state) {
                if (getState() == State.TERMINATED) throw new AssertionError("ended before it was " + state, failure);
                Thread.yield();
            }
            return this;
        }
    }

    public static Worker start(Check.Action action) {
        Worker worker = new Worker(action);
        worker.start();
        return worker;
    }

    /** Runs the action on that many threads at once. */
    public static void race(int count, Check.Action action) throws InterruptedException {
        Worker[] workers = new Worker[count];
        for (int i = 0; i < count; i++) workers[i] = start(action);
        for (Worker worker : workers) worker.finish();
    }
}

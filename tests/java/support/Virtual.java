// jdk: 21 25
import java.util.ArrayDeque;
import java.util.concurrent.Executor;

/** A virtual thread whose failure fails the test. */
public final class Virtual {
    public final Thread thread;
    private volatile Throwable failure;

    private Virtual(Thread.Builder builder, Check.Action action) {
        thread = builder.start(() -> {
            try {
                action.run();
            } catch (Throwable thrown) {
                failure = thrown;
            }
        });
    }

    public static Virtual start(Check.Action action) { return new Virtual(Thread.ofVirtual(), action); }

    /** Needs java.lang to be open. */
    public static Virtual start(Executor scheduler, Check.Action action) throws ReflectiveOperationException {
        var constructor = Class.forName("java.lang.ThreadBuilders$VirtualThreadBuilder").getDeclaredConstructor(Executor.class);
        constructor.setAccessible(true);
        return new Virtual((Thread.Builder) constructor.newInstance(scheduler), action);
    }

    public Virtual await(Thread.State state) {
        while (thread.getState() != state) {
            if (!thread.isAlive()) throw new AssertionError("ended before it was " + state, failure);
            Thread.yield();
        }
        return this;
    }

    /** Joins the thread and rethrows what it threw. */
    public void finish() throws InterruptedException {
        thread.join();
        if (failure != null) throw new AssertionError("in " + thread, failure);
    }

    /** The scheduler is a queue that this thread runs, so a thread that has unmounted leaves a task in it. */
    public static int countUnmounts(Check.Action action) throws Exception {
        ArrayDeque<Runnable> tasks = new ArrayDeque<>();
        Virtual subject = start(tasks::add, action);
        int count = -1;
        for (; !tasks.isEmpty(); count++) tasks.remove().run();
        subject.finish();
        return count;
    }

    public static void race(int count, Check.Action action) throws InterruptedException {
        Virtual[] threads = new Virtual[count];
        for (int i = 0; i < count; i++) threads[i] = start(action);
        for (Virtual each : threads) each.finish();
    }
}

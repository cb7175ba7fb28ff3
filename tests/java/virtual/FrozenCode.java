// jdk: 21 25
// flags: --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED -Xbatch -Xoptimizer-threshold:200
// reference: no
// collect-every: 50
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.util.concurrent.SynchronousQueue;
import jdk.internal.vm.Continuation;
import jdk.internal.vm.ContinuationScope;

/** What optimized code assumes must hold, or be undone, while its frames are frozen and when they change threads. */
public class FrozenCode {
    static final ContinuationScope SCOPE = new ContinuationScope("test");
    static final int ROUNDS = 3000;

    public static void pause() { Continuation.yield(SCOPE); }

    static Continuation warmed(Runnable body) {
        Continuation continuation = new Continuation(SCOPE, body);
        for (int i = 0; i < ROUNDS; i++) continuation.run();
        return continuation;
    }

    static class Step {
        int size() { return 1; }
    }

    static class LongStep extends Step {
        @Override
        int size() { return 100; }
    }

    record Pair(int first, String second) {}

    static Step step = new Step();
    static int total;

    static void takeStep(int i) {
        Pair pair = new Pair(i, "second");
        pause();
        total += step.size() + pair.first - i + pair.second.length() - 6;
    }

    static void deoptimizesFrozenFrames() throws Exception {
        Continuation continuation = warmed(() -> {
            for (int i = 0; ; i++) takeStep(i);
        });
        step = (Step) Class.forName("FrozenCode$LongStep").getDeclaredConstructor().newInstance();
        // Were the invalid code freed, the code compiled next would take its place.
        System.gc();
        warmed(() -> {
            while (true) pause();
        });
        continuation.run();
        continuation.run();
        Check.equal(ROUNDS - 1 + 200, total);
    }

    public static class Plugin {
        static final int[] CONSTANT = {42};

        public static void run() {
            for (int i = 0; i < ROUNDS; i++) pause();
            Check.equal(42, CONSTANT[0]);
        }
    }

    static WeakReference<Class<?>> plugin;

    static Continuation startPlugin() throws Exception {
        byte[] bytes;
        try (InputStream in = FrozenCode.class.getResourceAsStream("FrozenCode$Plugin.class")) {
            bytes = in.readAllBytes();
        }
        Class<?> type = new ClassLoader() {
            Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
        }.define();
        plugin = new WeakReference<>(type);
        var run = new java.lang.invoke.MethodHandle[] {
            java.lang.invoke.MethodHandles.lookup().unreflect(type.getMethod("run"))
        };
        return warmed(() -> {
            try {
                take(run).invokeExact();
            } catch (Throwable thrown) {
                throw new AssertionError(thrown);
            }
        });
    }

    static <T> T take(T[] holder) {
        T value = holder[0];
        holder[0] = null;
        return value;
    }

    static void keepsClassesOfFrozenFrames() throws Exception {
        Continuation continuation = startPlugin();
        System.gc();
        Check.that(plugin.get() != null, "a frozen frame keeps its class");
        continuation.run();
        Check.that(continuation.isDone(), "it ran to its end");
    }

    static volatile Thread runner;

    static class Cell implements Cloneable {
        int value;

        Cell copy() throws CloneNotSupportedException { return (Cell) clone(); }
    }

    static class OtherCell extends Cell {}

    /** The array is on the object stack of the thread that allocates it. */
    static void useThread(int i, Cell cell) throws CloneNotSupportedException {
        int[] digits = new int[8];
        digits[i & 7] = i;
        Check.same(runner, Thread.currentThread());
        cell.value = i;
        Cell before = cell.copy();
        pause();
        Cell after = cell.copy();
        Check.same(runner, Thread.currentThread());
        Warm.equal(3 * i, digits[i & 7] + digits[i + 1 & 7] + before.value + after.value);
    }

    static void movesBetweenThreads() throws Exception {
        Cell[] cells = {new Cell(), new OtherCell()};
        Runnable body = () -> {
            try {
                for (int i = 0; i < ROUNDS; i++) useThread(i, cells[i & 1]);
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        };
        Continuation[] continuations = {new Continuation(SCOPE, body), new Continuation(SCOPE, body)};
        Runnable turn = () -> {
            runner = Thread.currentThread();
            for (int i = 0; i < 50; i++) continuations[i & 1].run();
        };
        SynchronousQueue<Boolean> baton = new SynchronousQueue<>();
        int turns = ROUNDS / 50;
        Threads.Worker other = Threads.start(() -> {
            for (int i = 0; i < turns; i++) {
                baton.take();
                try {
                    turn.run();
                } finally {
                    baton.put(true);
                }
            }
        });
        for (int i = 0; i < turns; i++) {
            turn.run();
            baton.put(true);
            baton.take();
            if (!other.isAlive()) break;
        }
        other.finish();
    }

    public static void main(String[] args) throws Exception {
        deoptimizesFrozenFrames();
        keepsClassesOfFrozenFrames();
        movesBetweenThreads();
    }
}

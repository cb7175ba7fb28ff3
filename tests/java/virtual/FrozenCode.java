// jdk: 21 25
// flags: --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED -Xbatch -Xoptimizer-threshold:200
// flags: -XX:SoftRefLRUPolicyMSPerMB=0
// libraries: asm
// reference: no
// collect-every: 50
import static org.objectweb.asm.Opcodes.*;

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

    public abstract static class Service {
        public abstract void serve();
    }

    static WeakReference<Class<?>> plugin;

    /** The method drops `this` before it yields, so that nothing but its frame leads to its class. */
    static Service newPlugin() throws Exception {
        Forge forge = new Forge();
        forge.type(ACC_PUBLIC, "Plugin", "FrozenCode$Service").method(ACC_PUBLIC, "serve", "()V", code -> {
            code.visitInsn(ACONST_NULL);
            code.visitVarInsn(ASTORE, 0);
            code.visitMethodInsn(INVOKESTATIC, "FrozenCode", "pause", "()V", false);
            code.visitInsn(RETURN);
        });
        Class<?> type = forge.loadClass("Plugin");
        plugin = new WeakReference<>(type);
        return (Service) type.getConstructor().newInstance();
    }

    static <T> T take(T[] holder) {
        T value = holder[0];
        holder[0] = null;
        return value;
    }

    static void keepsClassesOfFrozenFrames() throws Exception {
        Service[] holder = {newPlugin()};
        Continuation continuation = new Continuation(SCOPE, () -> take(holder).serve());
        continuation.run();
        System.gc();
        Check.that(plugin.get() != null, "a frozen frame keeps its class");
        continuation.run();
        System.gc();
        Check.that(continuation.isDone() && plugin.get() == null, "a frame that has ended does not");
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

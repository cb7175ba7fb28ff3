// jdk: 21 25
// flags: --add-opens=java.base/java.lang=ALL-UNNAMED -Djdk.virtualThreadScheduler.parallelism=3
// collect-every: 100
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads share carriers, and each keeps its own identity, stack and locks. */
public class VirtualThreads {
    static final ThreadLocal<Object> LOCAL = new ThreadLocal<>();

    static void shareCarriers() throws Exception {
        int count = 2000;
        CountDownLatch all = new CountDownLatch(count);
        Virtual.race(count, () -> {
            Thread self = Thread.currentThread();
            LOCAL.set(self);
            all.countDown();
            all.await();
            for (int i = 0; i < 5; i++) {
                Thread.yield();
                Check.same(self, Thread.currentThread());
                Check.same(self, LOCAL.get());
            }
        });
        Check.that(Thread.getAllStackTraces().size() < 50, "there are few OS threads");
    }

    static volatile boolean sleeps;

    static void sleepAndInterrupt() throws Exception {
        Virtual sleeper = Virtual.start(() -> {
            LockSupport.park();
            Thread.sleep(1);
            sleeps = true;
            Check.thrown(InterruptedException.class, () -> Thread.sleep(1_000_000));
        });
        LockSupport.unpark(sleeper.await(Thread.State.WAITING).thread);
        while (!sleeps) Thread.yield();
        sleeper.await(Thread.State.TIMED_WAITING).thread.interrupt();
        sleeper.finish();
    }

    static List<String> names(StackTraceElement[] trace) {
        return Arrays.stream(trace).map(StackTraceElement::getMethodName).toList();
    }

    static void expectDescent(List<String> names) {
        Check.equal(41L, names.stream().filter("descend"::equals).count());
        Check.that(!names.contains("runContinuation"), "the carrier's frames are not the thread's");
    }

    static void descend(int depth, Check.Action action) throws Throwable {
        if (depth == 0) {
            action.run();
        } else {
            descend(depth - 1, action);
        }
    }

    static volatile Thread carrier;
    static volatile boolean spins;

    static void showStacks() throws Exception {
        Virtual subject = Virtual.start(task -> (carrier = new Thread(task)).start(), () -> descend(40, () -> {
            LockSupport.park();
            expectDescent(names(new Throwable().getStackTrace()));
            expectDescent(StackWalker.getInstance().walk(frames -> frames.map(frame -> frame.getMethodName()).toList()));
            for (spins = true; spins; ) Thread.onSpinWait();
        }));
        expectDescent(names(subject.await(Thread.State.WAITING).thread.getStackTrace()));
        LockSupport.unpark(subject.thread);
        while (!spins && subject.thread.isAlive()) Thread.yield();
        expectDescent(names(subject.thread.getStackTrace()));
        for (StackTraceElement[] trace : List.of(carrier.getStackTrace(), Thread.getAllStackTraces().get(carrier))) {
            Check.that(names(trace).contains("runContinuation") && !names(trace).contains("descend"), "a carrier shows its own");
        }
        ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(carrier.threadId());
        if (Check.JDK >= 25) Check.equal(subject.thread.threadId(), info.getLockOwnerId());
        spins = false;
        subject.finish();
    }

    static class Initializer {
        static { Thread.yield(); }
    }

    static class Yielder {
        Yielder() { Thread.yield(); }

        @Override
        public String toString() {
            Thread.yield();
            return "yielder";
        }
    }

    record Holder(Object held) {}

    /** The VM links or serves each of these calls itself, and must leave no frame of its own below the callee. */
    static void unmountThroughTheVm() throws Exception {
        Yielder yielder = new Yielder();
        Method yield = Thread.class.getMethod("yield");
        InvocationHandler handler = (proxy, method, arguments) -> yield.invoke(null);
        List<Check.Action> actions = List.of(
                () -> yield.invoke(null),
                () -> Yielder.class.getDeclaredConstructor().newInstance(),
                () -> MethodHandles.lookup().unreflect(yield).invokeWithArguments(),
                ((Runnable) Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, handler))::run,
                () -> new Holder(yielder).toString(),
                () -> Check.equal("a yielder", "a " + yielder));
        for (Check.Action action : actions) Check.equal(1, Virtual.countUnmounts(action));
    }

    static void pin() throws Exception {
        Object lock = new Object();
        Check.equal(0, Virtual.countUnmounts(() -> new Initializer()));
        Check.equal(Check.JDK >= 25 ? 1 : 0, Virtual.countUnmounts(() -> {
            synchronized (lock) {
                Thread.yield();
                Check.that(Thread.holdsLock(lock), "it still has its lock");
            }
        }));
    }

    static void leaveTheCarriersLocksAlone() throws Exception {
        Check.Action action = () -> {
            Thread.yield();
            Check.that(!Thread.holdsLock(LOCAL), "the carrier's lock is not the thread's");
        };
        synchronized (LOCAL) {
            Check.equal(1, Virtual.countUnmounts(action));
            Check.that(Thread.holdsLock(LOCAL), "the carrier still has it");
        }
    }

    public static void main(String[] args) throws Exception {
        shareCarriers();
        sleepAndInterrupt();
        showStacks();
        unmountThroughTheVm();
        pin();
        // HotSpot gives such a lock to both.
        if (System.getProperty("java.vm.name").equals("Ijen")) leaveTheCarriersLocksAlone();
    }
}

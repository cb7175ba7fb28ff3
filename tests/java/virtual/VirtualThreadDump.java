// jdk: 25
// collect-every: 200
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** A thread dump shows where unmounted threads are, what they hold and what they wait for. */
public class VirtualThreadDump {
    static final Object OUTER = new Object(), INNER = new Object(), SIGNAL = new Object();

    static void holdOuter(Check.Action action) throws Throwable {
        synchronized (OUTER) {
            holdInner(action);
        }
    }

    static void holdInner(Check.Action action) throws Throwable {
        synchronized (INNER) {
            action.run();
        }
    }

    static void awaitSignal() throws InterruptedException {
        synchronized (SIGNAL) {
            SIGNAL.wait();
        }
    }

    static void expect(List<String> dump, Virtual subject, String state, String... parts) {
        int line = 0;
        while (!dump.get(line).startsWith("#" + subject.thread.threadId() + " ")) line++;
        Check.that(dump.get(line).contains("virtual " + state), dump.get(line));
        for (String part : parts) {
            while (!dump.get(line).contains(part)) Check.that(!dump.get(++line).isEmpty(), "no " + part + " in " + dump);
        }
    }

    public static void main(String[] args) throws Throwable {
        Warm.up(i -> holdOuter(() -> {}));
        Virtual holder = Virtual.start(() -> holdOuter(() -> LockSupport.park(SIGNAL))).await(Thread.State.WAITING);
        Virtual blocked = Virtual.start(() -> holdInner(() -> {})).await(Thread.State.BLOCKED);
        Virtual waiting = Virtual.start(VirtualThreadDump::awaitSignal).await(Thread.State.WAITING);

        Path file = Path.of("threads.txt").toAbsolutePath();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        List<String> dump = Files.readAllLines(file);
        expect(dump, holder, "WAITING", "parking to wait for <" + SIGNAL, "holdInner", "locked <" + INNER, "holdOuter", "locked <" + OUTER);
        expect(dump, blocked, "BLOCKED", "holdInner", "waiting to lock <" + INNER);
        expect(dump, waiting, "WAITING", "waiting on <" + SIGNAL, "awaitSignal");
    }
}

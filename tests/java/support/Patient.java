import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** What scripts/tools_test.sh examines: two deadlocked threads and some objects. It ends with its input. */
public class Patient {
    static final class Specimen {}

    static final Specimen[] KEPT = new Specimen[12345];

    static void start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
    }

    static void meet(CountDownLatch both) {
        both.countDown();
        while (both.getCount() != 0) Thread.yield();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < KEPT.length; i++) KEPT[i] = new Specimen();
        ReentrantLock lock = new ReentrantLock();
        CountDownLatch both = new CountDownLatch(2);
        start("first", () -> {
            synchronized (KEPT) {
                meet(both);
                lock.lock();
            }
        });
        start("second", () -> {
            lock.lock();
            meet(both);
            synchronized (KEPT) {
                throw new AssertionError("the first thread never lets go");
            }
        });
        both.await();
        System.out.println(ProcessHandle.current().pid());
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        while (input.readLine() != null) System.out.println("agent: " + Agent.arguments);
    }
}

// flags: -Xmx256m
// jdk: 17
// stress: no
// skip: reference cached interpreter baseline
import java.util.concurrent.CountDownLatch;

/** 10,000 threads at once, which allocate, wait on one monitor through a collection, and leave by it. */
public class ManyThreads {
    static final Object gate = new Object();
    static boolean isOpen;
    static long sum;

    static void visit(int number, CountDownLatch arrived) {
        int[] own = {number};
        synchronized (gate) {
            arrived.countDown();
            try {
                while (!isOpen) gate.wait();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            sum += own[0];
        }
    }

    public static void main(String[] args) throws Exception {
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 10_000;
        CountDownLatch arrived = new CountDownLatch(count);
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int number = i;
            (threads[i] = new Thread(() -> visit(number, arrived))).start();
        }
        arrived.await();
        System.gc();
        Check.that(Thread.getAllStackTraces().size() > count, "every thread has a trace");
        synchronized (gate) {
            isOpen = true;
            gate.notifyAll();
        }
        for (Thread thread : threads) thread.join();
        Check.equal((long) count * (count - 1) / 2, sum);
    }
}

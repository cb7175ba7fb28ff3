import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/** Threads that fight over a lock, hand work to each other, or start and end. */
public class MechThreads {
    interface Body {
        void run(int index) throws InterruptedException;
    }

    static final class Counter {
        long value;
    }

    static void together(int count, Body body) throws InterruptedException {
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int index = i;
            threads[i] = new Thread(() -> {
                try {
                    body.run(index);
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            });
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
    }

    static long work(long seed, int steps) {
        for (int i = 0; i < steps; i++) seed = seed * 6364136223846793005L + (seed >>> 29);
        return seed;
    }

    static Object monitor() throws InterruptedException {
        Counter counter = new Counter();
        together(4, index -> {
            long state = index + 1;
            for (int i = 0; i < 200_000; i++) {
                state = work(state, 20);
                synchronized (counter) {
                    counter.value += work(state, 5);
                }
            }
        });
        return counter.value;
    }

    static Object reentrantLock() throws InterruptedException {
        Counter counter = new Counter();
        ReentrantLock lock = new ReentrantLock();
        together(4, index -> {
            long state = index + 1;
            for (int i = 0; i < 200_000; i++) {
                state = work(state, 20);
                lock.lock();
                try {
                    counter.value += work(state, 5);
                } finally {
                    lock.unlock();
                }
            }
        });
        return counter.value;
    }

    static Object waitNotify() throws InterruptedException {
        Counter turn = new Counter();
        together(2, index -> {
            for (int i = 0; i < 2000; i++) {
                synchronized (turn) {
                    while (turn.value % 2 != index) turn.wait();
                    turn.value++;
                    turn.notify();
                }
            }
        });
        return turn.value;
    }

    static Object queue() throws InterruptedException {
        BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(16);
        AtomicLong total = new AtomicLong();
        together(6, index -> {
            for (int i = 0; i < 10_000; i++) {
                if (index % 2 == 0) queue.put(i);
                else total.addAndGet(work(queue.take(), 100));
            }
        });
        return total.get();
    }

    static Object executor() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(2);
        long total = 0;
        for (int i = 0; i < 2000; i++) {
            int seed = i;
            total += pool.submit(() -> work(seed, 500)).get();
        }
        pool.shutdown();
        return total;
    }

    static Object start() throws InterruptedException {
        AtomicLong total = new AtomicLong();
        for (int i = 0; i < 100; i++) together(4, total::addAndGet);
        return total.get();
    }

    public static void main(String[] args) throws Exception {
        Callable<Object> round = switch (args[0]) {
            case "monitor" -> MechThreads::monitor;
            case "lock" -> MechThreads::reentrantLock;
            case "wait" -> MechThreads::waitNotify;
            case "queue" -> MechThreads::queue;
            case "executor" -> MechThreads::executor;
            case "start" -> MechThreads::start;
            default -> throw new IllegalArgumentException(args[0]);
        };
        Rounds.run(30, round);
    }
}

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads that park, yield, hand work to each other, block on monitors, or start and end. */
public class MechVirtual {
    interface Body {
        long run(int index) throws InterruptedException;
    }

    static final ScopedValue<Integer> REQUEST = ScopedValue.newInstance();
    static volatile boolean released;
    static volatile Object sink;

    static Thread[] start(int count, LongAdder sum, Body body) {
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int index = i;
            threads[i] = Thread.startVirtualThread(() -> {
                try {
                    sum.add(body.run(index));
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            });
        }
        return threads;
    }

    static long together(int count, Body body) throws InterruptedException {
        LongAdder sum = new LongAdder();
        for (Thread thread : start(count, sum, body)) thread.join();
        return sum.sum();
    }

    /** While they are all parked, the program makes garbage. */
    static Object parked(int count) throws InterruptedException {
        released = false;
        LongAdder sum = new LongAdder();
        CountDownLatch arrived = new CountDownLatch(count);
        Thread[] threads = start(count, sum, index -> {
            arrived.countDown();
            while (!released) LockSupport.park();
            return index;
        });
        arrived.await();
        for (int i = 0; i < 5_000_000; i++) sink = new byte[100];
        released = true;
        for (Thread thread : threads) LockSupport.unpark(thread);
        for (Thread thread : threads) thread.join();
        return sum.sum();
    }

    static long yieldBelow(int depth, int times, String label) {
        if (depth != 0) return yieldBelow(depth - 1, times, label) + label.length();
        for (int i = 0; i < times; i++) Thread.yield();
        return times;
    }

    /** Each yield has that many new frames to put away, and each is returned to. */
    static long climb(int depth, int times) {
        long sum = 0;
        for (int i = 0; i < times; i++) sum += yieldBelow(depth, 1, "climb");
        return sum;
    }

    static Object ring() throws InterruptedException {
        @SuppressWarnings("unchecked")
        BlockingQueue<Integer>[] queues = new BlockingQueue[1000];
        for (int i = 0; i < queues.length; i++) queues[i] = new ArrayBlockingQueue<>(16);
        for (int i = 0; i < queues.length; i += 100) queues[i].put(0);
        return together(queues.length, index -> {
            for (int i = 0; i < 300; i++) queues[(index + 1) % queues.length].put(queues[index].take() + 1);
            return index;
        });
    }

    static Object monitor() throws InterruptedException {
        long[] counter = {0};
        together(100, index -> {
            for (int i = 0; i < 20_000; i++) {
                synchronized (counter) {
                    if (++counter[0] % 200 == 0) Thread.yield();
                }
            }
            return 0;
        });
        return counter[0];
    }

    static Object waits() throws InterruptedException {
        int[][] turns = new int[500][1];
        return together(2 * turns.length, index -> {
            int[] turn = turns[index / 2];
            for (int i = 0; i < 100; i++) {
                synchronized (turn) {
                    while (turn[0] % 2 != index % 2) turn.wait();
                    turn[0]++;
                    turn.notify();
                }
            }
            return index;
        });
    }

    static long scoped(int index) {
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            sum += ScopedValue.where(REQUEST, i).call(() -> {
                long reads = 0;
                for (int j = 0; j < 20; j++) reads += REQUEST.get() ^ j;
                return reads;
            });
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        int size = args.length > 1 ? Integer.parseInt(args[1]) : 0;
        Callable<Object> work = switch (args[0]) {
            case "parked" -> () -> parked(size);
            case "yield" -> () -> together(100, index -> yieldBelow(size, 10_000, "yield"));
            case "climb" -> () -> together(100, index -> climb(size, 2_000));
            case "start" -> () -> together(200_000, index -> index);
            case "ring" -> MechVirtual::ring;
            case "monitor" -> MechVirtual::monitor;
            case "wait" -> MechVirtual::waits;
            case "scoped" -> () -> together(100, MechVirtual::scoped);
            default -> throw new IllegalArgumentException(args[0]);
        };
        Rounds.run(args[0].equals("parked") ? 2 : 20, work);
    }
}

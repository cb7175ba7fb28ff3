import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.atomic.AtomicLong;

/** java.util.concurrent loses no update and no wake-up, and volatile fields are sequentially consistent. */
public class ConcurrentUtilities {
    static final class Flags {
        volatile boolean left, right;
    }

    public static void main(String[] args) throws Exception {
        handOver(new ArrayBlockingQueue<>(2));
        handOver(new SynchronousQueue<>());
        counters();
        storeThenLoad();
    }

    static void handOver(BlockingQueue<Integer> queue) throws Exception {
        Threads.Worker producer = Threads.start(() -> {
            for (int i = 0; i < 500; i++) queue.put(i);
        });
        for (int i = 0; i < 500; i++) Check.equal(i, queue.take());
        producer.finish();
    }

    static void counters() throws Exception {
        AtomicLong total = new AtomicLong();
        ConcurrentHashMap<Integer, Integer> counts = new ConcurrentHashMap<>();
        CyclicBarrier barrier = new CyclicBarrier(4);
        Threads.race(4, () -> {
            barrier.await();
            for (int i = 0; i < 3000; i++) {
                total.addAndGet(1L << 33);
                counts.merge(i % 100, 1, Integer::sum);
            }
        });
        Check.equal(12_000L << 33, total.get());
        for (int key = 0; key < 100; key++) Check.equal(120, counts.get(key));
    }

    /** Each side sets its flag and reads the other's; without a fence both can read false. */
    static void storeThenLoad() throws Exception {
        Flags[] flags = new Flags[1000];
        for (int i = 0; i < flags.length; i++) flags[i] = new Flags();
        boolean[] sawLeft = new boolean[flags.length];
        boolean[] sawRight = new boolean[flags.length];
        AtomicLong arrivals = new AtomicLong();
        Threads.Worker other = Threads.start(() -> {
            for (int round = 0; round < 50; round++) {
                meet(arrivals);
                for (int i = 0; i < flags.length; i++) {
                    flags[i].left = true;
                    sawRight[i] = flags[i].right;
                }
                meet(arrivals);
            }
        });
        for (int round = 0; round < 50; round++) {
            meet(arrivals);
            for (int i = 0; i < flags.length; i++) {
                flags[i].right = true;
                sawLeft[i] = flags[i].left;
            }
            meet(arrivals);
            for (int i = 0; i < flags.length; i++) {
                Check.that(sawLeft[i] || sawRight[i], "one side sees the other's store");
                flags[i].left = flags[i].right = false;
            }
        }
        other.finish();
    }

    static void meet(AtomicLong arrivals) {
        long everyone = (arrivals.incrementAndGet() + 1) & ~1;
        for (int spins = 0; arrivals.get() < everyone; spins++) {
            if (spins > 1000) Thread.yield();
        }
    }
}

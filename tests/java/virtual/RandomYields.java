// jdk: 21 25
// flags: -Djdk.virtualThreadScheduler.parallelism=3
// collect-every: 500
import java.util.SplittableRandom;
import java.util.function.LongSupplier;

/** Seeded walks over calls, loops, locks and throws give the same sums whether or not they unmount on the way. */
public class RandomYields {
    static final Object[] LOCKS = {new Object(), new Object(), new Object()};
    static final int[] OWNERS = new int[LOCKS.length];

    static final class Escape extends RuntimeException {
        final long value;

        Escape(long value) {
            super(null, null, false, false);
            this.value = value;
        }
    }

    record Span(int length, double scale, String name) {}

    final SplittableRandom random;
    final int seed;
    final boolean yields;
    int steps = 600;

    RandomYields(int seed, boolean yields) {
        this.random = new SplittableRandom(seed);
        this.seed = seed;
        this.yields = yields;
    }

    /** Locks are taken in order, so only those from `firstLock` on may be. */
    long step(int depth, int firstLock) {
        if (random.nextInt(5) == 0 && yields) Thread.yield();
        if (--steps < 0 || depth > 40) return depth;
        return switch (random.nextInt(9)) {
            case 0 -> loop(depth, firstLock);
            case 1 -> firstLock < LOCKS.length ? lock(depth, firstLock, depth * 0.5, Integer.toString(depth)) : 1;
            case 2 -> recover(depth, firstLock);
            case 3 -> random.nextInt(4) == 0 ? escape(depth) : 3;
            case 4 -> apply(() -> step(depth + 1, firstLock) + depth);
            case 5 -> privately(depth, firstLock);
            case 6 -> step(depth + 1, firstLock) * 31 + step(depth + 1, firstLock);
            default -> split(depth, firstLock);
        };
    }

    static long escape(long value) { throw new Escape(value); }

    static long apply(LongSupplier supplier) { return supplier.getAsLong(); }

    long loop(int depth, int firstLock) {
        long[] sums = new long[4];
        for (int i = 0; i < 3; i++) sums[depth + i & 3] += step(depth + 1, firstLock);
        return sums[0] + 3 * sums[1] + 5 * sums[2] + 7 * sums[3];
    }

    long lock(int depth, int index, double weight, String name) {
        double square = weight * weight;
        synchronized (LOCKS[index]) {
            OWNERS[index] = seed;
            long below = step(depth + 1, index + 1);
            Warm.equal(seed, OWNERS[index]);
            return below + (long) square + name.hashCode();
        }
    }

    long recover(int depth, int firstLock) {
        try {
            return step(depth + 1, firstLock);
        } catch (Escape escape) {
            return escape.value - depth;
        }
    }

    long privately(int depth, int firstLock) {
        Object own = new Object();
        synchronized (own) {
            return step(depth + 1, firstLock) ^ depth;
        }
    }

    long split(int depth, int firstLock) {
        Span span = new Span(depth, 1.5, depth % 2 == 0 ? "even" : "odd");
        return step(depth + 1, firstLock) + (long) (span.length * span.scale) + span.name.length();
    }

    static long walk(int seed, boolean yields) {
        RandomYields walk = new RandomYields(seed, yields);
        long sum = 0;
        while (walk.steps > 0) sum = sum * 31 + walk.recover(0, 0);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Virtual[] threads = new Virtual[20];
        for (int round = 0; round < Integer.getInteger("rounds", 4); round++) {
            for (int i = 0; i < threads.length; i++) {
                int seed = round * threads.length + i;
                threads[i] = Virtual.start(() -> Warm.equal(walk(seed, false), walk(seed, true)));
            }
            for (Virtual thread : threads) thread.finish();
        }
    }
}

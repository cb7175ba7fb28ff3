// flags: -Xbatch
// reference: no
// skip: interpreter baseline optimizer deopt gc
import java.util.List;
import java.util.Optional;

/** Objects that do not escape are not allocated. Each near miss must still be. */
public class ScalarReplacement {
    record Pair(long left, long right) {
        Pair next() { return new Pair(right, left + right); }
    }

    record Nest(Pair pair, Object other) {}

    static final class Counter {
        int count;

        synchronized void add(int amount) { count += amount; }
    }

    static final List<Integer> NUMBERS = new java.util.ArrayList<>(List.of(1, 2, 3));
    static final Pair ORIGIN = new Pair(5, 6);
    static final Counter SHARED = new Counter();
    static Object sink;

    static long fromConstant(int seed) {
        Pair pair = ORIGIN;
        for (int i = 0; i < (seed & 15); i++) pair = pair.next();
        if (seed % 2000 >= 2) return pair.right;
        Check.equal((seed & 15) == 0, (sink = pair) == ORIGIN);
        return pair.left;
    }

    static long rarelyStoredBox(int seed) {
        Integer box = seed % 2000 == 1 ? 5 : seed + 1000;
        if (seed % 2000 >= 2) return box;
        Check.equal(box == 5, (sink = box) == Integer.valueOf(5));
        return 0;
    }

    static long throughLoop(int seed) {
        Pair pair = new Pair(seed, 1);
        for (int i = 0; i < 5; i++) pair = (seed & i) == 0 ? pair.next() : new Pair(i, pair.left);
        return pair.right;
    }

    static long nested(int seed) {
        Nest nest = seed % 3 == 0 ? new Nest(new Pair(1, seed), "a") : new Nest(new Pair(seed, 2), null);
        return nest.pair.left + (nest.other == null ? 0 : nest.pair.right);
    }

    /** The merged object is one of the two that are still in use, so it cannot be a copy. */
    static long aliased(int seed) {
        Counter first = new Counter();
        Counter second = new Counter();
        (seed % 3 == 0 ? first : second).count = seed;
        return first.count - second.count;
    }

    static long escaping(int seed, int mask) {
        Pair pair = new Pair(seed, 7);
        if ((seed & mask) == 0) sink = new Nest(pair, pair);
        return seed;
    }

    static long boxed(int seed) {
        Long total = 0L;
        for (int i = 0; i < 4; i++) total += seed * 1000L;
        return total;
    }

    static long locked(int seed) {
        Counter counter = new Counter();
        synchronized (counter) {
            counter.add(seed);
        }
        return counter.count;
    }

    static long lockedAndShared(int seed) {
        Counter counter = new Counter();
        synchronized (counter) {
            if ((seed & 255) == 0) sink = counter;
            counter.add(seed);
        }
        return seed;
    }

    static Pair find(int seed) {
        return seed % 3 == 0 ? null : seed % 3 == 1 ? ORIGIN : new Pair(seed, 2);
    }

    static long orConstant(int seed) {
        Pair found = find(seed);
        sink = null;
        return found == null ? -1 : found.left + found.right;
    }

    /** The constant's field may change, so it cannot be read early. */
    static long orMutable(int seed) {
        Counter counter = seed % 3 == 0 ? SHARED : new Counter();
        SHARED.count = seed;
        return counter.count;
    }

    static long varargs(int... values) {
        return values[0] + values[values.length - 1];
    }

    static long sumOf(int count, Integer... values) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += values[i];
        return sum;
    }

    static long iterated(int seed) {
        for (int number : NUMBERS) seed = seed * 3 + number;
        return seed;
    }

    public static void main(String[] args) {
        Allocation.none("a loop variable", ScalarReplacement::throughLoop);
        Allocation.none("a loop that starts with a constant", ScalarReplacement::fromConstant);
        Allocation.none("a box that is rarely stored", ScalarReplacement::rarelyStoredBox);
        Allocation.none("a stream", seed -> NUMBERS.stream().filter(n -> n != (seed & 3)).mapToLong(n -> n * 1000L).sum());
        Allocation.none("nested objects", ScalarReplacement::nested);
        Allocation.some("an alias", ScalarReplacement::aliased);
        double rare = Allocation.bytesPerCall(seed -> escaping(seed, 255));
        Check.that(rare > 0 && rare < 1, "a rare escape allocates " + rare + " bytes a call");
        Allocation.some("a usual escape", seed -> escaping(seed, 0));
        Allocation.none("boxes", ScalarReplacement::boxed);
        Allocation.some("a stored box", seed -> (Integer) (sink = seed + 1000));
        Allocation.none("a locked object", ScalarReplacement::locked);
        Allocation.some("an object that escapes while locked", ScalarReplacement::lockedAndShared);
        Allocation.none("an object, a constant or null", ScalarReplacement::orConstant);
        Allocation.some("an object or a mutable constant", ScalarReplacement::orMutable);
        Allocation.none("an empty Optional", seed -> Optional.of(seed).filter(n -> n % 3 == 0).map(n -> n * 999).orElse(-1));
        Allocation.none("a short loop over varargs", seed -> java.util.Objects.hash(seed, seed + 1000, 3L * seed));
        Allocation.some("a loop of unknown length", seed -> sumOf(seed & 3, seed + 1000, seed + 2000, seed + 3000));
        Allocation.none("varargs", seed -> varargs(seed, 2, 3));
        Allocation.none("an iterator", ScalarReplacement::iterated);
        Allocation.none("an Optional chain", seed -> Optional.of(seed + 1000).map(n -> n * seed).map(n -> n + 1L).orElseThrow());
    }
}

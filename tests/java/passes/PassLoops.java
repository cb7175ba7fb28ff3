/** Invariant motion, range predicates and polls; and that a lost bet is not made again. */
public class PassLoops {
    static final class Holder {
        int factor = 2;
        int[] data = {1, 2, 3, 4, 5, 6, 7, 8};
    }

    // never in loops: Load (factor|data)|Guard NullPointer
    // without hoisting expect in loops: Load factor
    static int testInvariant(Holder holder, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum = sum * 31 + holder.factor * holder.data[i & 7];
        return sum;
    }

    // expect in loops: Load factor
    static int testWritten(Holder holder, Holder other, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            sum += holder.factor;
            other.factor = i;
        }
        return sum;
    }

    // expect in loops: Load factor
    static int testOptional(Holder holder, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            if (holder != null) sum += holder.factor;
        }
        return sum;
    }

    // never in loops: Load (factor|address|limit)
    static void testBufferWrites(Holder holder, java.nio.ByteBuffer buffer) {
        for (int i = 0; i < 64; i += 4) buffer.putInt(i, holder.factor);
    }

    // expect: check-hoisted .* both ends
    // never in loops: Guard
    // without predication expect in loops: Guard OutOfBounds
    static int testPredicated(int[] array, int from, int to, int shift) {
        int sum = 0;
        for (int i = from, j = to - 1; i < to; i++, j--) sum = sum * 31 + array[i + shift] - array[j];
        return sum;
    }

    // never in loops: Guard
    static int testStrided(int[] array, int count) {
        int sum = 0;
        for (int i = 0; i < count; i += 2) sum = sum * 31 + array[i + 1];
        for (int i = count / 2 - 1; i >= 0; i--) sum = sum * 31 + array[2 * i];
        return sum;
    }

    // expect in loops: Guard OutOfBounds
    static int testIndirect(int[] array, int[] indexes) {
        int sum = 0;
        for (int index : indexes) sum += array[index - 1];
        return sum;
    }

    // expect in loops: Guard OutOfBounds
    static int testLeavesEarly(int[] array, int limit) {
        int i = 0;
        while (i < limit && array[i] != 8) i++;
        return i;
    }

    // never: Poll
    // without polls expect: Poll
    static int testCounted(int count) {
        int hash = 0;
        for (int i = 0; i < count; i++) hash = hash * 31 + i;
        return hash;
    }

    // expect in loops: Poll on the back edge
    static int testSeldomRepeats(int value) {
        while (value % 4 == 0) value = value / 4 + 1;
        return value;
    }

    // expect in loops: Poll$
    static int testUncounted(int value) {
        int steps = 0;
        for (; value != 1; steps++) value = value % 2 == 0 ? value / 2 : 3 * value + 1;
        return steps;
    }

    // expect in loops: Load L\+20
    // never in loops: Poll
    // without tiny-loops never in loops: Load L\+20
    static int testTiny(Holder[] holders, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum = sum * 3 + holders[i].factor;
        return sum;
    }

    // never in loops: Load L\+20
    static int testTinyButShort(Holder[] holders, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum = sum * 3 + holders[i].factor;
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        Holder holder = new Holder();
        Holder written = new Holder();
        int[] data = holder.data;
        int invariant = testInvariant(holder, 8), predicated = testPredicated(data, 0, 7, 1);
        int strided = testStrided(data, 8), counted = testCounted(8);
        Holder[] holders = new Holder[44];
        int[] sums = new int[holders.length + 1];
        for (int i = 0; i < holders.length; i++) {
            holders[i] = new Holder();
            sums[i + 1] = sums[i] * 3 + (holders[i].factor = i);
        }
        java.nio.ByteBuffer buffer = java.nio.ByteBuffer.allocate(64);
        Warm.up(i -> {
            testBufferWrites(holder, buffer);
            Warm.equal(2, buffer.getInt(60));
            Warm.equal(sums[40 + i % 5], testTiny(holders, 40 + i % 5));
            Warm.equal(sums[9], testTinyButShort(holders, 9));
            Warm.equal(invariant, testInvariant(holder, 8));
            written.factor = 2;
            Warm.equal(2 + 0 + 1 + 2, testWritten(written, written, 4));
            Warm.equal(i % 4 == 0 ? 0 : 16, testOptional(i % 4 == 0 ? null : holder, 8));
            Warm.equal(predicated, testPredicated(data, 0, 7, 1));
            Warm.equal(strided, testStrided(data, 8));
            Warm.equal(36, testIndirect(data, data));
            Warm.equal(7, testLeavesEarly(data, 100));
            Warm.equal(counted, testCounted(8));
            Warm.equal(8, testUncounted(6));
            Warm.equal(3, testSeldomRepeats(i % 4 == 0 ? 8 : 3));
        });
        for (int count = 0; count < 9; count++) Warm.equal(sums[count], testTiny(holders, count));
        Warm.equal(0, testTiny(holders, Integer.MIN_VALUE));
        holders[6] = null;
        Check.thrown(NullPointerException.class, () -> testTiny(holders, 40));
        Warm.equal(0, testInvariant(null, 0));
        Warm.equal(0, testPredicated(new int[0], 0, 0, 0));
        Check.thrown(ArrayIndexOutOfBoundsException.class, () -> testPredicated(data, 0, 7, Integer.MAX_VALUE));
        Check.thrown(ArrayIndexOutOfBoundsException.class, () -> testStrided(data, 9));
    }
}

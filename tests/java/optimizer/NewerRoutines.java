// jdk: 21 25
// skip: interpreter
// collect-every: 50
import java.util.Arrays;
import java.util.Random;

/** Routines for library methods that JDK 17 does not have, each against plain Java. */
public class NewerRoutines {
    static final Random random = new Random(3);

    static void bits(long value, long mask) {
        long packed = 0, spread = 0;
        for (int bit = 0, next = 0; bit < 64; bit++) {
            if ((mask >>> bit & 1) == 0) continue;
            packed |= (value >>> bit & 1) << next;
            spread |= (value >>> next++ & 1) << bit;
        }
        Check.that(Long.compress(value, mask) == packed && Long.expand(value, mask) == spread, "of a long");
        int low = Integer.bitCount((int) mask);
        Check.that(Integer.compress((int) value, (int) mask) == (int) (packed & (1L << low) - 1), "compress");
        Check.that(Integer.expand((int) value, (int) mask) == (int) spread, "expand");
    }

    static void sorts(int length, int spread) {
        double[] unusual = {Double.NaN, -0.0, 0.0, Double.NEGATIVE_INFINITY};
        int[] ints = new int[length];
        long[] longs = new long[length];
        float[] floats = new float[length];
        double[] doubles = new double[length];
        Integer[] boxedInts = new Integer[length];
        Double[] boxedReals = new Double[length];
        for (int i = 0; i < length; i++) {
            boxedInts[i] = ints[i] = random.nextInt(spread) - spread / 2;
            longs[i] = (long) ints[i] << 20;
            boxedReals[i] = doubles[i] = floats[i] = i % 9 == 0 ? (float) unusual[i % 4] : ints[i];
        }
        int from = length / 10;
        Arrays.sort(ints, from, length);
        Arrays.sort(longs, from, length);
        Arrays.sort(floats, from, length);
        Arrays.sort(doubles, from, length);
        Arrays.sort(boxedInts, from, length);
        Arrays.sort(boxedReals, from, length);
        for (int i = 0; i < length; i++) {
            Check.that(ints[i] == boxedInts[i] && longs[i] == (long) ints[i] << 20, "integers");
            Check.that(boxedReals[i].equals(doubles[i]) && boxedReals[i].equals((double) floats[i]), "reals");
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 8000; i++) bits(random.nextLong(), random.nextLong() >> i % 70);
        for (int i = 0; i < 60; i++) sorts(random.nextInt(3000), i % 3 == 0 ? 5 : 1 << 20);
    }
}

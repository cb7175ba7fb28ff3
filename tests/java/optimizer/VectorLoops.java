// skip: gc interpreter
import java.util.Arrays;
import java.util.Random;

/** Each loop runs on vectors once it is hot, and must give what it gave when it ran for the first time. */
public class VectorLoops {
    static final class Data {
        final byte[] bytes = new byte[100];
        final char[] chars = new char[100];
        final short[] shorts = new short[100];
        final int[] ints = new int[100], others;
        final long[] longs = new long[100];
        final float[] floats = new float[100];
        final double[] doubles = new double[100];

        Data(int seed) {
            Random random = new Random(seed);
            others = seed % 2 == 0 ? ints : new int[100];
            for (int i = 0; i < 100; i++) {
                long bits = longs[i] = random.nextLong();
                bytes[i] = (byte) bits;
                chars[i] = (char) (shorts[i] = (short) (bits >> 8));
                others[i] = (int) (bits >> 20);
                ints[i] = (int) (bits >> 32);
                doubles[i] = floats[i] = i % 17 == 0 ? Float.NaN : ints[i] / 1024f;
            }
        }

        int digest() {
            return Arrays.deepHashCode(new Object[] {bytes, chars, shorts, ints, others, longs, floats, doubles});
        }
    }

    static void integers(int[] a, int[] b, int n, int k) {
        for (int i = 0; i < n; i++) a[i] = (a[i] * k - (b[i] >> k) ^ b[i] >>> 3 | i << b[i]) + Math.abs(-a[i]) + (byte) b[i]
                + Integer.rotateLeft(b[i], k) - Integer.rotateRight(a[i], 5);
    }

    static void narrow(byte[] bytes, char[] chars, short[] shorts, int n) {
        for (int i = 0; i < n; i++) {
            bytes[i] = (byte) ((bytes[i] & 0xFF) * 3 >> 1);
            chars[i] += bytes[i];
            shorts[i] = (short) ((shorts[i] + chars[i]) >> 1);
        }
    }

    /** Only low bits matter in the first two loops, so their lanes are narrow. The counter in the third needs more. */
    static void packed(byte[] bytes, char[] chars, short[] shorts, int n, int k) {
        for (int i = 0; i < n; i++) bytes[i] = (byte) (-bytes[i + 1] + k ^ 0x35 | bytes[i] & 0x81);
        for (int i = 0; i < n; i++) shorts[i] = (short) (shorts[i] * chars[i] - k + 77777);
        for (int i = 0; i < n; i++) bytes[i] += i;
    }

    static void wide(long[] longs, int[] ints, byte[] bytes, int n, int k) {
        for (int i = 0; i < n; i++) {
            longs[i] = (longs[i] << k) - (longs[i] >>> 5) + ints[i] + (ints[i] & 0xFFFFFFFFL);
            bytes[i] += ints[i];
        }
    }

    static void reals(float[] floats, double[] doubles, int[] ints, int n) {
        for (int i = 0; i < n; i++) floats[i] = Math.fma(-floats[i], 0.3f, ints[i]) / Math.abs(floats[i]);
        for (int i = 0; i < n; i++) {
            doubles[i] = Math.sqrt(doubles[i]) * floats[i] - ints[i] + Math.floor(floats[i]) - Math.ceil(doubles[i] / 3) * Math.rint(ints[i] / 2.0);
            floats[i] = (float) doubles[i];
        }
    }

    static long reductions(int[] a, long[] longs, int n) {
        int sum = 5, least = 1 << 29, bits = 9, count = 0;
        long total = -1;
        for (int i = 1; i < n; i++, count += 3) {
            sum += a[i] * a[i] - i;
            least = Math.min(least, a[i]);
            bits ^= a[i - 1];
        }
        for (int i = 0; i < n; i++) total = total - longs[i] + a[i];
        return total + sum + 3L * least + 5L * bits + count;
    }

    /** More vectors are live than there are registers. */
    static int crowded(int[] a, int n, int k) {
        int sum = 0, bits = 0;
        for (int i = 0; i < n; i++) {
            int x = ((((a[i] * 101 ^ 102) * 103 ^ 104) * 105 ^ 106) * 107 ^ 108) * 109 ^ k;
            int y = ((((a[i] * 111 ^ 112) * 113 ^ 114) * 115 ^ 116) * 117 ^ 118) * 119 ^ n;
            sum += x;
            bits ^= y;
            a[i] = x - y;
        }
        return sum * 31 + bits;
    }

    /** The arrays may be one, at a distance that vectors can or cannot bridge. */
    static void overlapping(int[] from, int[] to, int n, int distance) {
        for (int i = 0, j = distance; i < n; i++, j++) to[j] = from[i + 5] + 1;
    }

    /** None of these may use vectors: each iteration needs the one before. */
    static double sequential(int[] a, float[] floats, int n) {
        float sum = 0;
        int hash = 0, running = 0;
        for (int i = 1; i < n; i++) a[i] += a[i - 1];
        for (int i = 1; i < n; i++) a[i] = running += a[i];
        for (int i = 1; i < Math.min(n, 17); i++) sum += floats[i];
        for (int i = 0; i < n; i++) hash = hash * 31 + a[i];
        return (double) sum + hash;
    }

    static long run(int seed) {
        Data data = new Data(seed);
        int n = seed * 7 % 81;
        integers(data.ints, data.others, n, seed);
        narrow(data.bytes, data.chars, data.shorts, n);
        packed(data.bytes, data.chars, data.shorts, n / 2 + 55, seed);
        wide(data.longs, data.ints, data.bytes, n, seed);
        overlapping(data.ints, data.others, n, seed / 2 % 20);
        long result = reductions(data.ints, data.longs, n) + Double.doubleToLongBits(sequential(data.ints, data.floats, n));
        result += crowded(data.ints, n, seed);
        reals(data.floats, data.doubles, data.ints, n);
        return result * 31 + data.digest();
    }

    public static void main(String[] arguments) {
        long[] expected = new long[81];
        for (int seed = 0; seed < expected.length; seed++) expected[seed] = run(seed);
        for (int i = 0; i < 20_000; i++) Check.equal(expected[i % expected.length], run(i % expected.length));
        System.out.println(Arrays.hashCode(expected));
    }
}

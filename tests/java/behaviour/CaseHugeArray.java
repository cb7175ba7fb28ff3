// collect-every: 500
// flags: -Xmx32m
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.function.IntFunction;

/** An array too large for the heap must raise OutOfMemoryError, even if its byte size wraps. */
public class CaseHugeArray {
    static final int[] LENGTHS = {
        Integer.MAX_VALUE, Integer.MAX_VALUE - 8, 1 << 30, (1 << 29) + 1, -1, Integer.MIN_VALUE, 5,
    };
    static Object sink;

    static String attempt(IntFunction<Object> maker, int length) {
        try {
            sink = maker.apply(length);
            return "length " + Array.getLength(sink);
        } catch (OutOfMemoryError | NegativeArraySizeException e) {
            return e.getClass().getSimpleName();
        }
    }

    static void check(String label, IntFunction<Object> maker) {
        System.out.println(label + " cold: " + attempt(maker, Integer.MAX_VALUE));
        long total = 0;
        for (int i = 0; i < 300_000; i++) total += Array.getLength(sink = maker.apply(i & 15));
        System.out.println(label + " hot: " + total);
        for (int length : LENGTHS) System.out.println("  " + length + ": " + attempt(maker, length));
    }

    public static void main(String[] args) {
        int[] seed = {1, 2, 3};
        check("byte", n -> new byte[n]);
        check("char", n -> new char[n]);
        check("long", n -> new long[n]);
        check("reference", n -> new String[n]);
        check("inner dimension", n -> new int[2][n]);
        check("reflective", n -> Array.newInstance(double.class, n));
        check("copy", n -> Arrays.copyOf(seed, n));
    }
}

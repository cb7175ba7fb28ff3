import java.math.BigDecimal;
import java.math.BigInteger;

/** The cases in which x86-64 and Java disagree, held against arbitrary-precision arithmetic. */
public class ArithmeticEdges {
    static final long[] WHOLE = {0, 1, -1, 7, -7, 33, 65, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE};
    static final double[] REAL = {0.0, -0.0, 0.9, -1.9, 3e9, -3e9, -0x1p31, 0x1p31, -0x1p63, 0x1p63, 1e30, -1e30};

    static long clamp(double value, long lowest, long highest) {
        BigInteger whole = new BigDecimal(value).toBigInteger();
        return whole.max(BigInteger.valueOf(lowest)).min(BigInteger.valueOf(highest)).longValue();
    }

    static void divide(long left, long right) {
        if (right == 0) {
            Check.equal("/ by zero", Check.thrown(ArithmeticException.class, () -> Long.valueOf(left % right)).getMessage());
            return;
        }
        BigInteger[] wide = BigInteger.valueOf(left).divideAndRemainder(BigInteger.valueOf(right));
        Check.equal(wide[0].longValue(), left / right);
        Check.equal(wide[1].longValue(), left % right);
        if (left != (int) left || right != (int) right) return;
        Check.equal(wide[0].intValue(), (int) left / (int) right);
        Check.equal(wide[1].intValue(), (int) left % (int) right);
    }

    static void shift(long value, int count) {
        Check.equal(BigInteger.valueOf(value).shiftLeft(count & 63).longValue(), value << count);
        Check.equal(BigInteger.valueOf((int) value).shiftRight(count & 31).intValue(), (int) value >> count);
    }

    static void truncate(double value) {
        float single = (float) value;
        Check.equal(clamp(value, Long.MIN_VALUE, Long.MAX_VALUE), (long) value);
        Check.equal(clamp(single, Long.MIN_VALUE, Long.MAX_VALUE), (long) single);
        Check.equal((int) clamp(value, Integer.MIN_VALUE, Integer.MAX_VALUE), (int) value);
        Check.equal((int) clamp(single, Integer.MIN_VALUE, Integer.MAX_VALUE), (int) single);
    }

    static void unordered(double nan, double number) {
        Check.that(!(nan < number) && !(nan <= number) && !(nan > number) && !(nan >= number) && nan != number, "double");
        Check.that(!((float) number < (float) nan) && !((float) number >= (float) nan), "float");
        Check.that((int) nan == 0 && (long) nan == 0 && (int) (float) nan == 0 && (long) (float) nan == 0, "to zero");
        Check.equal(Double.NaN, number % (number - number));
    }

    public static void main(String[] args) {
        for (long left : WHOLE) {
            for (long right : WHOLE) {
                divide(left, right);
                shift(left, (int) right);
            }
        }
        for (double value : REAL) {
            truncate(value);
            unordered(Double.NaN, value);
            Check.equal(Double.doubleToRawLongBits(value) ^ Long.MIN_VALUE, Double.doubleToRawLongBits(-value));
        }
    }
}

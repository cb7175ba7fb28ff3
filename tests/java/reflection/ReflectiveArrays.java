import java.lang.reflect.Array;

/** java.lang.reflect.Array: conversions, and the message of each refusal. */
public class ReflectiveArrays {
    static void refused(String message, Check.Action action) {
        Check.equal(message, Check.thrown(IllegalArgumentException.class, action).getMessage());
    }

    static void conversions() {
        byte[] bytes = {-2};
        Check.equal((byte) -2, Array.get(bytes, 0));
        Check.equal((short) -2, Array.getShort(bytes, 0));
        Check.equal(-2L, Array.getLong(bytes, 0));
        Check.equal(-2f, Array.getFloat(bytes, 0));
        Check.equal(65535.0, Array.getDouble(new char[] {'\uffff'}, 0));
        Check.equal((float) Long.MAX_VALUE, Array.getFloat(new long[] {Long.MAX_VALUE}, 0));
        Check.equal(true, Array.get(new boolean[] {false, true}, 1));

        double[] doubles = new double[3];
        Array.set(doubles, 0, (short) -3);
        Array.setFloat(doubles, 1, 1.5f);
        Array.setByte(doubles, 2, (byte) -1);
        Check.equal("[-3.0, 1.5, -1.0]", java.util.Arrays.toString(doubles));
        Object numbers = Array.newInstance(Number.class, 1);
        Array.set(numbers, 0, 7);
        Check.equal(7, ((Number[]) numbers)[0]);
        int[][][] nested = (int[][][]) Array.newInstance(int[].class, 2, 3);
        Check.that(nested.length == 2 && nested[1].length == 3 && nested[1][2] == null, "two of three dimensions");
    }

    static void refusals() {
        refused("Argument is not an array", () -> Array.getLength("text"));
        refused("Argument is not an array of primitive type", () -> Array.getInt(new Integer[1], 0));
        refused("argument type mismatch", () -> Array.getChar(new byte[1], 0));
        refused("argument type mismatch", () -> Array.getInt(new boolean[1], 0));
        refused("argument type mismatch", () -> Array.set(new int[1], 0, 1L));
        refused("argument type mismatch", () -> Array.set(new int[1], 0, "1"));
        refused("array element type mismatch", () -> Array.set(new String[1], 0, 1));
        refused(null, () -> Array.set(new int[1], 0, null));
        refused(null, () -> Array.newInstance(void.class, 1));
        refused(null, () -> Array.newInstance(int.class, new int[0]));
        refused(null, () -> Array.newInstance(int[].class, new int[255]));
        Check.equal(null,
                Check.thrown(ArrayIndexOutOfBoundsException.class, () -> Array.get(new int[1], -1)).getMessage());
        Check.equal("-4",
                Check.thrown(NegativeArraySizeException.class, () -> Array.newInstance(int.class, 0, -4)).getMessage());
        Check.thrown(NullPointerException.class, () -> Array.get(null, 0));
        Check.thrown(NullPointerException.class, () -> Array.newInstance(null, 0));
    }

    public static void main(String[] args) {
        conversions();
        refusals();
    }
}

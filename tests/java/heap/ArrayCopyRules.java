import java.util.Arrays;

/** System.arraycopy: what it copies, what it refuses, and in which words. */
public class ArrayCopyRules {
    static void refused(Class<? extends Throwable> type, String message, Object from, int i, Object to, int j, int n) {
        Check.equal("arraycopy: " + message, Check.thrown(type, () -> System.arraycopy(from, i, to, j, n)).getMessage());
    }

    public static void main(String[] args) {
        long[] longs = {1, 2, 3, 4, 5};
        System.arraycopy(longs, 0, longs, 1, 4);
        Check.equal(new long[] {1, 1, 2, 3, 4}, longs);
        System.arraycopy(longs, 2, longs, 0, 3);
        Check.equal(new long[] {2, 3, 4, 3, 4}, longs);
        System.arraycopy(longs, 5, longs, 5, 0);
        Check.thrown(NullPointerException.class, () -> System.arraycopy(null, 0, longs, 0, 0));

        Class<ArrayStoreException> store = ArrayStoreException.class;
        refused(store, "source type java.lang.String is not an array", "s", 0, longs, 0, 0);
        refused(store, "destination type java.lang.String is not an array", longs, 0, "s", 0, 0);
        refused(store, "type mismatch: can not copy long[] into int[]", longs, 0, new int[5], 0, 0);
        refused(store, "type mismatch: can not copy long[] into object array[]", longs, 0, args, 0, 0);
        refused(store, "type mismatch: can not copy object array[] into long[]", args, 0, longs, 0, 0);
        refused(store, "type mismatch: can not copy java.lang.Integer[] into java.lang.String[]",
                new Integer[] {1}, 0, new String[1], 0, 1);
        String[] strings = {"x", "y", "z"};
        refused(store, "element type mismatch: can not cast one of the elements of java.lang.Object[] to the type of"
                + " the destination array, java.lang.String", new Object[] {"a", null, 3}, 0, strings, 0, 3);
        Check.equal(new String[] {"a", null, "z"}, strings);

        Class<ArrayIndexOutOfBoundsException> bounds = ArrayIndexOutOfBoundsException.class;
        refused(bounds, "source index -1 out of bounds for long[5]", longs, -1, longs, 0, 1);
        refused(bounds, "destination index -1 out of bounds for object array[3]", strings, 0, strings, -1, 1);
        refused(bounds, "length -1 is negative", longs, 0, longs, 0, -1);
        refused(bounds, "last source index 2147483648 out of bounds for long[5]", longs, 1, longs, 0, 0x7fffffff);
        refused(bounds, "last destination index 6 out of bounds for long[5]", longs, 0, longs, 3, 3);

        // Young elements copied into an old array must be found by the next young collection.
        Object[] old = new Object[300];
        System.gc();
        Integer[] young = new Integer[old.length];
        Arrays.setAll(young, i -> 1000 + i);
        System.arraycopy(young, 0, old, 0, old.length);
        Arrays.fill(young, null);
        Churn.untilCollected();
        for (int i = 0; i < old.length; i++) Check.equal(1000 + i, old[i]);
    }
}

/** Null, type and range checks that earlier checks imply. */
public class PassChecks {
    static class Base {
        int value = 3;
    }

    static class Derived extends Base {}

    static class Other extends Base {}

    // never: Guard NullPointer
    static int testNullTested(Base base) { return base == null ? 0 : base.value; }

    // expect: Guard NullPointer
    static int testOtherTested(Base base, Base other) { return other == null ? 0 : base.value; }

    // never: Guard (OtherThrow|WrongClass)
    static int testCastAfterTest(Object object) { return object instanceof Derived ? ((Base) object).value : 0; }

    // expect: Guard (OtherThrow|WrongClass)
    static int testCastAfterWiderTest(Object object) { return object instanceof Base ? ((Derived) object).value : 0; }

    // without predication never: Guard OutOfBounds
    // without predication,simplify expect: Guard OutOfBounds
    static int testUpToLength(int[] array) {
        int sum = 0;
        for (int i = 0; i < array.length; i++) sum += array[i];
        for (int i = array.length - 1; i >= 0; i--) sum += array[i];
        for (int i = 1; i < array.length; i++) sum += array[i - 1];
        return sum;
    }

    // without predication expect in loops: Guard OutOfBounds
    static int testPastLength(int[] array, int stop) {
        int sum = 0;
        for (int i = 0; i <= array.length && i != stop; i++) sum += array[i];
        return sum;
    }

    // expect: Guard OutOfBounds
    static int testWrappingCounter(int[] array, int start) {
        int sum = 0;
        for (int i = start & Integer.MAX_VALUE; i < array.length; i += 1 << 20) sum += array[i];
        return sum;
    }

    // never: Guard OutOfBounds
    static int testMasked(int[] table, int hash) { return table.length > 0 ? table[hash & table.length - 1] : 0; }

    // expect: Guard OutOfBounds
    static int testMaskedMaybeEmpty(int[] table, int hash) { return table[hash & table.length - 1]; }

    // never: Guard OutOfBounds
    // without guards expect: Guard OutOfBounds
    static int testNeighbours(int[] array, int i) { return array[i] + array[i + 2] + array[i - 1] + array[i + 1]; }

    // never: Guard LoopPredicate
    static int testStrangers(int[] array, int i, int j) { return array[i] + array[j + 1] + array[i + j]; }

    static int get(int[] array, int index) {
        if (index < 0 || index >= array.length) throw new IllegalArgumentException();
        return array[index];
    }

    // never: Guard .* (GreaterEqual|Less)
    // without guards expect: Guard .* GreaterEqual
    static int testSignedBounds(int[] array, int index) { return get(array, index); }

    // never: Subtype
    static void testStoreInSameArray(Base[] array) { array[0] = array[1]; }

    // expect: Guard OtherThrow
    static void testStoreInOtherArray(Object[] array, Object value) { array[0] = value; }

    public static void main(String[] args) throws Throwable {
        Base base = new Base();
        Derived derived = new Derived();
        Object[] objects = {base, derived, new Other(), "text"};
        int[] array = {1, 2, 3, 4};
        Base[] bases = {base, derived};
        Warm.up(i -> {
            Warm.equal(i % 2 * 3, testNullTested(i % 2 == 0 ? null : base));
            Warm.equal(i % 2 * 3, testOtherTested(base, i % 2 == 0 ? null : base));
            Warm.equal(i % 4 == 1 ? 3 : 0, testCastAfterTest(objects[i % 4]));
            Warm.equal(i % 2 * 3, testCastAfterWiderTest(i % 2 == 0 ? "text" : derived));
            Warm.equal(26, testUpToLength(array));
            Warm.equal(10, testPastLength(array, 4));
            Warm.equal(1, testWrappingCounter(array, 0));
            Warm.equal(array[i & 3], testMasked(array, i));
            Warm.equal(array[i & 3], testMaskedMaybeEmpty(array, i));
            Warm.equal(10, testNeighbours(array, 1));
            Warm.equal(8, testStrangers(array, 1, 1));
            Warm.equal(array[i & 3], testSignedBounds(array, i & 3));
            testStoreInSameArray(bases);
            testStoreInOtherArray(bases, derived);
        });
        Check.thrown(NullPointerException.class, () -> testOtherTested(null, base));
        Check.thrown(ClassCastException.class, () -> testCastAfterWiderTest(base));
        Check.thrown(ArrayIndexOutOfBoundsException.class, () -> testPastLength(array, 5));
        Check.thrown(ArrayIndexOutOfBoundsException.class, () -> testMaskedMaybeEmpty(new int[0], 0));
        Check.thrown(ArrayStoreException.class, () -> testStoreInOtherArray(bases, "text"));
        Check.that(Check.thrown(ArrayIndexOutOfBoundsException.class, () -> testNeighbours(array, 3)).getMessage()
                .startsWith("Index 5 "), "the first index that is out of bounds is named");
        Check.thrown(IllegalArgumentException.class, () -> testSignedBounds(null, -1));
        Warm.equal(0, testUpToLength(new int[0]) + testMasked(new int[0], 1));
    }
}

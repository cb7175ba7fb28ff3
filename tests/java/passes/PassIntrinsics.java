import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;

/** Library methods that become inline code, and the cases that they leave to the real method. */
public class PassIntrinsics {
    static class Point implements Cloneable {
        int x = 3;
        long y = 4;

        Point copy() throws CloneNotSupportedException { return (Point) clone(); }
    }

    static class Finalizable {
        static volatile boolean finalized;

        @Override
        @SuppressWarnings("deprecation")
        protected void finalize() { finalized = true; }
    }

    static final VarHandle X;

    static {
        try {
            X = MethodHandles.lookup().findVarHandle(Point.class, "x", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    // never: Call
    // expect: Sqrt
    // expect: BitCount
    static int testNumbers(int x) {
        return (int) Math.sqrt(x * x) + Integer.bitCount(x) + Math.max(x, 5) + Float.floatToRawIntBits(x);
    }

    // never: Call
    // expect: FetchAdd
    // expect: CompareExchange
    static boolean testAtomics(AtomicLong counter) { return counter.compareAndSet(counter.incrementAndGet(), 0); }

    // never: Call|Fence
    // expect: Store x
    static void testRelease(Point point, int x) { X.setRelease(point, x); }

    // expect: Fence full
    static void testVolatile(Point point, int x) { X.setVolatile(point, x); }

    // never: Call|Load
    static boolean testClasses(Object object) { return object.getClass() == Point.class && !Point.class.isArray(); }

    // never: Call
    static Object testCast(Class<?> type, Object object) { return type.isInstance(object) ? type.cast(object) : null; }

    // never: Call
    // expect: ArrayCopy
    static int[] testCopy(int[] array, int length) { return Arrays.copyOf(array, length); }

    // never: ArrayCopy
    static void testShortCopy(int[] array) { System.arraycopy(array, 0, array, 1, 2); }

    // expect: ArrayCopy
    static void testLongerCopy(byte[] array) { System.arraycopy(array, 0, array, 1, 9); }

    // never: ArrayCopy
    static void testCopyOfUnknown(Object from, Object to) { System.arraycopy(from, 0, to, 0, 2); }

    // never: Call
    static Point testClone(Point point) throws CloneNotSupportedException { return point.copy(); }

    // expect: NewArray
    static Object testReflectiveArray(Class<?> component) { return Array.newInstance(component, 2); }

    // never: Call
    static int testCheckIndex(int index, int length) { return Objects.checkIndex(index, length); }

    // expect: Call java.lang.Object.<init>
    static Object testFinalizable() { return new Finalizable(); }

    public static void main(String[] args) throws Throwable {
        AtomicLong counter = new AtomicLong();
        Point point = new Point();
        int[] array = {1, 2, 3};
        Object[] mixed = {"text", point};
        Object[] objects = new Object[2];
        for (int i = 0; i < 400; i++) {
            Warm.equal(i + Long.bitCount(i) + (i > 5 ? i : 5) + Float.floatToIntBits(i), testNumbers(i));
            Check.that(testAtomics(counter) && counter.get() == 0, "the counter is reset");
            testRelease(point, i);
            Warm.equal(i, testClone(point).x);
            testVolatile(point, -i);
            Warm.equal(-i, point.x);
            Check.that(testClasses(mixed[i % 2]) == (i % 2 == 1), "only the point is a Point");
            Check.same(i % 2 == 0 ? "text" : null, testCast(CharSequence.class, mixed[i % 2]));
            Warm.equal(i % 2 == 0 ? 3 : 0, testCopy(array, 5)[2 + i % 2]);
            testCopyOfUnknown(mixed, objects);
            int[] shifted = {i, 2, 3};
            testShortCopy(shifted);
            Warm.equal(i + 2, shifted[1] + shifted[2]);
            testLongerCopy(new byte[10]);
            Check.same(i % 2 == 0 ? String[].class : int[].class, testReflectiveArray(i % 2 == 0 ? String.class : int.class).getClass());
            Warm.equal(i, testCheckIndex(i, 400));
            testFinalizable();
        }
        Check.equal(mixed, objects);
        Check.thrown(NegativeArraySizeException.class, () -> testCopy(array, -1));
        Check.thrown(ArrayIndexOutOfBoundsException.class, () -> testShortCopy(new int[2]));
        Check.thrown(ArrayStoreException.class, () -> testCopyOfUnknown(mixed, new String[2]));
        Check.thrown(IllegalArgumentException.class, () -> testReflectiveArray(void.class));
        Check.thrown(IndexOutOfBoundsException.class, () -> testCheckIndex(0, -1));
    }
}

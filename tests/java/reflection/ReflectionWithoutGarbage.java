// jdk: 17
// flags: -Xbatch
// reference: no
// skip: interpreter baseline optimizer deopt gc verify
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.stream.Stream;

/** Warm reflective calls need neither the argument array nor boxes, though their members are not constants. */
public class ReflectionWithoutGarbage {
    static final int LARGE = 1_000; // Beyond the caches of boxes.
    static Object kept;

    public static class Point {
        public int x = LARGE;
        public long y = LARGE;

        public Point(int x) {
            this.x = x;
        }

        public long plus(int a, long b) {
            return x + a + b;
        }

        public long times(int a, long b) {
            return x * a * b;
        }

        public long keep(Object a, Object b) {
            kept = a;
            return 0;
        }
    }

    interface Work {
        long run(int i) throws ReflectiveOperationException;
    }

    static IntToLongFunction unchecked(Work work) {
        return i -> {
            try {
                return work.run(i);
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        };
    }

    static Method intFunction(String name) {
        return Stream.of(Math.class, Integer.class)
                .flatMap(type -> Stream.of(type.getMethods()))
                .filter(m -> m.getName().equals(name) && List.of(m.getParameterTypes()).equals(List.of(int.class)))
                .findFirst()
                .get();
    }

    public static void main(String[] args) throws Exception {
        Point point = new Point(LARGE), copy = new Point(0);
        Method[] methods = {
            Point.class.getMethod("plus", int.class, long.class), Point.class.getMethod("times", int.class, long.class)
        };
        Allocation.none("invoke", unchecked(i -> (Long) methods[i & 1].invoke(point, LARGE + i, (long) LARGE)));
        Method keep = Point.class.getMethod("keep", Object.class, Object.class);
        Allocation.some("an argument that is kept", unchecked(i -> (Long) keep.invoke(point, LARGE + i, null)));

        // More members than a site remembers. The arguments and results are cached boxes, so only the array is at stake.
        Method[] crowd = Stream.of("abs", "negateExact", "incrementExact", "decrementExact", "bitCount", "signum",
                        "highestOneBit", "lowestOneBit", "numberOfLeadingZeros", "numberOfTrailingZeros", "hashCode")
                .map(ReflectionWithoutGarbage::intFunction)
                .toArray(Method[]::new);
        Allocation.none("a crowded site", unchecked(i -> (Integer) crowd[i % crowd.length].invoke(null, i & 63)));

        Constructor<Point> constructor = Point.class.getConstructor(int.class);
        Allocation.none("newInstance", unchecked(i -> constructor.newInstance(LARGE + i).x));

        Field[] fields = Point.class.getFields();
        Allocation.none("get, then set", unchecked(i -> {
            Field field = fields[i & 1];
            field.set(copy, field.get(point));
            return copy.x;
        }));
        Allocation.some("a value that is kept", unchecked(i -> (kept = fields[i & 1].get(point)).hashCode()));
    }
}

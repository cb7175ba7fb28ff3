// flags: -Xbatch
// reference: no
// skip: interpreter baseline optimizer deopt gc verify
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.IntToLongFunction;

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

        public int x() { return x; }
        public void x(int value) { x = value; }
        public long y() { return y; }
        public void y(long value) { y = value; }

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

    /** Each site sees two hundred members, or a hundred constructors. */
    static void crowdedSites() throws ReflectiveOperationException {
        int count = 100;
        List<Class<?>> types = Copies.of(Point.class, count);
        Constructor<?>[] constructors = new Constructor<?>[count];
        Object[] points = new Object[count], copies = new Object[count];
        Method[] sums = new Method[2 * count], getters = new Method[2 * count], setters = new Method[2 * count];
        Field[] fields = new Field[2 * count];
        for (int i = 0; i < 2 * count; i++) {
            Class<?> type = types.get(i / 2);
            constructors[i / 2] = type.getConstructor(int.class);
            points[i / 2] = constructors[i / 2].newInstance(LARGE);
            copies[i / 2] = constructors[i / 2].newInstance(0);
            sums[i] = type.getMethod(i % 2 == 0 ? "plus" : "times", int.class, long.class);
            fields[i] = type.getField(i % 2 == 0 ? "x" : "y");
            getters[i] = type.getMethod(fields[i].getName());
            setters[i] = type.getMethod(fields[i].getName(), fields[i].getType());
        }
        Allocation.none("many methods", unchecked(i -> (Long) sums[i % sums.length].invoke(points[i / 2 % count], LARGE + i, (long) LARGE)));
        Allocation.none("many properties", unchecked(i -> {
            Object value = getters[i % getters.length].invoke(points[i / 2 % count]);
            setters[i % setters.length].invoke(copies[i / 2 % count], value);
            return 0;
        }));
        Allocation.none("many fields", unchecked(i -> {
            Field field = fields[i % fields.length];
            field.set(copies[i / 2 % count], field.get(points[i / 2 % count]));
            return 0;
        }));
        double bytes = Allocation.bytesPerCall(unchecked(i -> (kept = constructors[i % count].newInstance(LARGE + i)) == null ? 0 : 1));
        Check.that(bytes < 17, "many constructors allocate " + bytes + " bytes for a point of 16");
        Allocation.some("many values that are kept", unchecked(i -> (kept = getters[i % getters.length].invoke(points[i / 2 % count])).hashCode()));
    }

    public static void main(String[] args) throws Exception {
        Point point = new Point(LARGE), copy = new Point(0);
        Method[] methods = {
            Point.class.getMethod("plus", int.class, long.class), Point.class.getMethod("times", int.class, long.class)
        };
        Allocation.none("invoke", unchecked(i -> (Long) methods[i & 1].invoke(point, LARGE + i, (long) LARGE)));
        Method keep = Point.class.getMethod("keep", Object.class, Object.class);
        Allocation.some("an argument that is kept", unchecked(i -> (Long) keep.invoke(point, LARGE + i, null)));

        crowdedSites();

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

// flags: -Xbatch
// collect-every: 500
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A site that has been compiled for the shapes of its many members treats every call as a cold one does. */
public class CrowdedReflectiveSites {
    static final int HOT = 9_000;
    static final MutableCallSite SWITCH = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle SWITCHED = SWITCH.dynamicInvoker();
    public static Runnable duringCall = () -> {};

    public static class Member {
        public static int shared;
        public int number;
        public byte small;
        public double real;
        public boolean flag;
        public CharSequence text;
        public volatile long watched;
        public final long fixed;
        private int secret;

        public Member(long fixed, CharSequence text) {
            if (fixed < 0) throw new IllegalStateException();
            this.fixed = fixed;
            this.text = text;
        }

        public long add(long a, CharSequence b) {
            if (a < 0) throw new IllegalStateException();
            return fixed + a + b.length();
        }

        public static double halve(long a, CharSequence b) { return a / 2.0; }
        public Object same(Object a, CharSequence b) { return a; }
        private long hidden(long a, CharSequence b) { return a; }
        protected long guarded(long a, CharSequence b) { return a; }

        public long wide() { duringCall.run(); return 1L << 40; }
        public float fraction() { duringCall.run(); return -1.5f; }
        public byte negative() { duringCall.run(); return -3; }
        public boolean yes() { duringCall.run(); return true; }
        public void nothing() { duringCall.run(); }
    }

    record Copy(Class<?> type, Constructor<?> constructor, Object object) {
        Method method(String name) {
            return Arrays.stream(type.getDeclaredMethods()).filter(m -> m.getName().equals(name)).findFirst().get();
        }

        Field field(String name) throws NoSuchFieldException {
            return type.getDeclaredField(name);
        }
    }

    static final List<Copy> COPIES = new ArrayList<>();

    // Each of these is a site of its own.
    static Object call(Method method, Object receiver, Object a, Object b) throws Exception {
        return method.invoke(receiver, a, b);
    }

    static Object callWithInt(Method method, Object receiver, int a) throws Exception {
        return method.invoke(receiver, a, "ab");
    }

    static Object callWithArray(Method method, Object receiver, Object[] arguments) throws Exception {
        return method.invoke(receiver, arguments);
    }

    static Object callAndSwitch(Method method, Object receiver) throws Throwable {
        int before = (int) SWITCHED.invokeExact();
        return Arrays.asList(method.invoke(receiver), (int) SWITCHED.invokeExact() - before);
    }

    static Object create(Constructor<?> constructor, long a, Object b) throws Exception {
        return constructor.newInstance(a, b);
    }

    static void copy(Field field, Object from, Object to) throws Exception {
        field.set(to, field.get(from));
    }

    static void write(Field field, Object object, Object value) throws Exception {
        field.set(object, value);
    }

    static List<String> framesOfCause(Check.Action action) {
        return Arrays.stream(Check.thrown(InvocationTargetException.class, action).getCause().getStackTrace())
                .map(StackTraceElement::toString)
                .takeWhile(frame -> !frame.contains("lambda$"))
                .toList();
    }

    static Method[] methods(String name) {
        return COPIES.stream().map(copy -> copy.method(name)).toArray(Method[]::new);
    }

    static void calls() throws Exception {
        Method[] add = methods("add"), halve = methods("halve"), same = methods("same"), hidden = methods("hidden");
        int last = add.length - 1;
        Object receiver = COPIES.get(last).object;
        for (int i = 0; i < 20; i++) add[last].invoke(receiver, 0L, "");
        Check.Action refused = () -> call(add[last], receiver, -1L, "");
        List<String> cold = framesOfCause(refused);
        Method.setAccessible(hidden, true);
        for (int i = 0; i < HOT; i++) {
            int n = i % add.length;
            Object object = COPIES.get(n).object;
            Long box = 1000L + i;
            Check.equal(n + box + 1, call(add[n], object, box, "a"));
            Check.equal(box / 2.0, call(halve[n], null, box, null));
            Check.same(box, call(same[n], object, box, null));
            Check.equal(box, call(hidden[n], object, box, null));
            Check.equal(n + i + 2L, callWithInt(add[n], object, i));
            Check.that(callWithInt(same[n], object, 7) == (Integer) 7, "a small box is the cached one");
            Check.equal(n + 5L, callWithArray(add[n], object, new Object[] {5L, ""}));
        }
        Check.equal(cold, framesOfCause(refused));
        Check.equal(last + 97L, call(add[last], receiver, 'a', ""));
        Check.thrown(NullPointerException.class, () -> call(add[last], null, 1L, ""));
        Check.thrown(IllegalArgumentException.class, () -> call(add[0], receiver, 1L, ""));
        Check.thrown(IllegalArgumentException.class, () -> call(add[last], receiver, 1L, 2));
        Check.thrown(IllegalArgumentException.class, () -> call(add[last], receiver, null, ""));
        Check.thrown(IllegalArgumentException.class, () -> call(add[last], receiver, 1.0, ""));
        Check.thrown(IllegalArgumentException.class, () -> callWithArray(add[last], receiver, null));
        Check.thrown(IllegalArgumentException.class, () -> callWithArray(add[last], receiver, new Object[] {5L}));
        hidden[last].setAccessible(false);
        Check.thrown(IllegalAccessException.class, () -> call(hidden[last], receiver, 1L, ""));
        Check.thrown(IllegalAccessException.class, () -> call(COPIES.get(last).method("guarded"), receiver, 1L, ""));
    }

    /** The caller is invalidated during the call, so it is the interpreter that takes the result. */
    static void invalidation(String name, Object expected, int target) throws Throwable {
        Method[] methods = methods(name);
        duringCall = () -> {};
        for (int i = 0; i < HOT; i++) callAndSwitch(methods[i % methods.length], COPIES.get(i % methods.length).object);
        duringCall = () -> SWITCH.setTarget(MethodHandles.constant(int.class, target));
        int last = methods.length - 1;
        Check.equal(Arrays.asList(expected, 1), callAndSwitch(methods[last], COPIES.get(last).object));
    }

    static void constructors() throws Exception {
        Copy last = COPIES.get(COPIES.size() - 1);
        for (int i = 0; i < 20; i++) last.constructor.newInstance(0L, null);
        Check.Action refused = () -> create(last.constructor, -1, null);
        List<String> cold = framesOfCause(refused);
        for (int i = 0; i < HOT; i++) {
            Copy copy = COPIES.get(i % COPIES.size());
            Check.same(copy.type, create(copy.constructor, i, "").getClass());
        }
        Check.equal(cold, framesOfCause(refused));
        Check.equal(77L, last.field("fixed").get(create(last.constructor, 77, null)));
        Check.thrown(IllegalArgumentException.class, () -> create(last.constructor, 1, 1));
    }

    static void fields() throws Exception {
        List<String> names = List.of("number", "small", "real", "flag", "text", "watched", "shared");
        List<Field> fields = new ArrayList<>();
        List<Object> targets = new ArrayList<>();
        for (Copy copy : COPIES) {
            for (String name : names) fields.add(copy.field(name));
            targets.add(copy.constructor.newInstance(0L, null));
        }
        for (int i = 0; i < HOT; i++) {
            Field field = fields.get(i % fields.size());
            int n = i % fields.size() / names.size();
            Object[] values = {i, (byte) -i, i / 4.0, i % 2 == 0, i % 3 == 0 ? null : new StringBuilder(), (long) i, -i};
            write(field, COPIES.get(n).object, values[i % names.size()]);
            copy(field, COPIES.get(n).object, targets.get(n));
            Check.equal(values[i % names.size()], field.get(targets.get(n)));
        }
        Copy last = COPIES.get(COPIES.size() - 1);
        Field number = fields.get(fields.size() - names.size()), text = last.field("text");
        write(number, last.object, (short) -2);
        Check.equal(-2, number.get(last.object));
        write(text, last.object, "");
        Check.thrown(IllegalArgumentException.class, () -> write(text, last.object, 1));
        Check.thrown(IllegalArgumentException.class, () -> write(number, last.object, null));
        Check.thrown(IllegalArgumentException.class, () -> write(number, targets.get(0), 1));
        Check.thrown(IllegalArgumentException.class, () -> copy(number, "from", last.object));
        Check.thrown(NullPointerException.class, () -> write(number, null, 1));
        Field fixed = last.field("fixed");
        Check.thrown(IllegalAccessException.class, () -> write(fixed, last.object, 1L));
        Check.thrown(IllegalAccessException.class, () -> write(fixed, last.object, 1L));
        Check.thrown(IllegalAccessException.class, () -> write(last.field("secret"), last.object, 1));
    }

    public static void main(String[] args) throws Throwable {
        for (Class<?> type : Copies.of(Member.class, 12)) {
            Constructor<?> constructor = type.getConstructors()[0];
            COPIES.add(new Copy(type, constructor, constructor.newInstance(COPIES.size(), null)));
        }
        calls();
        invalidation("wide", 1L << 40, 1);
        invalidation("fraction", -1.5f, 2);
        invalidation("negative", (byte) -3, 3);
        invalidation("yes", true, 4);
        invalidation("nothing", null, 5);
        constructors();
        fields();
    }
}

// flags: -Dsun.reflect.inflationThreshold=1000000
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Method.invoke and Constructor.newInstance while the VM itself makes the call. */
public class NativeAccessors {
    interface Greeter {
        default String greet() {
            return "default";
        }
    }

    static class Base implements Greeter {
        String name() {
            return "base";
        }

        private String secret() {
            return "base";
        }
    }

    static class Derived extends Base {
        final long value;

        Derived(long value) {
            if (value < 0) throw new IllegalStateException("negative");
            this.value = value;
        }

        @Override
        String name() {
            return "derived";
        }

        String secret() {
            return "derived";
        }
    }

    abstract static class Unfinished {}

    static class Broken {
        static final int VALUE = Integer.parseInt("none");

        static void run() {}
    }

    record Point(int x) {}

    static String all(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o, long last) {
        return z + " " + b + " " + c + " " + s + " " + i + " " + j + " " + f + " " + d + " " + o + " " + last;
    }

    static byte negate(byte value) {
        return (byte) -value;
    }

    static Method find(Class<?> type, String name) {
        for (Method method : type.getDeclaredMethods()) {
            if (method.getName().equals(name)) {
                method.setAccessible(true);
                return method;
            }
        }
        throw new AssertionError(name);
    }

    static void refused(String message, Check.Action action) {
        Check.equal(message, Check.thrown(IllegalArgumentException.class, action).getMessage());
    }

    public static void main(String[] args) throws Exception {
        Method all = find(NativeAccessors.class, "all"), negate = find(NativeAccessors.class, "negate");
        Check.equal("true -1 c -2 -3 -4 0.5 0.25 null -5",
                all.invoke(null, true, (byte) -1, 'c', (short) -2, -3, -4L, 0.5f, 0.25, null, -5L));
        Check.equal("false 0 d -1 97 -1 3.0 0.5 o 98",
                all.invoke("ignored", false, (byte) 0, 'd', (byte) -1, 'a', -1, 3L, 0.5f, "o", 'b'));
        Check.equal((byte) -5, negate.invoke(null, (byte) 5));
        refused("wrong number of arguments" + (Check.JDK == 17 ? "" : ": 0 expected: 1"), () -> negate.invoke(null));
        refused("argument type mismatch", () -> negate.invoke(null, 5));
        Throwable cause = Check.thrown(IllegalArgumentException.class, () -> negate.invoke(null, (Object) null)).getCause();
        Check.equal(Check.JDK != 17, cause instanceof NullPointerException);

        Derived derived = Derived.class.getDeclaredConstructor(long.class).newInstance(4);
        Check.equal(4L, derived.value);
        Check.equal("derived", find(Base.class, "name").invoke(derived));
        Check.equal("base", find(Base.class, "secret").invoke(derived));
        Check.equal("default", find(Greeter.class, "greet").invoke(derived));
        refused(Check.JDK < 25 ? "object is not an instance of declaring class"
                : "object of type java.lang.String is not an instance of NativeAccessors$Base",
                () -> find(Base.class, "name").invoke("text"));
        Check.thrown(NullPointerException.class, () -> find(Base.class, "name").invoke(null));

        Throwable wrapped = Check.thrown(InvocationTargetException.class,
                () -> Derived.class.getDeclaredConstructor(long.class).newInstance(-1));
        Check.equal("negative", wrapped.getCause().getMessage());
        Check.thrown(InstantiationException.class, () -> Unfinished.class.getDeclaredConstructor().newInstance());
        Check.thrown(ExceptionInInitializerError.class, () -> find(Broken.class, "run").invoke(null));

        Field value = Derived.class.getDeclaredField("value"), x = Point.class.getDeclaredField("x");
        value.setAccessible(true);
        x.setAccessible(true);
        value.setLong(derived, 9);
        Check.equal(9L, value.get(derived));
        Check.thrown(IllegalAccessException.class, () -> x.setInt(new Point(1), 2));
    }
}

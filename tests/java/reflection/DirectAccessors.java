// jdk: 21 25
// flags: -Xverify:all
// skip: optimizer
// collect-every: 50
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;

/** The VM's accessors behave as the library's do, both before and after a class is generated for a member. */
public class DirectAccessors {
    public static class Subject {
        public static volatile char letter;
        public final String fixed = "fixed";
        public CharSequence text;

        public Subject() {}

        public Subject(double value, CharSequence label) {
            if (value < 0) throw new ClassCastException("its own");
            text = label + " " + value;
        }

        public static String caller() {
            return StackWalker.getInstance(StackWalker.Option.SHOW_REFLECT_FRAMES)
                    .walk(frames -> frames.skip(1).findFirst()).orElseThrow().getClassName();
        }

        public int twice(long value) {
            if (value < 0) throw new NullPointerException("its own");
            return (int) (2 * value);
        }
    }

    static class Isolated extends ClassLoader {
        final List<String> asked = new ArrayList<>();

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            asked.add(name);
            return super.loadClass(name, resolve);
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static String describe(Check.Action action) {
        Throwable thrown = Check.thrown(Exception.class, action);
        return thrown instanceof InvocationTargetException wrapper
                ? wrapper.getCause() + " " + wrapper.getStackTrace()[0].getClassName()
                : thrown.getClass().getSimpleName() + " " + thrown.getMessage();
    }

    static void calls(Class<?> type) throws Exception {
        Constructor<?> make = type.getConstructor(double.class, CharSequence.class);
        Method twice = type.getMethod("twice", long.class);
        for (int round = 0; round < 20; round++) {
            Object subject = make.newInstance('a', "made");
            Check.equal("made 97.0", type.getField("text").get(subject));
            Check.same(6, twice.invoke(subject, (byte) 3));
            Check.equal("IllegalArgumentException argument type mismatch", describe(() -> twice.invoke(subject, 1.5)));
            Check.equal("IllegalArgumentException argument type mismatch", describe(() -> make.newInstance(1, 2)));
            Check.equal("IllegalArgumentException wrong number of arguments: 0 expected: 1",
                    describe(() -> twice.invoke(subject, (Object[]) null)));
            // The library tells its own exceptions from a member's by their frames, which a hidden class lacks.
            if (type.isHidden()) continue;
            Check.equal("java.lang.NullPointerException: its own jdk.internal.reflect.DirectMethodHandleAccessor",
                    describe(() -> twice.invoke(subject, -1)));
            Check.equal("java.lang.ClassCastException: its own jdk.internal.reflect.DirectConstructorHandleAccessor",
                    describe(() -> make.newInstance(-1, null)));
        }
    }

    static void fields() throws Exception {
        Subject subject = new Subject();
        Field letter = Subject.class.getField("letter"), fixed = Subject.class.getField("fixed");
        letter.set("ignored", 'x');
        Check.equal(120L, letter.getLong(null));
        Check.thrown(IllegalArgumentException.class, () -> letter.setInt(null, 1));
        Check.thrown(IllegalArgumentException.class, () -> Subject.class.getField("text").set(subject, 1));
        Check.thrown(IllegalArgumentException.class, () -> fixed.get("another class"));
        Check.thrown(NullPointerException.class, () -> fixed.get(null));
        Check.thrown(IllegalAccessException.class, () -> fixed.set(subject, "changed"));
        fixed.setAccessible(true);
        fixed.set(subject, "changed");
        Check.equal("changed", fixed.get(subject));
    }

    static void callInOwnLoader(byte[] bytes) throws Exception {
        Isolated loader = new Isolated();
        Class<?> type = loader.define(bytes);
        calls(type);
        Check.that(loader.asked.stream().allMatch(name -> name.startsWith("java.")), "asked for " + loader.asked);
    }

    public static void main(String[] args) throws Exception {
        calls(Subject.class);
        fields();
        Method get = java.lang.invoke.VarHandle.class.getMethod("get", Object[].class);
        Object handle = MethodHandles.arrayElementVarHandle(int[].class);
        Throwable refusal = Check.thrown(InvocationTargetException.class, () -> get.invoke(handle, (Object) args)).getCause();
        Check.that(Check.JDK < 25 || refusal instanceof UnsupportedOperationException, "signature polymorphic");
        Check.equal("jdk.internal.reflect.DirectMethodHandleAccessor", Subject.class.getMethod("caller").invoke(null));
        byte[] bytes;
        try (InputStream in = Subject.class.getResourceAsStream("DirectAccessors$Subject.class")) {
            bytes = in.readAllBytes();
        }
        calls(MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass());
        callInOwnLoader(bytes);
    }
}

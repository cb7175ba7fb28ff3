// flags: -esa
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.WrongMethodTypeException;
import java.lang.reflect.InvocationTargetException;
import java.util.List;

/** A direct method handle of each kind, and each way to fail. The library's assertions check what the VM fills in. */
public class HandleKinds {
    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

    interface Named {
        String name();

        default String title() {
            return "Dr " + name();
        }

        static String nobody() {
            return "nobody";
        }
    }

    static class Base implements Named {
        static long total;
        byte small = -1;

        @Override
        public String name() {
            return "base";
        }
    }

    static class Derived extends Base {
        static final MethodHandles.Lookup INSIDE = MethodHandles.lookup();

        @Override
        public String name() {
            return "derived";
        }
    }

    static boolean lazyInitialized;

    static class Lazy {
        static {
            lazyInitialized = true;
        }

        static void touch() {}
    }

    static String many(int a, long b, double c, Object d, float e, long f, byte g, String h, double i, char j) {
        return List.of(a, b, c, d, e, f, g, h, i, j).toString();
    }

    static void methods() throws Throwable {
        var text = methodType(String.class);
        Derived derived = new Derived();
        Check.equal("derived", (String) LOOKUP.findVirtual(Base.class, "name", text).invokeExact((Base) derived));
        Check.equal("derived", (String) LOOKUP.findVirtual(Named.class, "name", text).invoke(derived));
        Check.equal("Dr derived", (String) LOOKUP.findVirtual(Base.class, "title", text).invoke(derived));
        Check.equal("nobody", (String) LOOKUP.findStatic(Named.class, "nobody", text).invokeExact());
        Check.equal("base", Derived.INSIDE.findSpecial(Base.class, "name", text, Derived.class).invoke(derived));
        Check.equal(derived.toString(), LOOKUP.findVirtual(Named.class, "toString", text).invoke(derived));
        Check.equal("Dr base", LOOKUP.unreflect(Named.class.getMethod("title")).invoke(new Base()));
        Check.equal(Base.class, LOOKUP.findConstructor(Base.class, methodType(void.class)).invoke().getClass());
        MethodHandle cloner = MethodHandles.publicLookup().findVirtual(int[].class, "clone", methodType(Object.class));
        Check.equal(4, ((int[]) cloner.invoke(new int[] {4}))[0]);

        MethodHandle many = LOOKUP.findStatic(HandleKinds.class, "many", methodType(String.class, int.class, long.class,
                double.class, Object.class, float.class, long.class, byte.class, String.class, double.class, char.class));
        Check.equal("[1, 2, 3.0, d, 5.0, 6, -7, h, 9.0, j]",
                (String) many.invokeExact(1, 2L, 3.0, (Object) "d", 5f, 6L, (byte) -7, "h", 9.0, 'j'));
        MethodHandleInfo info = LOOKUP.revealDirect(LOOKUP.findVirtual(Named.class, "title", text));
        Check.equal("invokeInterface HandleKinds$Named.title:()String", info.toString());

        MethodHandle touch = LOOKUP.findStatic(Lazy.class, "touch", methodType(void.class));
        Check.equal(false, lazyInitialized);
        touch.invokeExact();
        Check.equal(true, lazyInitialized);
    }

    static void fields() throws Throwable {
        Base base = new Derived();
        Check.equal((byte) -1, (byte) LOOKUP.findGetter(Base.class, "small", byte.class).invokeExact(base));
        LOOKUP.unreflectSetter(Base.class.getDeclaredField("small")).invoke(base, (byte) 3);
        Check.equal((byte) 3, base.small);
        LOOKUP.findStaticSetter(Derived.class, "total", long.class).invokeExact(1L << 40);
        Check.equal(1L << 40, LOOKUP.findStaticGetter(Base.class, "total", long.class).invoke());
    }

    static void failures() throws Throwable {
        var text = methodType(String.class);
        Throwable missing = Check.thrown(NoSuchMethodException.class, () -> LOOKUP.findVirtual(Base.class, "no", text));
        Check.equal("'java.lang.String HandleKinds$Base.no()'", missing.getCause().getMessage());
        Check.thrown(NoSuchFieldException.class, () -> LOOKUP.findGetter(Base.class, "small", int.class));
        Check.thrown(IllegalAccessException.class, () -> LOOKUP.findStatic(Base.class, "name", text));
        Check.thrown(IllegalAccessException.class, () -> LOOKUP.findStaticGetter(Base.class, "small", byte.class));
        Check.thrown(IllegalAccessException.class,
                () -> LOOKUP.findVirtual(String.class, "isLatin1", methodType(boolean.class)));

        MethodHandle name = LOOKUP.findVirtual(Base.class, "name", text);
        MethodHandle finalMethod = LOOKUP.findVirtual(Object.class, "getClass", methodType(Class.class));
        Check.equal(null, Check.thrown(NullPointerException.class, () -> name.invoke(null)).getMessage());
        Check.thrown(NullPointerException.class, () -> finalMethod.invoke(null));
        Check.thrown(ClassCastException.class, () -> name.invoke("text"));
        Check.thrown(WrongMethodTypeException.class, () -> name.invokeExact(new Derived()));
        Throwable reflective = Check.thrown(InvocationTargetException.class,
                () -> MethodHandle.class.getMethod("invokeExact", Object[].class).invoke(name, (Object) new Object[0]));
        Check.equal("java.lang.UnsupportedOperationException: MethodHandle.invokeExact cannot be invoked reflectively",
                reflective.getCause().toString());
    }

    public static void main(String[] args) throws Throwable {
        methods();
        fields();
        failures();
    }
}

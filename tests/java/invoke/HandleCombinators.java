import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.SwitchPoint;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/** Composed handles, changing call sites and VarHandles, called often enough to be compiled. */
public class HandleCombinators {
    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    static volatile String shared = "old";
    long counter;

    record Point(int x, String label) {}

    static int add(int a, int b) {
        return a + b;
    }

    static void combinators() throws Throwable {
        MethodHandle add = LOOKUP.findStatic(HandleCombinators.class, "add", methodType(int.class, int.class, int.class));
        MethodHandle parse = LOOKUP.findStatic(Integer.class, "parseInt", methodType(int.class, String.class));
        MethodHandle orZero = MethodHandles.catchException(parse, NumberFormatException.class,
                MethodHandles.dropArguments(MethodHandles.zero(int.class), 0, NumberFormatException.class));
        MethodHandle plusTen = MethodHandles.insertArguments(MethodHandles.filterArguments(add, 1, orZero), 0, 10);
        for (int i = 0; i < 300; i++) {
            String text = i % 2 == 0 ? "" + i : "x";
            Check.equal(i % 2 == 0 ? 10 + i : 10, (int) plusTen.invokeExact(text));
        }

        MethodHandle sumBelow = MethodHandles.countedLoop(MethodHandles.identity(int.class), null,
                MethodHandles.dropArguments(add, 2, int.class));
        Check.equal(4950, (int) sumBelow.invokeExact(100));
        Check.equal(5, add.invokeWithArguments(2, 3));
        Check.equal(5, (int) MethodHandles.exactInvoker(add.type()).invokeExact(add, 2, 3));
        MethodHandle list = LOOKUP.findStatic(Arrays.class, "asList", methodType(List.class, Object[].class));
        Check.equal(List.of(1, 2L, "3"), list.invoke(1, 2L, "3"));
        Check.equal("Point[x=1, label=p]", new Point(1, "p").toString());
    }

    static int sumOfSite(int count) throws Throwable {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += (int) INVOKER.invokeExact();
        return sum;
    }

    static void callSites() throws Throwable {
        for (int value = 1; value <= 3; value++) {
            SITE.setTarget(MethodHandles.constant(int.class, value));
            Check.equal(20_000 * value, sumOfSite(20_000));
        }
        SwitchPoint point = new SwitchPoint();
        MethodHandle guarded =
                point.guardWithTest(MethodHandles.constant(int.class, 1), MethodHandles.constant(int.class, 2));
        Check.equal(1, (int) guarded.invokeExact());
        SwitchPoint.invalidateAll(new SwitchPoint[] {point});
        Check.equal(2, (int) guarded.invokeExact());
    }

    static void varHandles() throws Throwable {
        VarHandle counter = LOOKUP.findVarHandle(HandleCombinators.class, "counter", long.class);
        HandleCombinators object = new HandleCombinators();
        for (long i = 0; i < 1000; i++) Check.equal(2 * i, (long) counter.getAndAdd(object, 2L));
        Check.equal((Object) 2000L, counter.getVolatile(object));
        Check.equal(2000L, counter.toMethodHandle(VarHandle.AccessMode.GET).invoke(object));
        VarHandle text = LOOKUP.findStaticVarHandle(HandleCombinators.class, "shared", String.class);
        Check.that(!text.compareAndSet("other", "new") && text.compareAndSet("old", "new"), "swaps only the old value");
        Check.equal("new", shared);

        byte[] bytes = new byte[8];
        MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN).set(bytes, 1, 0x01020304);
        Check.equal("[0, 1, 2, 3, 4, 0, 0, 0]", Arrays.toString(bytes));
        VarHandle element = MethodHandles.arrayElementVarHandle(Object[].class);
        Check.thrown(ArrayStoreException.class, () -> element.set(new String[1], 0, 1));
        Check.thrown(NullPointerException.class, () -> counter.set(null, 1L));
        Check.thrown(UnsupportedOperationException.class, () -> text.getAndAdd("more"));
    }

    public static void main(String[] args) throws Throwable {
        combinators();
        callSites();
        varHandles();
    }
}

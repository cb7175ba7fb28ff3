import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.util.function.IntUnaryOperator;

/** What is inlined, and that the code follows when the hierarchy, the receivers or a call site change. */
public class PassInlining {
    static class Single {
        int get() { return 1; }
    }

    static class Overridden {
        int get() { return 1; }
    }

    static class Overrider extends Overridden {
        int get() { return 2; }

        static Overridden make() { return new Overrider(); }
    }

    abstract static class Shape {
        int corners() { return 4; }
    }

    static class Square extends Shape {}

    static class Kite extends Shape {}

    static class Rhombus extends Shape {}

    static class Circle extends Shape {
        int corners() { return 0; }
    }

    static final IntUnaryOperator[] STEPS = {
        x -> x, x -> x + 1, x -> x + 2, x -> x + 3, x -> x + 4, x -> x + 5, x -> x + 6, x -> x + 7, x -> x + 8,
        x -> x + 9, x -> x + 10, x -> x + 11, x -> x + 12, x -> x + 13, x -> x + 14, x -> x + 15, x -> x + 16,
        x -> x + 17, x -> x + 18, x -> x + 19};
    static final MethodHandle TWICE = find("twice");
    static final MutableCallSite SITE = new MutableCallSite(TWICE);
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    static MethodHandle find(String name) {
        try {
            return MethodHandles.lookup().findStatic(PassInlining.class, name, MethodType.methodType(int.class, int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int twice(int x) { return 2 * x; }

    static synchronized int locked(int x) { return x + 1; }

    static int large(int x) {
        for (int i = 0; i < 3; i++) x = (x * 31 + i) % 1009 + (x >> 3) * (x & 7) - (x ^ i) / 5 + (x | 9) * (i + 7) % 13;
        return x;
    }

    // expect: Return 1
    // never: ClassOf
    static int testHierarchy(Single single) { return single.get(); }

    // expect: inlined PassInlining.Overrider.get
    static int testLateSubclass(Overridden object) { return object.get(); }

    // never: CallVirtual
    // without receivers expect: CallVirtual
    static int testTwelveReceivers(IntUnaryOperator step, int x) { return step.applyAsInt(x); }

    // expect: inlined .*applyAsInt
    // expect: CallVirtual
    static int testMegamorphic(IntUnaryOperator step, int x) { return step.applyAsInt(x); }

    // expect: inlined PassInlining.Shape.corners
    // never: Call
    static int testSharedTarget(Shape shape) { return shape.corners(); }

    // never: Call|New
    static int testLambda(int x, int y) {
        IntUnaryOperator add = z -> z + y;
        return add.applyAsInt(x);
    }

    // expect: MonitorEnter
    // never: Call
    static int testSynchronized(int x) { return locked(x); }

    // expect: ^  inlined PassInlining.testRecursive
    // expect: not-inlined PassInlining.testRecursive .* recursive
    static int testRecursive(int n) { return n < 2 ? n : testRecursive(n - 1) + testRecursive(n - 2); }

    // never: Call
    static int testHot(int x) { return large(x); }

    // expect: not-inlined PassInlining.large
    static int testCold(int x, boolean calls) { return calls ? large(x) : x; }

    // never: Call
    static int testConstantHandle(int x) throws Throwable { return (int) TWICE.invokeExact(x); }

    // never: = Call
    static int testCallSite(int x) throws Throwable { return (int) INVOKER.invokeExact(x); }

    public static void main(String[] args) throws Throwable {
        Single single = new Single();
        Overridden overridden = new Overridden();
        Shape[] shapes = {new Square(), new Kite(), new Rhombus(), new Circle()};
        Warm.up(i -> {
            Warm.equal(1, testHierarchy(single));
            Warm.equal(1, testLateSubclass(overridden));
            Warm.equal(i + i % 12, testTwelveReceivers(STEPS[i % 12], i));
            Warm.equal(i + i % 20, testMegamorphic(STEPS[i % 20], i));
            Warm.equal(i % 4 == 3 ? 0 : 4, testSharedTarget(shapes[i % 4]));
            Warm.equal(i + 3, testLambda(i, 3));
            Warm.equal(i + 1, testSynchronized(i));
            Warm.equal(5, testRecursive(5));
            Warm.equal(large(i), testHot(i));
            Warm.equal(i == 100 ? large(i) : i, testCold(i, i == 100));
            Warm.equal(2 * i, testConstantHandle(i));
            Warm.equal(2 * i, testCallSite(i));
        });
        Overridden late = Overrider.make();
        SITE.setTarget(find("locked"));
        Warm.up(i -> {
            Warm.equal(1 + i % 2, testLateSubclass(i % 2 == 0 ? overridden : late));
            Warm.equal(i + 1, testCallSite(i));
        });
        Warm.equal(19, testTwelveReceivers(STEPS[19], 0));
    }
}

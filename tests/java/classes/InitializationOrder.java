import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** JVMS 5.5: what initializes a class, in which order, and what a failure leaves behind. */
public class InitializationOrder {
    static final List<String> log = new ArrayList<>();

    static int note(String name) {
        log.add(name);
        return 1;
    }

    static void expect(String... names) {
        Check.equal(List.of(names), log);
        log.clear();
    }

    interface Root { int X = note("Root"); default void root() {} }
    interface Bare extends Root { int Y = note("Bare"); void bare(); }
    interface Leaf extends Bare { int Z = note("Leaf"); default void bare() {} }
    interface Other { int W = note("Other"); default void other() {} }
    interface Alone extends Other { int V = note("Alone"); }

    static class Parent {
        static int inherited = note("Parent");
        static void call() {}
    }

    static class Idle extends Parent { static { note("Idle"); } }
    static class Base { static { note("Base"); } }
    static class Child extends Base implements Leaf, Alone { static { note("Child"); } }

    static class Hen { static int value = Egg.value + 1; }
    static class Egg { static int value = Hen.value + 10; }

    static class Looping {
        static long sum;
        static void add(int i) { sum += i; }
        static long total() { return sum; }
        static { for (int i = 0; i < 100_000; i++) add(i); }
    }

    static class Faulty {
        static int value = fail();
        static int fail() { throw new IllegalStateException("no"); }
    }

    static class Doomed {
        static int value = 1;
        static {
            for (int i = 0; i < 20_000; i++) readDoomed();
            if (value == 1) throw new InternalError();
        }
    }

    static int readDoomed() {
        return Doomed.value;
    }

    static class FaultyChild extends Faulty {}
    static class Fatal { static { if (log != null) throw new InternalError(); } }

    static final CountDownLatch started = new CountDownLatch(1);

    static class Slow {
        static int value;
        static int read() { return value; }
        static {
            // Warms the very instruction that the other thread is about to run.
            for (int i = 0; i < 20_000; i++) readSlow();
            started.countDown();
            for (int i = 0; i < 200; i++) Thread.yield();
            value = 42;
        }
    }

    static int readSlow() {
        return Slow.value + Slow.read();
    }

    public static void main(String[] args) throws Exception {
        Object unused = new Child[1][1];
        Check.that(!(unused instanceof Child) && Child.class.getDeclaredMethods().length == 0, "an array is no child");
        expect();
        Idle.inherited++;
        Idle.call();
        expect("Parent");
        Check.equal(1, Alone.V);
        expect("Alone");
        new Child();
        expect("Base", "Root", "Leaf", "Other", "Child");

        Check.equal(11, Hen.value);
        Check.equal(10, Egg.value);
        for (int i = 0; i < 20_000; i++) Check.that(Looping.total() == 4_999_950_000L, "the initializer's sum");

        Throwable first = Check.thrown(ExceptionInInitializerError.class, FaultyChild::new);
        Check.equal("no", first.getCause().getMessage());
        Throwable later = Check.thrown(NoClassDefFoundError.class, () -> Faulty.value++);
        Check.equal("Could not initialize class InitializationOrder$Faulty", later.getMessage());
        Check.equal("java.lang.ExceptionInInitializerError: Exception java.lang.IllegalStateException: no [in thread \"main\"]",
                later.getCause().toString());
        Check.equal("fail", later.getCause().getStackTrace()[0].getMethodName());
        Check.equal("Could not initialize class InitializationOrder$FaultyChild",
                Check.thrown(NoClassDefFoundError.class, () -> new FaultyChild()).getMessage());
        Check.thrown(InternalError.class, () -> new Fatal());
        Check.equal("Exception java.lang.InternalError [in thread \"main\"]",
                Check.thrown(NoClassDefFoundError.class, () -> new Fatal()).getCause().getMessage());

        // Code that was compiled while the class was being initialized must notice the failure.
        Check.thrown(InternalError.class, () -> new Doomed());
        Check.thrown(NoClassDefFoundError.class, () -> readDoomed());

        Thread initializer = new Thread(() -> new Slow());
        initializer.start();
        started.await();
        Check.equal(84, readSlow());
        initializer.join();
    }
}

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

/** Which frames a stack trace has, and what each element says. */
public class TraceContents {
    static class Nested extends RuntimeException {
        private static final long serialVersionUID = 1;
        final Throwable madeInside = new Error();

        @Override
        public Throwable fillInStackTrace() {
            return super.fillInStackTrace();
        }
    }

    static List<String> names(StackTraceElement[] trace) {
        return Arrays.stream(trace).map(StackTraceElement::getMethodName).toList();
    }

    static Throwable make() {
        return new Throwable();
    }

    static Throwable descend(int depth) {
        return depth == 0 ? new Throwable() : descend(depth - 1);
    }

    static void skippedFrames() throws Throwable {
        Nested nested = new Nested();
        Check.equal(List.of("skippedFrames", "main"), names(nested.getStackTrace()));
        Check.equal(List.of("<init>", "skippedFrames", "main"), names(nested.madeInside.getStackTrace()));
        Supplier<Throwable> reference = TraceContents::make;
        Check.equal(List.of("make", "skippedFrames", "main"), names(reference.get().getStackTrace()));
        var handle = MethodHandles.lookup().findStatic(TraceContents.class, "make", MethodType.methodType(Throwable.class));
        Check.equal(List.of("make", "skippedFrames", "main"), names(((Throwable) handle.invoke()).getStackTrace()));
        Check.equal(List.of("skippedFrames", "main"), names(make().fillInStackTrace().getStackTrace()));
    }

    static void elements() {
        StackTraceElement first = new Throwable().getStackTrace()[0];
        StackTraceElement second = new Throwable().getStackTrace()[0];
        Check.equal("TraceContents.elements(TraceContents.java:" + (first.getLineNumber() + 1) + ")", second.toString());
        Check.equal("app null", first.getClassLoaderName() + " " + first.getModuleName());
        StackTraceElement library =
                Check.thrown(NullPointerException.class, () -> Objects.requireNonNull(null)).getStackTrace()[0];
        Check.equal("null java.base Objects.java",
                library.getClassLoaderName() + " " + library.getModuleName() + " " + library.getFileName());
        Check.equal(Object.class.getModule().getDescriptor().rawVersion().get(), library.getModuleVersion());
        Check.equal("java.base/java.lang.Object.notify(Native Method)",
                Check.thrown(IllegalMonitorStateException.class, () -> "".notify()).getStackTrace()[0].toString());
    }

    static void depths() {
        for (int depth : new int[] {0, 180, 200, 1020}) Check.equal(depth + 3, descend(depth).getStackTrace().length);
        Check.equal(1024, descend(1500).getStackTrace().length);
        // Compiled code inlines frames, and a trace must still have each of them.
        for (int i = 0; i < 5_000; i++) {
            Throwable made = descend(i % 4);
            if (i % 499 == 0) Check.equal(i % 4 + 3, made.getStackTrace().length);
        }
    }

    static void otherThread() throws InterruptedException {
        CountDownLatch release = new CountDownLatch(1);
        Thread waiter = new Thread(() -> {
            try {
                release.await();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        });
        Check.equal(0, waiter.getStackTrace().length);
        waiter.start();
        while (!names(waiter.getStackTrace()).contains("await")) Thread.yield();
        List<String> names = names(Thread.getAllStackTraces().get(waiter)).stream()
                .filter(name -> !name.equals("runWith")).toList();
        release.countDown();
        waiter.join();
        // Unlike a trace, a dump shows the frame of the lambda's hidden class.
        Check.equal(List.of("await", "lambda", "run", "run"),
                names.subList(names.size() - 4, names.size()).stream().map(name -> name.split("\\$")[0]).toList());
    }

    public static void main(String[] args) throws Throwable {
        skippedFrames();
        elements();
        depths();
        otherThread();
    }
}

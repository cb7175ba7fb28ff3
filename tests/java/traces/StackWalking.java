import java.lang.StackWalker.Option;
import java.lang.StackWalker.StackFrame;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Supplier;

/** StackWalker, and who counts as the caller through reflection and method handles. */
public class StackWalking {
    static final StackWalker WALKER = StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE);

    static class Callee {
        static Class<?> caller() {
            return WALKER.getCallerClass();
        }
    }

    public static List<String> names(StackWalker walker) {
        return walker.walk(frames -> frames.map(StackFrame::getMethodName).toList());
    }

    static long count(int depth) {
        return depth == 0 ? WALKER.walk(frames -> frames.count()) : count(depth - 1);
    }

    static void frames(int unused, String[] alsoUnused) {
        StackFrame frame = WALKER.walk(frames -> frames.findFirst()).get();
        StackTraceElement next = new Throwable().getStackTrace()[0];
        Check.equal(next.getLineNumber() - 1, frame.getLineNumber());
        Check.equal("StackWalking.frames(StackWalking.java:" + frame.getLineNumber() + ")", frame.toString());
        Check.equal("(I[Ljava/lang/String;)V", frame.getDescriptor());
        Check.equal(MethodType.methodType(void.class, int.class, String[].class), frame.getMethodType());
        Check.equal(8, frame.getByteCodeIndex());
        Check.equal(303L, count(300));
    }

    static void filters() throws Exception {
        Method names = StackWalking.class.getMethod("names", StackWalker.class);
        Check.equal(List.of("names", "filters", "main"), names.invoke(null, WALKER));
        Check.equal(Check.JDK == 17 ? List.of("names", "invoke0", "invoke", "invoke", "invoke", "filters", "main")
                : List.of("names", "invoke", "invoke", "filters", "main"),
                names.invoke(null, StackWalker.getInstance(Option.SHOW_REFLECT_FRAMES)));
        Supplier<List<String>> hidden = () -> names(StackWalker.getInstance(Option.SHOW_HIDDEN_FRAMES));
        Supplier<List<String>> plain = () -> names(WALKER);
        Check.that(hidden.get().contains("get") && !plain.get().contains("get"), "a lambda's class is hidden");
    }

    static void callers() throws Throwable {
        Check.equal(StackWalking.class, Callee.caller());
        Method caller = Callee.class.getDeclaredMethod("caller"), lookup = MethodHandles.class.getMethod("lookup");
        for (int i = 0; i < 20; i++) {
            Check.equal(StackWalking.class, caller.invoke(null));
            Check.equal(StackWalking.class, ((MethodHandles.Lookup) lookup.invoke(null)).lookupClass());
        }
        Check.equal(StackWalking.class, MethodHandles.lookup().unreflect(caller).invoke());
        var forName = MethodHandles.lookup()
                .findStatic(Class.class, "forName", MethodType.methodType(Class.class, String.class));
        Check.equal(Callee.class, forName.invoke("StackWalking$Callee"));
        for (int i = 0; i < 20_000; i++) Check.that(MethodHandles.lookup().lookupClass() == StackWalking.class, "hot");
    }

    public static void main(String[] args) throws Throwable {
        frames(0, args);
        filters();
        callers();
    }
}

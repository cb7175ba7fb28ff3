import java.util.Arrays;
import java.util.Objects;

/** The assertions of the Java tests. They stay small because every test loads them in every stress mode. */
public final class Check {
    private Check() {}

    public interface Action {
        void run() throws Throwable;
    }

    /** The version of the class library, for what differs between them. */
    public static final int JDK = Runtime.version().feature();

    public static void that(boolean condition, String what) {
        if (!condition) throw new AssertionError(what);
    }

    /** Compares as equals does, so 1 is not 1L and NaN equals itself, but arrays by their elements. */
    public static void equal(Object expected, Object actual) {
        if (!Objects.deepEquals(expected, actual)) {
            throw new AssertionError("expected " + show(expected) + " but got " + show(actual));
        }
    }

    public static void same(Object expected, Object actual) {
        if (expected != actual) throw new AssertionError(show(actual) + " is not the same object as " + show(expected));
    }

    /** Returns what the action threw, which must be an instance of the type. */
    public static <T extends Throwable> T thrown(Class<T> type, Action action) {
        try {
            action.run();
        } catch (Throwable thrown) {
            if (type.isInstance(thrown)) return type.cast(thrown);
            throw new AssertionError("expected " + type.getName() + " but got " + thrown, thrown);
        }
        throw new AssertionError("expected " + type.getName() + " but nothing was thrown");
    }

    private static String show(Object value) {
        String text = Arrays.deepToString(new Object[] {value});
        String type = value instanceof Number ? value.getClass().getSimpleName() + " " : "";
        return type + "<" + text.substring(1, text.length() - 1) + ">";
    }
}

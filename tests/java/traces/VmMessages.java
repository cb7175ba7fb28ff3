// flags: -Xmx32m
// stress: no
import java.util.ArrayList;
import java.util.List;

/** The messages and traces of exceptions that the VM throws. */
public class VmMessages {
    static int[] numbers;

    static void says(Class<? extends Throwable> type, String message, Check.Action action) {
        Check.equal(message, Check.thrown(type, action).getMessage());
    }

    static Object opaque(Object object) {
        return object;
    }

    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    static void fill() {
        List<long[]> kept = new ArrayList<>();
        while (true) kept.add(new long[1000]);
    }

    static void instructions() {
        says(ClassCastException.class, "class java.lang.String cannot be cast to class java.lang.Integer"
                + " (java.lang.String and java.lang.Integer are in module java.base of loader 'bootstrap')",
                () -> opaque((Integer) opaque("")));
        says(ClassCastException.class, "class [I cannot be cast to class [LVmMessages; ([I is in module java.base of"
                + " loader 'bootstrap'; [LVmMessages; is in unnamed module of loader 'app')",
                () -> opaque((VmMessages[]) opaque(new int[0])));
        says(ArrayIndexOutOfBoundsException.class, "Index -1 out of bounds for length 2", () -> (new int[2])[-1]++);
        says(ArrayStoreException.class, "java.lang.Integer", () -> ((Object[]) new String[1])[0] = 1);
        says(NegativeArraySizeException.class, "-3", () -> opaque(new int[-3]));
        says(ArithmeticException.class, "/ by zero", () -> opaque(1 / "".length()));
        says(NullPointerException.class, "Cannot read the array length because \"VmMessages.numbers\" is null",
                () -> opaque(numbers.length));
    }

    static void exhaustion() {
        Throwable overflow = Check.thrown(StackOverflowError.class, () -> recurse(0));
        Check.equal(null, overflow.getMessage());
        Check.equal(1024, overflow.getStackTrace().length);
        Check.equal("recurse", overflow.getStackTrace()[0].getMethodName());

        Throwable full = Check.thrown(OutOfMemoryError.class, VmMessages::fill);
        Check.equal("Java heap space", full.getMessage());
        Check.that(List.of(full.getStackTrace()).toString().contains("VmMessages.fill("), "the first has a trace");
        for (int i = 0; i < 6; i++) says(OutOfMemoryError.class, "Java heap space", () -> opaque(new long[1 << 24]));
        says(OutOfMemoryError.class, "Requested array size exceeds VM limit", () -> opaque(new byte[Integer.MAX_VALUE]));
    }

    public static void main(String[] args) {
        instructions();
        exhaustion();
    }
}

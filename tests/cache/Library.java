import java.util.NoSuchElementException;
import java.util.Optional;

/** Hot code whose result is a constant of the JDK. */
public class Library {
    static String complaint() {
        try {
            return Optional.<String>empty().get();
        } catch (NoSuchElementException absent) {
            return absent.getMessage();
        }
    }

    public static void main(String[] arguments) {
        for (int round = 0; round < 5000; round++) complaint();
        System.out.println(complaint());
    }
}

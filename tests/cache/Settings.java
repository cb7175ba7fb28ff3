import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** Hot code that reads all that may differ between runs. The first argument says what to show. */
public class Settings {
    static final int ROUNDS = 5000;
    static final int NUMBER = Integer.getInteger("number", 0);
    static final String TEXT = System.getProperty("text", "none");
    static final List<String> events = new ArrayList<>();

    static int constants() {
        return NUMBER * 3 + TEXT.length();
    }

    static boolean checksAssertions() {
        boolean checks = false;
        assert checks = true;
        return checks;
    }

    static boolean sharesBox(int value) {
        return Integer.valueOf(value) == Integer.valueOf(value);
    }

    static String surroundings(String argument) {
        Runtime runtime = Runtime.getRuntime();
        return "argument=" + argument + " constants=" + constants() + " text=" + System.getProperty("text")
                + " variable=" + System.getenv("VARIABLE") + " locale=" + Locale.getDefault()
                + " upper=" + (int) "i".toUpperCase().charAt(0) + " zone=" + TimeZone.getDefault().getID()
                + " directory=" + Path.of("").toAbsolutePath().getFileName()
                + " processors=" + runtime.availableProcessors() + " small=" + (runtime.maxMemory() < 50 << 20)
                + " assertions=" + checksAssertions() + " shared=" + sharesBox(500)
                + " terminal=" + (System.console() != null);
    }

    static int note(String event) {
        events.add(event);
        return events.size();
    }

    static class First {
        static final int VALUE = note("first");
    }

    static class Second extends First {
        static int value = note("second");

        static int read() {
            return value;
        }
    }

    static class Third {
        static {
            note("third");
        }
    }

    static class Early {
        static final int SEEN = use('e');
        static final int LATE = note("early saw " + SEEN);
    }

    static class Failing {
        static final int VALUE = 1 / NUMBER;
    }

    static class Slow {
        static final int VALUE;

        static {
            Thread other = new Thread(() -> seenByOther = use('s'));
            if (NUMBER == 0) {
                other.start();
                pause();
            }
            VALUE = 42;
            waiter = other;
        }
    }

    static volatile int seenByOther;
    static Thread waiter;

    static void pause() {
        try {
            Thread.sleep(100);
        } catch (InterruptedException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    static int use(char which) {
        return switch (which) {
            case '1' -> First.VALUE;
            case '2' -> Second.read();
            case '3' -> new Third().hashCode() * 0;
            case 'e' -> Early.LATE;
            case 'f' -> Failing.VALUE;
            case 's' -> Slow.VALUE;
            default -> 0;
        };
    }

    static void initialize(String order) throws InterruptedException {
        for (char which : order.toCharArray()) {
            try {
                note(which + " gave " + use(which));
            } catch (LinkageError failure) {
                note(failure.getClass().getSimpleName());
            }
        }
        if (waiter != null) waiter.join();
        for (int round = 0; NUMBER != 0 && round < ROUNDS; round++) use(order.charAt(round % order.length()));
        System.out.println(events + " other thread saw " + seenByOther);
    }

    static String chances() {
        return Set.of(IntStream.range(0, 50).boxed().toArray()) + "\n" + new Random().nextLong() + "\n" + Math.random()
                + "\n" + ThreadLocalRandom.current().nextLong();
    }

    public static void main(String[] arguments) throws InterruptedException {
        if (arguments[0].equals("initialize")) {
            initialize(arguments[1]);
            return;
        }
        String shown = "";
        for (int round = 0; round < ROUNDS / 5; round++) {
            shown = arguments[0].equals("chances") ? chances() : surroundings(arguments[0]);
            for (int i = 0; i < 5; i++) constants();
        }
        System.out.println(shown);
    }
}

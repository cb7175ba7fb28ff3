import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;

/** Makes many classes out of one, each in a loader of its own. */
public final class Copies extends ClassLoader {
    private Copies() {}

    public static List<Class<?>> of(Class<?> type, int count) {
        try (InputStream in = type.getResourceAsStream(type.getName() + ".class")) {
            byte[] bytes = in.readAllBytes();
            return Stream.<Class<?>>generate(() -> new Copies().defineClass(null, bytes, 0, bytes.length)).limit(count).toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

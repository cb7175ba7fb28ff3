import java.io.File;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntSupplier;
import java.util.function.IntUnaryOperator;

/** Runs Machine from the jar in a loader of its own, and then a hidden class and a proxy. */
public class Plugins {
    public static class Doubler implements IntUnaryOperator {
        @Override
        public int applyAsInt(int value) {
            return 2 * value;
        }
    }

    static ClassLoader kept;

    public static void main(String[] arguments) throws Throwable {
        kept = new URLClassLoader(new URL[] {new File(arguments[0]).toURI().toURL()});
        kept.loadClass("Machine").getMethod("main", String[].class).invoke(null, (Object) new String[0]);

        byte[] bytes = Files.readAllBytes(Path.of(arguments[1]));
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        var doubler = (IntUnaryOperator) hidden.getConstructor().newInstance();
        var proxy = (IntSupplier) Proxy.newProxyInstance(kept, new Class<?>[] {IntSupplier.class}, (self, method, given) -> 4);
        int sum = 0;
        for (int round = 0; round < 5000; round++) sum += doubler.applyAsInt(proxy.getAsInt());
        System.out.println(sum);
    }
}

import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Runs a class whose name, and whose loader's, is markup. </script><img src=x onerror="document.title=1"><!-- */
public class Hostile {
    public static class NameToBeReplacedByTheMarkup implements Runnable {
        static Object kept;

        public void run() {
            for (int i = 0; i < 200_000_000; i++) kept = i % 999 == 0 ? "</script>\0\ud800/* data */" : new NameToBeReplacedByTheMarkup();
        }
    }

    static ClassLoader loader;

    public static void main(String[] args) throws Exception {
        String name = "NameToBeReplacedByTheMarkup", markup = "<img src=x onerror='\"\\\u001b'>!!";
        try (InputStream in = Hostile.class.getResourceAsStream("Hostile$" + name + ".class")) {
            String original = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
            byte[] bytes = original.replace(name, markup).getBytes(StandardCharsets.ISO_8859_1);
            var definer = new ClassLoader(args[0], null) {
                Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
            };
            loader = definer;
            ((Runnable) definer.define().getConstructor().newInstance()).run();
        }
    }
}

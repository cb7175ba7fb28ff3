import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Works until the file "stop" exists. With an argument it loads as many classes as a server has, and then idles. */
public class Server {
    static int serve(int request) {
        int hash = request;
        for (int i = 0; i < 100; i++) hash = hash * 31 + (hash >>> 7);
        return hash;
    }

    static void loadClasses() throws IOException {
        Path base = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules/java.base");
        try (Stream<Path> files = Files.walk(base)) {
            files.map(file -> base.relativize(file).toString().replace('/', '.'))
                    .filter(name -> name.endsWith(".class") && !name.startsWith("module-info"))
                    .forEach(name -> Class.forName(Object.class.getModule(), name.substring(0, name.lastIndexOf('.'))));
        }
    }

    static int work(Path stop, boolean idles) throws InterruptedException {
        int sum;
        do {
            sum = 0;
            for (int request = 0; request < 5000; request++) sum += serve(request);
            if (idles) Thread.sleep(200);
        } while (!Files.exists(stop));
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) loadClasses();
        // This readies the classes that work() needs, so that it stays in its saved code.
        Path stop = Path.of("stop");
        Files.exists(stop);
        System.out.println(work(stop, arguments.length > 0));
    }
}

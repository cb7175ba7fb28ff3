// reference: no
// skip: gc verify
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32;

/** No mapping is both writable and executable, while code is being made, patched and freed. */
public class NoWritableCode {
    static class Base {
        int step(int x) { return x + 1; }
    }

    static class Late extends Base {
        int step(int x) { return x + 2; }
    }

    static volatile boolean done;

    static void checkMappings() {
        try {
            for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
                Check.that(!line.split(" ")[1].contains("wx"), line);
            }
        } catch (java.io.IOException e) {
            throw new AssertionError(e);
        }
    }

    static int run(Base base, CRC32 sum) {
        int x = 0;
        for (int i = 0; i < 200_000; i++) sum.update(x = base.step(x));
        return x;
    }

    public static void main(String[] args) throws Exception {
        var watcher = new java.util.concurrent.FutureTask<Void>(() -> {
            while (!done) checkMappings();
        }, null);
        new Thread(watcher).start();
        Check.equal(200_000, run(new Base(), new CRC32()));
        Check.equal(400_000, run(new Late(), new CRC32()));
        System.gc();
        done = true;
        watcher.get();
        checkMappings();
    }
}

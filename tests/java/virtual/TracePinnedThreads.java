// jdk: 21
// flags: -Djdk.tracePinnedThreads=short
// collect-every: 200
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;

/** JDK 21 can print the frames whose monitors pin a thread. */
public class TracePinnedThreads {
    static void holdTwo(int depth) {
        synchronized (int.class) {
            synchronized (long.class) {
                descend(depth);
            }
        }
    }

    static void descend(int depth) {
        if (depth == 0) {
            holdOne();
        } else {
            descend(depth - 1);
        }
    }

    static synchronized void holdOne() { Thread.yield(); }

    public static void main(String[] args) throws Throwable {
        Warm.up(i -> holdTwo(1));
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        System.setOut(new PrintStream(output, true));
        Virtual.start(() -> holdTwo(50)).finish();
        List<String> lines = output.toString().lines().map(line -> line.replaceAll("\\(.*\\)", "").trim()).toList();
        Check.equal(List.of("TracePinnedThreads.holdOne <== monitors:1", "TracePinnedThreads.holdTwo <== monitors:2"),
                lines.subList(1, lines.size()));
    }
}

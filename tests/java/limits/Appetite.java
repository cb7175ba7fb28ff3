// stress: no
// skip: interpreter baseline
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Inflater;

/** Wants some of everything that ulimit rations: memory, stack, threads that call native code, and files. */
public class Appetite {
    static int down(int depth) {
        return depth == 0 ? 0 : 1 + down(depth - 1);
    }

    public static void main(String[] args) throws Exception {
        List<int[]> kept = new ArrayList<>();
        for (int i = 0; i < 1_000_000; i++) {
            int[] array = new int[20];
            if (i % 10 == 0) kept.add(array);
        }
        System.gc();
        Check.thrown(StackOverflowError.class, () -> down(Integer.MAX_VALUE));
        Thread[] threads = new Thread[args.length > 0 ? Integer.parseInt(args[0]) : 1];
        var all = new java.util.concurrent.Phaser(threads.length);
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                new java.io.File(".").list();
                new Inflater().end();
                all.arriveAndAwaitAdvance();
            });
            threads[i].setDaemon(true);
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
        System.out.println("kept " + kept.size());
    }
}

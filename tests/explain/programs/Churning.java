import java.io.InputStream;
import java.util.function.IntUnaryOperator;

/** Threads that come and go, each running copies of a class that are then unloaded. */
public class Churning {
    public static class Job implements IntUnaryOperator {
        public int applyAsInt(int rounds) {
            int hash = 0;
            for (int i = 0; i < rounds; i++) hash += Integer.toString(i).hashCode(); // busy
            return hash;
        }
    }

    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static void runCopies(byte[] bytes) {
        try {
            for (int copy = 0; copy < 40; copy++) {
                var job = (IntUnaryOperator) new Definer().define(bytes).getConstructor().newInstance();
                job.applyAsInt(copy == 0 ? 200_000 : 3000);
            }
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        try (InputStream in = Churning.class.getResourceAsStream("Churning$Job.class")) {
            byte[] bytes = in.readAllBytes();
            for (int round = 0; round < 20; round++) {
                Thread[] threads = new Thread[4];
                for (int i = 0; i < threads.length; i++) (threads[i] = new Thread(() -> runCopies(bytes))).start();
                for (Thread thread : threads) thread.join();
                System.gc(); // collects
            }
        }
    }
}

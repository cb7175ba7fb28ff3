// skip: gc
import java.lang.ref.WeakReference;

/** Equal strings intern to one object across threads and collections, and the table does not keep them alive. */
public class InternedStrings {
    static final int COUNT = 6000;

    static String name(int i) {
        return new StringBuilder(i % 3 == 0 ? "\u20ac" : i % 3 == 1 ? "\u00e9\0" : "plain").append(i).toString();
    }

    public static void main(String[] args) throws InterruptedException {
        String[][] results = new String[3][COUNT];
        Thread[] threads = new Thread[results.length];
        for (int t = 0; t < threads.length; t++) {
            String[] result = results[t];
            threads[t] = new Thread(() -> {
                for (int i = 0; i < COUNT; i++) result[i] = name(i).intern();
            });
            threads[t].start();
        }
        for (Thread thread : threads) thread.join();
        Churn.untilCollected();
        System.gc();
        for (int i = 0; i < COUNT; i++) {
            for (String[] result : results) Check.same(name(i).intern(), result[i]);
        }
        Check.same("\u20ac0", results[0][0]);
        Check.same("\u00e9\0001", results[0][1]);
        Check.same("\ud83d\ude00", new String(Character.toChars(0x1F600)).intern());
        Check.that("ab" != "\u6261".intern(), "equal bytes in different encodings are different strings");

        WeakReference<String> unused = new WeakReference<>(name(-1).intern());
        System.gc();
        Check.equal(null, unused.get());
        String fresh = name(-1);
        Check.same(fresh, fresh.intern());
    }
}

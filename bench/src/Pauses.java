import java.util.SplittableRandom;

/** Keeps a given number of records alive while it replaces some of them and makes short-lived garbage. */
public class Pauses {
    record Entry(long key, byte[] data, Entry next) {}

    static Object sink;

    /** A chain of eight entries, a kilobyte in all where headers take 12 bytes. */
    static Entry chain(long key) {
        Entry head = null;
        for (int i = 0; i < 8; i++) head = new Entry(key + i, new byte[80], head);
        return head;
    }

    public static void main(String[] args) {
        Entry[] table = new Entry[Integer.parseInt(args[0]) * 1024];
        for (int i = 0; i < table.length; i++) table[i] = chain(i);
        System.gc();
        System.out.println("filled");
        SplittableRandom random = new SplittableRandom(1);
        for (int round = 0; round < 5; round++) {
            for (int i = 0; i < 2_000_000; i++) {
                sink = chain(i);
                if (i % 100 == 0) table[random.nextInt(table.length)] = chain(i);
            }
            System.gc();
        }
    }
}

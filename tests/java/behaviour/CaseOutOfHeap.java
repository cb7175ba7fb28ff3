// collect-every: 10000
// flags: -Xmx32m
import java.util.ArrayList;
import java.util.List;

/** A full heap must raise OutOfMemoryError, leave live data intact and be usable again afterwards. */
public class CaseOutOfHeap {
    record Link(Link next, long value) {}

    static Object hoard;

    static void fillWithSmall() {
        for (Link head = null; ; hoard = head) head = new Link(head, 1);
    }

    static void fillWithArrays(int bytes) {
        List<byte[]> arrays = new ArrayList<>();
        hoard = arrays;
        while (true) arrays.add(new byte[bytes]);
    }

    /** Hashed objects may need more room after they move, when there is none. */
    static void fillWithHashed() {
        while (true) {
            Object[] batch = new Object[256];
            batch[0] = hoard;
            hoard = batch;
            for (int i = 1; i < batch.length; i++) (batch[i] = new int[i % 8]).hashCode();
        }
    }

    static void exhaust(String label, Runnable filler, Link kept) {
        String outcome = "returned";
        try {
            filler.run();
        } catch (OutOfMemoryError e) {
            hoard = null;
            outcome = e.getClass().getName();
        }
        long sum = 0;
        for (Link link = kept; link != null; link = link.next) sum = sum * 31 + link.value;
        for (int i = 0; i < 8; i++) hoard = new byte[4 << 20];
        hoard = null;
        System.out.println(label + ": " + outcome + ", live data " + sum);
    }

    public static void main(String[] args) throws InterruptedException {
        Link head = null;
        for (int i = 0; i < 20_000; i++) head = new Link(head, i);
        Link kept = head;
        exhaust("small objects", CaseOutOfHeap::fillWithSmall, kept);
        exhaust("hashed objects", CaseOutOfHeap::fillWithHashed, kept);
        exhaust("one array", () -> hoard = new long[8 << 20], kept);
        exhaust("nested arrays", () -> hoard = new int[4_000][4_000], kept);
        for (int i = 0; i < 6; i++) exhaust("large arrays", () -> fillWithArrays(300_000), kept);
        Thread other = new Thread(() -> exhaust("other thread", () -> fillWithArrays(2_000), kept));
        other.start();
        other.join();
    }
}

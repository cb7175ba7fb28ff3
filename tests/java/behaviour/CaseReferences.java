// collect-every: 1000
// flags: -Xmx48m
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** References must follow live referents, be queued once for dead ones, and yield before the heap fills. */
public class CaseReferences {
    static final int COUNT = 30_000;
    static Object sink;

    static int drain(ReferenceQueue<Object> queue, int expected) throws InterruptedException {
        int count = 0;
        while (queue.remove(count < expected ? 10_000 : 50) != null) count++;
        return count;
    }

    static void weakAndPhantom() throws InterruptedException {
        ReferenceQueue<Object> weakQueue = new ReferenceQueue<>(), phantomQueue = new ReferenceQueue<>();
        int[][] strong = new int[COUNT][];
        List<Reference<int[]>> weak = new ArrayList<>(), phantom = new ArrayList<>();
        for (int i = 0; i < COUNT; i++) {
            strong[i] = new int[] {i};
            weak.add(new WeakReference<>(strong[i], weakQueue));
            phantom.add(new PhantomReference<>(strong[i], phantomQueue));
        }
        for (int third = 0; third < 3; third++) {
            int lost = 0;
            for (int i = 0; i < 300_000; i++) {
                sink = new byte[200];
                if (weak.get(i % COUNT).get() != strong[i % COUNT]) lost++;
            }
            for (int i = third; i < COUNT; i += 3) strong[i] = null;
            System.gc();
            int weakQueued = drain(weakQueue, COUNT / 3), phantomQueued = drain(phantomQueue, COUNT / 3);
            long sum = 0;
            for (int i = 0; i < COUNT; i++) {
                if (!phantom.get(i).refersTo(strong[i]) || phantom.get(i).get() != null) lost++;
                if (weak.get(i).get() != null) sum += weak.get(i).get()[0];
            }
            System.out.println("queued " + weakQueued + " weak and " + phantomQueued
                    + " phantom, wrong " + lost + ", live sum " + sum);
        }
    }

    static void soft() {
        Reference<int[]> soft = new SoftReference<>(new int[] {42});
        Reference<int[]> weak = new WeakReference<>(soft.get());
        System.gc();
        System.out.println("with room: soft " + soft.get()[0] + ", weak " + weak.get()[0]);

        List<Reference<byte[]>> cache = new ArrayList<>();
        for (int i = 0; i < 1_000; i++) cache.add(new SoftReference<>(new byte[200_000]));
        System.out.println("softly cached " + cache.size() + ", all kept "
                + cache.stream().noneMatch(entry -> entry.refersTo(null)));

        List<byte[]> hoard = new ArrayList<>();
        try {
            while (true) hoard.add(new byte[200_000]);
        } catch (OutOfMemoryError e) {
            hoard.clear();
        }
        System.out.println("after a full heap: soft " + soft.get() + ", weak " + weak.get() + ", cached "
                + cache.stream().filter(entry -> !entry.refersTo(null)).count());
    }

    public static void main(String[] args) throws InterruptedException {
        weakAndPhantom();
        soft();
    }
}

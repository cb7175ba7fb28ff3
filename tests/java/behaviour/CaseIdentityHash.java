// collect-every: 5000
// flags: -Xmx96m
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Identity hashes must survive moves and locking, spare the object's data and be well spread. */
public class CaseIdentityHash {
    static final int COUNT = 200_000;
    static Object sink;

    static final class Packed {
        int value;
    }

    /** The shapes differ in how much padding they leave for a stored hash. */
    static Object make(int i) {
        if (i % 50_000 == 7) return new long[300_000];
        if (i % 4 == 0) return new Object();
        if (i % 4 == 1) return new Object[] {"element", i};
        if (i % 4 == 2) {
            Packed packed = new Packed();
            packed.value = i;
            return packed;
        }
        byte[] bytes = new byte[i / 4 % 17];
        Arrays.fill(bytes, (byte) i);
        return bytes;
    }

    static int contents(Object object) {
        if (object instanceof Packed packed) return packed.value;
        if (object instanceof byte[] bytes) return Arrays.hashCode(bytes);
        if (object instanceof long[] longs) return Arrays.hashCode(longs);
        return object instanceof Object[] array ? Arrays.hashCode(array) : 0;
    }

    static void churn(int kilobytes) {
        for (int i = 0; i < kilobytes; i++) sink = new byte[1_000];
    }

    static void verify(String label, List<Object> objects, int[] hashes) {
        int changed = 0;
        long data = 0;
        for (int i = 0; i < COUNT; i++) {
            Object object = objects.get(i);
            if (object == null) continue;
            if (object.hashCode() != hashes[i]) changed++;
            data = data * 31 + contents(object);
        }
        System.out.println(label + ": changed " + changed + ", data " + data);
    }

    static void spread(String label, int[] hashes) {
        int[] buckets = new int[256];
        for (int hash : hashes) buckets[hash & 255]++;
        long distinct = Arrays.stream(hashes).distinct().count();
        System.out.println(label + ": 99% distinct " + (distinct > hashes.length * 0.99)
                + ", negative " + Arrays.stream(hashes).filter(hash -> hash < 0).count()
                + ", crowded buckets " + Arrays.stream(buckets).filter(n -> n > hashes.length / 128).count());
    }

    public static void main(String[] args) throws InterruptedException {
        List<Object> objects = new ArrayList<>();
        int[] hashes = new int[COUNT];
        for (int i = 0; i < COUNT; i++) objects.add(make(i));
        for (int i = 0; i < COUNT; i++) {
            if (i == COUNT / 2) System.gc();
            if (i % 3 == 0) objects.set(i, make(i));
            Object object = objects.get(i);
            synchronized (i % 5 == 0 ? object : objects) {
                hashes[i] = System.identityHashCode(object);
                if (i % 20_000 == 0) object.wait(1);
            }
        }
        churn(200_000);
        verify("young collections", objects, hashes);
        for (int stride = 7; stride >= 3; stride -= 2) {
            for (int i = 0; i < COUNT; i += stride) objects.set(i, null);
            System.gc();
            verify("full collection", objects, hashes);
        }
        spread("survivors", hashes);

        // After each collection, new objects are likely to get the same addresses again.
        objects.clear();
        int[] reused = new int[20_000];
        for (int i = 0; i < reused.length; i++) {
            if (i % 2_000 == 0) System.gc();
            reused[i] = (sink = new Object()).hashCode();
        }
        spread("reused addresses", reused);
    }
}

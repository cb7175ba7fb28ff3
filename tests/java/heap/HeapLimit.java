// flags: -Xms16m -Xmx24m
// reference: no
// stress: no
import java.util.ArrayList;
import java.util.List;

/** Live data can fill nearly all of -Xmx, in small pieces or in one, but never more. */
public class HeapLimit {
    static final int MEGABYTE = 1 << 20;
    static Object sink;

    public static void main(String[] args) {
        Runtime runtime = Runtime.getRuntime();
        Check.equal(24L * MEGABYTE, runtime.maxMemory());
        Check.that(runtime.totalMemory() > 15L * MEGABYTE, "the heap starts at -Xms");

        List<byte[]> pieces = new ArrayList<>(30_000);
        OutOfMemoryError full = Check.thrown(OutOfMemoryError.class, () -> {
            while (true) pieces.add(new byte[1016]);
        });
        int kilobytes = pieces.size();
        pieces.clear();
        Check.equal("Java heap space", full.getMessage());
        Check.that(kilobytes > 21 * 1024 && kilobytes < 24 * 1024, "held " + kilobytes + " KB");

        sink = new byte[21 * MEGABYTE];
        Check.that(runtime.totalMemory() <= runtime.maxMemory(), "the heap stays within -Xmx");
        Check.that(runtime.freeMemory() < 3 * MEGABYTE, "the array counts as used");
        Check.equal("Requested array size exceeds VM limit",
                Check.thrown(OutOfMemoryError.class, () -> sink = new int[Integer.MAX_VALUE]).getMessage());
    }
}

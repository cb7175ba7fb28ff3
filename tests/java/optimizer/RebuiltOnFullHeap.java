// flags: -Xbatch -Xmx16m -Xoptimize-only:RebuiltOnFullHeap.fill
// reference: no
// skip: gc verify
/** A frame whose objects were never allocated still catches the OutOfMemoryError, and finds them whole. */
public class RebuiltOnFullHeap {
    record Cell(Cell next, long payload) {}

    static final class Hoard {
        Cell newest;
        long count;
    }

    static boolean fill(long cells) {
        Hoard hoard = new Hoard();
        try {
            while (hoard.count < cells) hoard.newest = new Cell(hoard.newest, ++hoard.count);
            return false;
        } catch (OutOfMemoryError full) {
            long missing = hoard.count - hoard.newest.payload;
            hoard.newest = null;
            return missing == 0 || missing == 1;
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 10_000; i++) fill(20);
        Check.that(fill(Long.MAX_VALUE), "the handler did not see the object");
    }
}

// flags: -Xmx256m -Xidle-delay:50
// reference: no
// stress: no
import java.io.IOException;
import java.lang.ref.WeakReference;

/** A program that goes quiet gives its garbage back to the OS, without calling System.gc. */
public class IdleMemoryIsReturned {
    static Object[] hoard;

    public static void main(String[] args) throws IOException, InterruptedException {
        hoard = new Object[100_000];
        for (int i = 0; i < hoard.length; i++) hoard[i] = new byte[1000];
        long busy = MemoryIsReturned.residentMegabytes();
        WeakReference<Object> dropped = new WeakReference<>(hoard);
        hoard = null;
        while (!dropped.refersTo(null)) Thread.sleep(100);
        Check.that(MemoryIsReturned.residentMegabytes() < busy - 90, "the memory went back");
    }
}

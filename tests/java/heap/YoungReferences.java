// flags: -Xmx64m -Xmn16m -XX:+UseSerialGC
// skip: gc verify
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.concurrent.SynchronousQueue;

/** Young collections alone clear weak and phantom references and start finalizers, but keep soft referents. */
@SuppressWarnings({"deprecation", "removal"})
public class YoungReferences {
    static final SynchronousQueue<Mortal> finalized = new SynchronousQueue<>();

    static final class Mortal {
        final int[] payload = {7};

        @Override
        protected void finalize() throws InterruptedException {
            finalized.put(this);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        ReferenceQueue<Object> weakQueue = new ReferenceQueue<>(), phantomQueue = new ReferenceQueue<>();
        System.gc();
        Object kept = new Object();
        Mortal mortal = new Mortal();
        Reference<Object> alive = new WeakReference<>(kept, weakQueue), weak = new WeakReference<>(mortal, weakQueue);
        Reference<Object> revived = new PhantomReference<>(mortal, phantomQueue);
        Reference<Object> phantom = new PhantomReference<>(new Object(), phantomQueue);
        Reference<int[]> soft = new SoftReference<>(new int[] {9});
        mortal = null;

        Churn.untilCollected();
        mortal = finalized.take();
        Check.equal(7, mortal.payload[0]);
        Check.same(weak, weakQueue.remove());
        Check.same(phantom, phantomQueue.remove());
        Check.that(revived.refersTo(mortal), "a phantom reference outlasts finalization");
        Check.same(kept, alive.get());
        Check.equal(9, soft.get()[0]);
        Check.equal(null, weakQueue.poll());
    }
}

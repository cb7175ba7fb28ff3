// jdk: 17
// flags: --add-modules=jdk.incubator.foreign
// skip: gc
import java.nio.ByteBuffer;
import jdk.incubator.foreign.MemorySegment;
import jdk.incubator.foreign.ResourceScope;

/** A loop that reads shared native memory notices that another thread has freed it, however hot the loop is. */
public class SharedScopeClose {
    static final int SIZE = 64 << 20;
    static volatile boolean reading;

    static long readForever(ByteBuffer buffer) {
        long sum = 0;
        for (int at = 0; sum == 0; at = (at + 64) & 4095) sum += buffer.get(at);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        ResourceScope scope = ResourceScope.newSharedScope();
        // Large enough that freeing it unmaps it.
        ByteBuffer buffer = MemorySegment.allocateNative(SIZE, scope).asByteBuffer();
        Threads.Worker reader = Threads.start(() -> {
            reading = true;
            Check.thrown(IllegalStateException.class, () -> readForever(buffer));
        });
        while (!reading) Thread.yield();
        Thread.sleep(200);
        while (scope.isAlive()) {
            try {
                scope.close();
            } catch (IllegalStateException busy) {
                // The specification lets closing fail while an access is under way.
                Thread.yield();
            }
        }
        reader.finish();
    }
}

// jdk: 25
// collect-every: 300
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.concurrent.atomic.AtomicInteger;

/** A reader in a compiled loop gets an exception when another thread closes the arena, and never a fault. */
public class SharedArenaClose {
    /** So large that freeing it unmaps it. */
    static final long BYTES = 40 << 20;

    static long readUntilClosed(MemorySegment segment, AtomicInteger started) {
        started.incrementAndGet();
        long sum = 0;
        try {
            for (long at = 0; ; at = (at + 8) & 0xFFFF) sum += segment.get(ValueLayout.JAVA_LONG, at);
        } catch (IllegalStateException closed) {
            return sum;
        }
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 6; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = arena.allocate(BYTES);
            AtomicInteger started = new AtomicInteger(), ended = new AtomicInteger(-1);
            Thread reader = new Thread(() -> ended.set((int) readUntilClosed(segment, started)));
            reader.start();
            while (started.get() == 0) Thread.yield();
            Thread.sleep(25);
            arena.close();
            reader.join();
            Check.equal(0, ended.get());
        }
    }
}

import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.Pipe;
import java.util.concurrent.locks.LockSupport;

/** Interrupts end each kind of blocking, and a park permit is kept but not counted. */
public class Interrupts {
    public static void main(String[] args) throws Exception {
        pendingInterrupt();
        sleeping();
        parking();
        blockedRead();
    }

    static void pendingInterrupt() throws Exception {
        Thread self = Thread.currentThread();
        self.interrupt();
        LockSupport.park();
        LockSupport.park();
        Check.that(self.isInterrupted(), "parking leaves the flag");
        Check.equal("sleep interrupted", Check.thrown(InterruptedException.class, () -> Thread.sleep(0)).getMessage());
        Check.that(!self.isInterrupted(), "sleeping clears the flag");
        self.interrupt();
        synchronized (self) {
            Check.equal(null, Check.thrown(InterruptedException.class, self::wait).getMessage());
        }

        // The wake-ups that those interrupts left behind must not cut a sleep short.
        long start = System.nanoTime();
        Thread.sleep(10);
        Check.that(System.nanoTime() - start >= 10_000_000, "slept its whole time");
    }

    static void sleeping() throws Exception {
        Check.thrown(IllegalArgumentException.class, () -> Thread.sleep(-1));
        Threads.Worker sleeper = Threads.start(
                () -> Check.thrown(InterruptedException.class, () -> Thread.sleep(Long.MAX_VALUE)));
        LockSupport.unpark(sleeper.await(Thread.State.TIMED_WAITING));
        sleeper.interrupt();
        sleeper.finish();
    }

    static void parking() throws Exception {
        LockSupport.unpark(Thread.currentThread());
        LockSupport.park();
        LockSupport.parkUntil(System.currentTimeMillis() - 1000);
        LockSupport.parkUntil(System.currentTimeMillis() + 5);
        LockSupport.parkNanos(1);

        Object reason = new Object();
        Threads.Worker parker = Threads.start(() -> {
            while (!Thread.interrupted()) LockSupport.park(reason);
            while (!Thread.interrupted()) LockSupport.parkNanos(Long.MAX_VALUE);
        });
        while (LockSupport.getBlocker(parker.await(Thread.State.WAITING)) != reason) Thread.yield();
        parker.interrupt();
        parker.await(Thread.State.TIMED_WAITING).interrupt();
        parker.finish();
        LockSupport.unpark(parker);
        LockSupport.unpark(new Thread());
    }

    static void blockedRead() throws Exception {
        Pipe pipe = Pipe.open();
        Threads.Worker reader = Threads.start(() -> Check.thrown(ClosedByInterruptException.class,
                () -> pipe.source().read(ByteBuffer.allocate(1))));
        Thread.sleep(30);
        // A thread in native code must not hold up a collection.
        System.gc();
        reader.interrupt();
        reader.finish();
    }
}

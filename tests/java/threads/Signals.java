// exit: 143
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.concurrent.Semaphore;
import sun.misc.Signal;
import sun.misc.SignalHandler;

/** Java handlers receive signals, the VM keeps its own, and SIGTERM runs the shutdown hooks. */
public class Signals {
    public static void main(String[] args) throws Exception {
        Signal user = new Signal("USR1");
        Check.equal(10, user.getNumber());
        Semaphore received = new Semaphore(0);
        SignalHandler handler = signal -> received.release();
        Check.same(SignalHandler.SIG_DFL, Signal.handle(user, handler));
        for (int i = 0; i < 3; i++) Signal.raise(user);
        received.acquire(3);
        Check.same(handler, Signal.handle(user, SignalHandler.SIG_IGN));

        Check.thrown(IllegalArgumentException.class, () -> new Signal("NONESUCH"));
        Check.thrown(IllegalArgumentException.class, () -> Signal.handle(new Signal("SEGV"), handler));

        Pipe pipe = Pipe.open();
        pipe.source().close();
        Check.thrown(IOException.class, () -> pipe.sink().write(ByteBuffer.allocate(1)));

        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Signal.raise(new Signal("TERM"));
        Thread.sleep(Long.MAX_VALUE);
    }
}

// reference: no
import java.util.concurrent.locks.ReentrantLock;

/** A stack overflow never interrupts the taking of a lock, and never ruins a class that has no initializer. */
public class OverflowInLock {
    static final ReentrantLock LOCK = new ReentrantLock();
    static final StackOverflowError[] ERRORS = new StackOverflowError[1000];
    static int errors;

    static class Base {}

    static class Middle extends Base {}

    static class Leaf extends Middle {}

    /** Tries the action at the very end of the stack, and then with a little more room each time. */
    static void descend(Runnable action) {
        try {
            descend(action);
        } catch (StackOverflowError e) {
            ERRORS[errors++] = e;
            action.run();
        }
    }

    public static void main(String[] args) throws Exception {
        LOCK.lock();
        descend(LOCK::lock);
        Check.equal(2, LOCK.getHoldCount());
        for (int i = 0; i < errors; i++) {
            for (StackTraceElement frame : ERRORS[i].getStackTrace()) {
                if (frame.getClassName().endsWith("$Sync")) throw new AssertionError("inside the lock", ERRORS[i]);
            }
        }

        Check.equal("OverflowInLock$Leaf", Leaf.class.getName());
        descend(() -> new Leaf());
    }
}

// reference: no
import java.util.concurrent.locks.ReentrantLock;

/** A stack overflow never leaves a ReentrantLock half taken, nor a class without an initializer unusable. */
public class OverflowInLock {
    static final ReentrantLock[] LOCKS = new ReentrantLock[64];
    static int next;

    static class Base {}

    static class Middle extends Base {}

    static class Leaf extends Middle {}

    /** Tries each thing at every depth, from the very end of the stack back up. */
    static void descend() {
        try {
            descend();
        } catch (StackOverflowError e) {
            // The end is reached; the frames above go on with a little more room each.
        }
        if (next < LOCKS.length) {
            LOCKS[next++].lock();
            new Leaf();
        }
    }

    public static void main(String[] args) throws Exception {
        Check.equal("OverflowInLock$Leaf", Leaf.class.getName());
        for (int i = 0; i < LOCKS.length; i++) LOCKS[i] = new ReentrantLock();
        new ReentrantLock().lock();
        descend();
        int taken = 0;
        for (ReentrantLock lock : LOCKS) {
            Check.equal(lock.isLocked(), lock.isHeldByCurrentThread());
            if (lock.isLocked()) taken++;
        }
        Check.that(taken > 0, "some attempts had room");
        new Leaf();
    }
}

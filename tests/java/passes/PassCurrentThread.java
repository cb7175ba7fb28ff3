/** The current thread is read once, unless a call comes between, which may move a continuation to another. */
public class PassCurrentThread {
    // never: = (Call|Load|Select|Branch)
    static boolean testWithoutCall() { return Thread.currentThread() == Thread.currentThread(); }

    // expect: Select|Branch|Guard
    static boolean testAcrossCall() {
        Thread before = Thread.currentThread();
        Thread.holdsLock(before);
        return before == Thread.currentThread();
    }

    public static void main(String[] args) throws Throwable {
        Warm.up(i -> Check.that(testWithoutCall() && testAcrossCall(), "the thread stays the same"));
    }
}

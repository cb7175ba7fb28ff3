// jdk: 21 25
// flags: --add-opens=java.base/java.lang=ALL-UNNAMED --enable-native-access=ALL-UNNAMED
// collect-every: 20
/** Native frames keep a virtual thread on its carrier, and on JDK 21 so do the monitors that JNI takes. */
public class NativePins {
    static final Object LOCK = new Object(), CARRIERS_LOCK = new Object();

    static native void callBack(Runnable action);

    static native void enter(Object lock);

    static native void exit(Object lock);

    public static void main(String[] args) throws Exception {
        System.loadLibrary("native_pins");
        Check.equal(1, Virtual.countUnmounts(() -> {
            // Enough calls for the method to get a stub of its own.
            for (int i = 0; i < 300; i++) callBack(Thread::yield);
            Thread.yield();
        }));
        Check.Action locking = () -> {
            enter(LOCK);
            synchronized (LOCK) {
                Thread.yield();
                callBack(Thread::yield);
            }
            Check.that(Thread.holdsLock(LOCK), "it still has the lock");
            exit(LOCK);
            Thread.yield();
        };
        int unmounts = Check.JDK >= 25 ? 2 : 1;
        Check.equal(unmounts, Virtual.countUnmounts(locking));
        // HotSpot gives a carrier's locks to its virtual thread too, and leaves those of an ended one locked.
        if (!System.getProperty("java.vm.name").equals("Ijen")) return;

        enter(CARRIERS_LOCK);
        Check.equal(unmounts, Virtual.countUnmounts(() -> {
            locking.run();
            Check.thrown(IllegalMonitorStateException.class, () -> exit(CARRIERS_LOCK));
            enter(LOCK);
        }));
        exit(CARRIERS_LOCK);
        synchronized (LOCK) {
            Check.that(!Thread.holdsLock(CARRIERS_LOCK), "both locks were released");
        }
    }
}

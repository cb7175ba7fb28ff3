// exit: 1
/** The VM outlives a main thread that threw, ends with its last non-daemon thread, and runs its hooks. */
public class LastThreadEnds {
    static volatile long spins;

    public static void main(String[] args) {
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        main.setUncaughtExceptionHandler((thread, thrown) -> System.out.println("uncaught " + thrown.getMessage()));
        Threads.start(() -> {
            while (true) spins++;
        });
        Threads.start(() -> Thread.sleep(Long.MAX_VALUE));
        new Thread(() -> {
            try {
                main.join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("main has ended");
        }).start();
        throw new IllegalStateException("in main");
    }
}

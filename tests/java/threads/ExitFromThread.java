// exit: 42
/** System.exit on any thread runs the hooks and ends the VM while other threads are busy. */
public class ExitFromThread {
    static volatile Object sink;

    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        new Thread(() -> System.exit(42)).start();
        while (true) sink = new int[100];
    }
}

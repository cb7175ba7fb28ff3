import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Reports to the tests of the command what a program sees. The first argument says what. */
public class Probe {
    public static void main(String[] args) throws Exception {
        List<String> rest = Arrays.asList(args).subList(1, args.length);
        switch (args[0]) {
            case "arguments" -> System.out.println(rest);
            case "property" -> System.out.println(System.getProperty(args[1]));
            case "assertions" -> System.out.println(Probe.class.desiredAssertionStatus());
            case "processors" -> System.out.println(Runtime.getRuntime().availableProcessors());
            case "throw" -> throw new IllegalStateException("on purpose");
            case "exit" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
                System.exit(Integer.parseInt(args[1]));
            }
            case "outlive" -> {
                Thread main = Thread.currentThread();
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
                new Thread(() -> {
                    while (main.isAlive()) Thread.yield();
                    System.out.print("worker ");
                }).start();
            }
            case "child" -> {
                String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
                String classPath = System.getProperty("java.class.path");
                new ProcessBuilder(java, "-cp", classPath, "Probe", "property", "java.vm.name")
                        .inheritIO().start().waitFor();
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}

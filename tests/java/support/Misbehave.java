import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Provokes the reports that scripts/reports_test.sh reads. */
public class Misbehave {
    public static void main(String[] args) throws Exception {
        if (args[0].equals("crash")) {
            crash();
        } else {
            awaitDump();
        }
    }

    static void crash() throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        ((Unsafe) field.get(null)).putInt(0x40, 1);
    }

    static synchronized void awaitDump() throws Exception {
        Threads.start(Misbehave::awaitDump).await(Thread.State.BLOCKED);
        System.out.println("ready");
        System.in.read();
    }
}

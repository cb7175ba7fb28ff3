import java.util.ArrayList;
import java.util.List;

/** Ends in the way that its argument says. */
public class Endings {
    record Item(long a, long b, long c) {}

    public static void main(String[] args) throws Exception {
        List<Item> items = new ArrayList<>();
        for (int i = 0; i < 100_000 || args[0].equals("fill"); i++) items.add(new Item(i, i, i));
        if (args[0].equals("exit")) System.exit(7);
        if (args[0].equals("throw")) throw new IllegalStateException();
        System.out.println("serving");
        System.in.read();
        System.out.println(items.size());
    }
}

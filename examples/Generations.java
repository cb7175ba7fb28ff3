import java.util.ArrayDeque;

/** Most orders die young. One in fifty stays for a while, and so reaches the old generation. */
public class Generations {
    record Order(long id, byte[] payload) {}

    static final ArrayDeque<Order> recent = new ArrayDeque<>();
    static Order latest;

    public static void main(String[] args) {
        for (long id = 0; id < 30_000_000; id++) {
            latest = new Order(id, new byte[100 + (int) (id % 64)]);
            if (id % 50 == 0) recent.add(latest);
            if (recent.size() > 100_000) recent.remove();
        }
        System.out.println(recent.size());
    }
}

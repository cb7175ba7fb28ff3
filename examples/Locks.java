/** One synchronized method, on an object that no other thread can see and on one that any could. */
public class Locks {
    static class Counter {
        private long total;

        synchronized long add(int amount) {
            return total += amount;
        }
    }

    static final Counter shared = new Counter();

    static long count(int amount) {
        Counter local = new Counter();
        synchronized (local) {
            local.add(amount);
        }
        synchronized (shared) {
            return shared.add(amount) + local.total;
        }
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 20_000_000; i++) sum += count(i & 3);
        System.out.println(sum);
    }
}

import java.util.List;
import java.util.stream.IntStream;

/** Run as source, so the JDK's compiler runs on the VM before this program does. */
public class Tour {
    record Gap(int from, int to) {
        int width() {
            return to - from;
        }
    }

    static boolean isPrime(int n) {
        for (int divisor = 2; divisor * divisor <= n; divisor++) {
            if (n % divisor == 0) return false;
        }
        return n > 1;
    }

    public static void main(String[] args) {
        System.out.printf("%s %s, on the class library of Java %s%n", System.getProperty("java.vm.name"),
                System.getProperty("java.vm.version"), System.getProperty("java.version"));

        long start = System.nanoTime();
        List<Integer> primes = IntStream.range(0, 2_000_000).parallel().filter(Tour::isPrime).boxed().toList();
        Gap widest = IntStream.range(1, primes.size())
                .mapToObj(i -> new Gap(primes.get(i - 1), primes.get(i)))
                .reduce((a, b) -> b.width() > a.width() ? b : a)
                .orElseThrow();
        System.out.printf("%,d primes below two million; the widest gap is %s (%d ms)%n", primes.size(), widest,
                (System.nanoTime() - start) / 1_000_000);
    }
}
